import json
import math
import warnings
from collections import OrderedDict
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tunery
from tests.controller import documents
from tunery.sdk import arguments
from tunery.sdk.declared_space import DeclaredSpace
from tunery.spec.model.experiment import Experiment
from tunery.spec.search.values import (
    CHOICES_ANNOTATION,
    MAX_CHOICES_BYTES,
    python_values,
    stored_choices,
    typed_parameters,
    typed_value,
)

LOOKALIKES = st.sampled_from(["False", "None", "1", "1.0", "inf", "null", "(1,)", "", " a", "tuple"])
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | LOOKALIKES | st.text(max_size=3)
PLAIN = st.recursive(
    SCALARS,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.lists(inner, max_size=3).map(tuple)
        | st.dictionaries(SCALARS | st.tuples(SCALARS), inner, max_size=3)
    ),
    max_leaves=6,
)
JSON = st.recursive(
    SCALARS,
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["x", "tuple", "dict"]), inner, max_size=2)
    ),
    max_leaves=8,
)


def stored(values):
    """An experiment over these choices, as another process reads it."""
    space = DeclaredSpace({"x": values})
    spec = {"objective": arguments.objective("loss", None, None), "trialTemplate": {"command": ["true"]}}
    experiment = arguments.submission("demo", space, spec).experiment
    return Experiment.model_validate(json.loads(json.dumps(experiment.to_dict(), allow_nan=False)))


def read_back(experiment):
    texts, choices = experiment.spec.parameters[0].feasible_space.values, stored_choices(experiment)
    for text in texts:
        json.dumps(typed_parameters(experiment, {"x": text}), allow_nan=False)
    return [python_values(experiment, {"x": text}, choices)["x"] for text in texts]


def annotated(text):
    plain = documents.experiment()
    metadata = plain.metadata.model_copy(update={"annotations": {CHOICES_ANNOTATION: text}})
    return plain.model_copy(update={"metadata": metadata})


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [
        ("1", "int", 1),
        ("1", "double", 1.0),
        ("1", "categorical", "1"),
        ("1", "discrete", 1),
        ("1.0", "discrete", 1.0),
        ("10_000", "discrete", 10000),
        ("9007199254740993", "discrete", 9007199254740993),
        ("inf", "discrete", "inf"),
        ("auto", "discrete", "auto"),
    ],
)
def test_a_manifests_type_decides_the_value(text, kind, value):
    assert repr(typed_value(text, kind)) == repr(value)


@given(
    st.lists(PLAIN, min_size=1, max_size=4) | st.lists(st.floats() | st.integers(), min_size=1, max_size=4)
)
def test_plain_choices_come_back_as_they_were_given(values):
    assert set(map(repr, read_back(stored(values)))) == set(map(repr, values))


def test_a_choice_that_is_not_plain_comes_back_as_its_text():
    loop = []
    loop.append(loop)
    assert read_back(stored([abs, OrderedDict(), loop, None])) == ["abs", "OrderedDict()", "[[...]]", None]


def test_text_and_finite_numbers_need_no_annotation():
    assert stored(["relu", "False"]).metadata.annotations == stored([1, 0.5]).metadata.annotations == {}


def test_the_annotation_stays_within_its_limit():
    experiment = stored([list(range(20_000)), None, *((each, "x" * 150) for each in range(400))])
    assert len(experiment.metadata.annotations[CHOICES_ANNOTATION]) <= MAX_CHOICES_BYTES
    assert read_back(experiment)[:3] == ["list#0", None, (0, "x" * 150)]


def test_an_optimizer_gives_the_numbers_that_json_lacks():
    values = [Fraction(1, 3), 2, math.inf]
    optimizer = tunery.Optimizer(
        {"x": values, "y": [True]},
        minimize="loss",
        algorithm="grid",
        initial_points=[{"x": math.inf, "y": True}],
    )
    asked = [optimizer.ask().params["x"] for _ in values]
    assert (asked[0], sorted(asked)) == (math.inf, values)


@pytest.mark.parametrize(
    "text", ["{", "[]", '{"x": {"a": {"set": []}}}', pytest.param("[" * 100_000, id="deep")]
)
def test_a_damaged_annotation_costs_only_the_types(text):
    with pytest.warns(UserWarning, match="tunery/choices of demo is damaged"):
        assert stored_choices(annotated(text)) == {}


@given(JSON)
def test_any_annotation_is_read_or_reported(value):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        choices = stored_choices(annotated(json.dumps({"x": {"a": value}})))
    assert bool(caught) != ("a" in choices.get("x", {}))
