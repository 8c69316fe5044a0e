"""Conditional parameters and initial points, against a judge that enumerates the space."""

from itertools import product
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tunery_algorithms.definition import ConditionDefinition as Condition
from tunery_algorithms.definition import ParameterDefinition as Parameter
from tunery_algorithms.faults import InvalidSearch
from tunery_algorithms.space.arrays import canonical_rows
from tunery_algorithms.space.conditions import with_conditions
from tunery_algorithms.space.initial_points import parse_initial_points
from tunery_algorithms.space.parsing import parse_space

PLAIN = parse_space(
    [
        Parameter("optimizer", "categorical", values=("sgd", "adam")),
        Parameter("momentum", "double", "0", "1"),
        Parameter("nesterov", "categorical", values=("yes", "no")),
        Parameter("layers", "int", "1", "7", step="2"),
    ]
)
NESTED = with_conditions(
    PLAIN, [Condition("nesterov", "momentum", min="0.5"), Condition("momentum", "optimizer", ("sgd",))]
)


@st.composite
def forests(draw):
    """Each parameter's number of values, and for some a parent with the values that activate them."""
    names = draw(st.permutations("abcde"))
    sizes = {name: draw(st.integers(1, 4)) for name in sorted(names)}
    rules = {}
    for position, name in enumerate(names):
        if position and draw(st.booleans()):
            parent = draw(st.sampled_from(names[:position]))
            rules[name] = parent, draw(st.sets(st.integers(0, sizes[parent] - 1), min_size=1))
    space = with_conditions(
        parse_space([Parameter(name, "int", "0", str(size - 1)) for name, size in sizes.items()]),
        [Condition(name, parent, tuple(map(str, values))) for name, (parent, values) in rules.items()],
    )
    return space, sizes, rules


def distinct_points(sizes, rules):
    def active(name, values):
        return name not in rules or (
            values[rules[name][0]] in rules[name][1] and active(rules[name][0], values)
        )

    every = (dict(zip(sizes, each, strict=True)) for each in product(*map(range, sizes.values())))
    return {tuple((name, str(each[name])) for name in each if active(name, each)) for each in every}


@given(forests())
def test_a_finite_space_counts_each_distinct_point_once(forest):
    space, sizes, rules = forest
    points = [space.point_at(number) for number in range(space.size)]
    assert sorted(tuple(space.assignments(point).items()) for point in points) == sorted(
        distinct_points(sizes, rules)
    )
    assert [space.parse(space.assignments(point)) for point in points] == points


@given(forests().map(lambda forest: forest[0]) | st.just(NESTED))
def test_many_rows_come_to_rest_where_single_points_do(space):
    rows = np.random.default_rng(0).random((30, len(space.free)))
    for row, canonical in zip(rows, canonical_rows(space, rows), strict=True):
        raw = [each.from_unit(value) for each, value in zip(space.free, canonical, strict=True)]
        point = zip(space.dimensions, space.from_unit(row), strict=True)
        assert raw == [coordinate for each, coordinate in point if each in space.free]


def test_the_value_of_an_inactive_parameter_makes_no_difference_to_a_point():
    adam = {"optimizer": "adam", "layers": "3"}
    assert NESTED.parse(adam | {"momentum": "0.9", "nesterov": "rubbish"}) == NESTED.parse(adam) is not None
    assert NESTED.outside(adam | {"optimizer": "sgd"}) == "momentum"
    assert NESTED.outside(adam | {"optimizer": "sgd", "momentum": "0.5"}) == "nesterov"
    assert NESTED.outside(adam | {"optimizer": "sgd", "momentum": "0.49"}) is None


def test_bounds_between_steps_take_the_steps_within_them():
    space = with_conditions(PLAIN, [Condition("nesterov", "layers", min="1.5", max="6.5")])
    drawn = [space.assignments(space.draw(Random(seed))) for seed in range(60)]
    assert {each["layers"] for each in drawn if "nesterov" in each} == {"3", "5"}
    assert {each["layers"] for each in drawn if "nesterov" not in each} == {"1", "7"}


@pytest.mark.parametrize(
    ("conditions", "message"),
    [
        ([Condition("momentun", "optimizer", ("sgd",))], r"\[0\].parameter: .*did you mean momentum"),
        ([Condition("momentum", "optimizer", ("sdg",))], r"\[0\].in\[0\]: optimizer cannot be 'sdg'"),
        ([Condition("momentum", "layers", ("2",))], "it takes 1, 3 and so on up to 7"),
        ([Condition("layers", "momentum", ("0.5",))], "momentum is continuous.*use min and max"),
        ([Condition("momentum", "optimizer", min="1")], "not all numbers; list them under `in`"),
        ([Condition("momentum", "layers", min="3.2", max="4.8")], "momentum is never active"),
        ([Condition("layers", "momentum", min="2")], "layers is never active"),
        ([Condition("momentum", "optimizer")], "either `in`, or min and max"),
        ([Condition("layers", "layers", ("1",))], "form a circle"),
        (
            [Condition("layers", "nesterov", ("no",)), Condition("nesterov", "layers", ("1",))],
            "form a circle",
        ),
        ([Condition("layers", "nesterov", ("no",))] * 2, r"\[1\].parameter: layers has a condition already"),
    ],
)
def test_a_faulty_condition_is_named_with_the_way_out(conditions, message):
    with pytest.raises(InvalidSearch, match=message):
        with_conditions(PLAIN, conditions)


def test_an_initial_point_activates_what_it_states_and_leaves_the_rest_to_chance():
    [point] = parse_initial_points(NESTED, [(("nesterov", "no"),)], distinct=True)
    completed = [NESTED.assignments(point.completed(NESTED, Random(seed))) for seed in range(40)]
    assert {(each["optimizer"], each["nesterov"]) for each in completed} == {("sgd", "no")}
    assert min(float(each["momentum"]) for each in completed) >= 0.5
    assert len({each["layers"] for each in completed}) == 4


@pytest.mark.parametrize(
    ("points", "message"),
    [
        ([{"layer": "1"}], r"initialPoints\[0\].layer: .*did you mean layers"),
        ([{}, {"momentum": "1.5"}], r"initialPoints\[1\].momentum: momentum cannot be '1.5'"),
        ([{"optimizer": "adam", "momentum": "0.9"}], "momentum is not active with the optimizer"),
        ([{"optimizer": "adam", "layers": "3"}] * 2, "is the same as point 0"),
    ],
)
def test_a_faulty_initial_point_is_named(points, message):
    with pytest.raises(InvalidSearch, match=message):
        parse_initial_points(NESTED, [tuple(each.items()) for each in points], distinct=True)
