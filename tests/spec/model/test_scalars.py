"""A bound is read twice: from a manifest, and by the algorithms, to which Katib sends it as it was typed."""

from decimal import Decimal

from hypothesis import example, given
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from tunery.spec.model.scalars import Bound
from tunery_algorithms.definition import ParameterDefinition
from tunery_algorithms.faults import InvalidSearch
from tunery_algorithms.space.parsing import parse_space

BOUND = TypeAdapter(Bound)
NUMBERS = st.from_regex(r" ?[-+]?[0-9]{0,30}\.?[0-9]{0,30}([eE][-+]?[0-9]{1,4})?", fullmatch=True)
TEXTS = NUMBERS | st.text("0123456789.,_eE+-\N{MINUS SIGN} naif\N{ARABIC-INDIC DIGIT ONE}", max_size=8)


def stored(text):
    try:
        return BOUND.validate_python(text)
    except ValidationError:
        return None


def objection(text):
    try:
        parse_space([ParameterDefinition("x", "double", text, text)])
    except InvalidSearch as invalid:
        return invalid.faults[0].message
    return ""


@given(TEXTS)
@example("1e-9999")
@example("0." + "0" * 399 + "1e-9999")
@example("1" * 400 + "." + "1" * 400 + "e-405")
def test_what_a_manifest_stores_is_a_number_to_the_algorithms(text):
    if (bound := stored(text)) is not None:
        assert objection(bound).partition(", got")[0] in ("", "needs 0 or a magnitude from 1e-100 to 1e100")


@given(TEXTS)
def test_what_the_algorithms_take_has_the_same_value_in_a_manifest(text):
    if not objection(text):
        assert Decimal(stored(text)) == Decimal(text)
