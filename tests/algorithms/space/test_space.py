import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.searches import search_of
from tests.support.spaces import holds, parameter_lists
from tests.support.suggestions import categorical, discrete, double, integer

QUANTILES = st.floats(-0.5, 1.5)


def space_of(*parameters):
    return search_of("random", parameters).space


def dimension_of(parameter):
    return space_of(parameter).dimensions[0]


@given(parameter_lists(), st.data())
def test_any_place_in_the_cube_is_a_valid_point_that_survives_as_text(parameters, data):
    space = space_of(*parameters)
    point = space.from_unit([data.draw(QUANTILES) for _ in space.free])
    assignments = space.assignments(point)
    assert all(holds(each, assignments[each.name]) for each in parameters)
    assert space.parse(assignments) == point


@given(parameter_lists(most=1), QUANTILES, QUANTILES)
def test_quantiles_keep_their_order_and_lead_back_to_their_value(parameters, one, other):
    dimension = dimension_of(*parameters)
    low, high = map(dimension.from_unit, sorted([one, other]))
    assert low <= high
    if dimension.size is not None and dimension.size < 10**7:
        assert dimension.from_unit(dimension.to_unit(low)) == low
    elif dimension.size is None:
        assert dimension.to_unit(dimension.from_unit(one)) == pytest.approx(min(max(one, 0), 1), abs=1e-6)


@pytest.mark.parametrize(
    ("parameter", "text", "expected"),
    [
        (double("x", 0.1, 0.7, 0.1), "0.30000000000000004", "0.3"),
        (double("x", 0.1, 0.7, 0.1), "0.35", None),
        (double("x", 0.1, 0.7, 0.1), "0.8", None),
        (double("x", -1, 1, 0.25), "-.25", "-0.25"),
        (double("x", -1, 1, 0.25), "0e-999999999", "0.0"),
        (double("x", -1, 1, 0.25), "0e99999999999999999999", "0.0"),
        (integer("x", 1, 10, 3), "4.0", "4"),
        (integer("x", 1, 10, 3), "1e999999999", None),
        (integer("x", 0, 2**64), str(2**64 - 1), str(2**64 - 1)),
        (discrete("x", "1e-3", "1"), "0.001", "1e-3"),
        (discrete("x", "small", "large"), "medium", None),
        (categorical("x", "1", "2"), "1.0", None),
    ],
)
def test_another_tools_spelling_of_a_value_is_understood(parameter, text, expected):
    dimension = dimension_of(parameter)
    coordinate = dimension.parse(text)
    assert (None if coordinate is None else dimension.text(coordinate)) == expected


def test_only_a_discrete_list_of_numbers_is_sorted():
    assert dimension_of(discrete("x", "10", "9", "1e-1", "9")).values == ("1e-1", "9", "10")
    assert dimension_of(discrete("x", "small", "2", "1")).values == ("small", "2", "1")
    assert dimension_of(categorical("x", "2", "1")).values == ("2", "1")


def test_every_decade_of_a_logarithmic_int_is_equally_likely():
    dimension = dimension_of(integer("x", 1, 999, distribution="LOG_UNIFORM"))
    assert [dimension.cell(dimension.parse(text))[0] for text in ("10", "100")] == pytest.approx(
        [1 / 3, 2 / 3]
    )


def test_the_nearest_value_is_on_a_step_and_in_the_range():
    dimension = dimension_of(double("x", 0.1, 0.75, 0.1))
    assert [dimension.number(dimension.nearest(each)) for each in (-3, 0.26, 0.79)] == [0.1, 0.3, 0.7]


def test_constants_take_no_axis_and_leave_the_space_finite():
    space = space_of(double("a", 2, 2), integer("b", 1, 3), categorical("c", "only"))
    assert ([each.name for each in space.free], space.size) == (["b"], 3)
    assert space.assignments(space.from_unit([1])) == {"a": "2.0", "b": "3", "c": "only"}
