import numpy as np
import pytest

from tunery_algorithms.definition import ConditionDefinition, ParameterDefinition
from tunery_algorithms.samplers.bayesian.gp.cube import Cube
from tunery_algorithms.samplers.bayesian.gp.margin import share_of_margin, shows_divergence
from tunery_algorithms.space.conditions import with_conditions
from tunery_algorithms.space.parsing import parse_space

X, Y = (ParameterDefinition(name, "double", "0", "1") for name in "xy")
KIND = ParameterDefinition("kind", "categorical", values=tuple("abcdefghij"))
SQUARE = Cube(parse_space([X, Y]))
ROWS = np.linspace([0, 0], [1, 1], 20)
FROM_CENTRE = np.abs(ROWS[:, 0] - 0.5)


def test_the_whole_margin_applies_where_the_ends_are_worst():
    assert share_of_margin(SQUARE, ROWS, FROM_CENTRE) == 1


def test_none_applies_where_an_end_is_best():
    assert share_of_margin(SQUARE, ROWS, ROWS[:, 0]) == 0


def test_a_few_results_show_nothing():
    assert share_of_margin(SQUARE, ROWS[::2], FROM_CENTRE[::2]) == 0


@pytest.mark.parametrize(
    ("losses", "diverged"),
    [
        ([0.5, 0.6, 0.7, 1.1, 4e3], True),
        ([-1.7e308, -1.69e308, -1.69e308, 1.7e308], True),
        ([0.5, 0.6, 0.7, 1.1, 2.3], False),
        ([0.1, 0.1, 0.1, 0.9], False),
        ([1, 1, 1], False),
        ([], False),
    ],
)
def test_a_result_has_diverged_if_it_is_out_of_all_proportion(losses, diverged):
    assert shows_divergence(losses) is diverged


def test_categories_have_no_ends():
    cube = Cube(parse_space([KIND]))
    assert share_of_margin(cube, cube.snap(ROWS[:, :1]), FROM_CENTRE) == 0


def test_an_inactive_parameter_does_not_count_as_far_from_the_ends():
    cube = Cube(with_conditions(parse_space([KIND, X, Y]), [ConditionDefinition("y", "kind", ("j",))]))
    rows = cube.snap(np.array([[0, 1, 1]] * 3 + [[1, 1, 1]] * 17, dtype=float))
    assert share_of_margin(cube, rows, np.arange(20.0)) == 0
