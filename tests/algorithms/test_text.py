import math
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tunery_algorithms.text import any_number, finite_number, listed_number, number_or_nan

_GRAMMAR = re.compile(r"\s*[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity|nan)\s*", re.ASCII | re.I)
_PIECES = [*"019.eE+-_, \t\n\0\x1c\u00a0\u0661\uff11\u2212x", "inf", "Infinity", "NaN"]


@pytest.mark.parametrize(
    ("text", "value"), [("1", 1), ("-.5", -0.5), ("+2.", 2), ("1E-3", 0.001), ("007", 7), (" 0.5\r\n", 0.5)]
)
def test_a_decimal_is_a_number(text, value):
    assert any_number(text) == finite_number(text) == number_or_nan(text) == value


@pytest.mark.parametrize("text", ["inf", "-Infinity", "NaN", "1e999"])
def test_infinity_and_nan_are_numbers_that_are_not_finite(text):
    assert not math.isfinite(any_number(text))
    assert finite_number(text) is None


@pytest.mark.parametrize(
    "text", ["", " ", "1_000", "1 000", "1,5", "\u0661", "\uff11", "\u00a01", "0x10", "5%"]
)
def test_anything_else_is_text(text):
    assert any_number(text) is None
    assert finite_number(text) is None
    assert math.isnan(number_or_nan(text))


def test_a_parameters_list_may_group_digits():
    assert [listed_number(each) for each in ("1_000", "0.5", "1__0", "_1", "inf")] == [
        1000,
        0.5,
        None,
        None,
        None,
    ]


@given(st.lists(st.sampled_from(_PIECES), max_size=6).map("".join) | st.floats().map(repr) | st.text())
def test_every_reading_follows_one_grammar(text):
    value = any_number(text)
    assert (value is not None) == bool(_GRAMMAR.fullmatch(text))
    assert finite_number(text) == (value if value is not None and math.isfinite(value) else None)
