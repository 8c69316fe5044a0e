import math
from random import Random

import pytest

from tunery_algorithms.definition import ParameterDefinition
from tunery_algorithms.importance import FEWEST_RESULTS, importance
from tunery_algorithms.space.parsing import parse_space


def doubles(names, low=0.0, high=1.0):
    return [ParameterDefinition(name, "double", str(low), str(high)) for name in names]


def measured(space, function, count, draw=None):
    rng = Random(1)
    points = [(draw or space.draw)(rng) for _ in range(count)]
    losses = [function(*point) for point in points]
    return importance(space, [space.to_unit(point) for point in points], losses)


def shares_of(**effects):
    return {name: effect / sum(effects.values()) for name, effect in effects.items()}


@pytest.mark.parametrize(("count", "tolerance"), [(60, 0.1), (10_000, 0.03)])
def test_a_sum_is_shared_by_the_squares_of_its_weights(count, tolerance):
    found = measured(parse_space(doubles("abcd")), lambda a, b, c, d: 3 * a + 2 * b + c, count)
    assert found.shares == pytest.approx(shares_of(a=9, b=4, c=1, d=0), abs=tolerance)
    assert list(found.shares) == list("abcd")
    assert found.explained > 0.7
    assert found.results == count


def test_the_ishigami_function_gets_its_total_effects_though_one_is_all_interaction():
    def ishigami(x, y, z):
        return math.sin(x) + 7 * math.sin(y) ** 2 + 0.1 * z**4 * math.sin(x)

    found = measured(parse_space(doubles("xyz", -math.pi, math.pi)), ishigami, 1000)
    assert found.shares == pytest.approx(shares_of(x=0.5576, y=0.4424, z=0.2437), abs=0.05)


def test_categories_and_logarithmic_ranges_count_as_they_are_drawn():
    space = parse_space(
        [
            ParameterDefinition("kind", "categorical", values=("a", "b", "c")),
            ParameterDefinition("lr", "double", "1e-4", "1", distribution="logUniform"),
            ParameterDefinition("fixed", "int", "3", "3"),
        ]
    )
    found = measured(space, lambda kind, lr, fixed: 3 * (kind == 1) + math.log10(lr), 300)
    assert found.shares == pytest.approx(shares_of(kind=2, lr=16 / 12, fixed=0), abs=0.04)


def test_trials_that_crowd_around_the_best_value_do_not_hide_their_parameter():
    def draw(rng):
        return rng.random() * (1 if rng.random() < 0.5 else 0.05), rng.random()

    found = measured(parse_space(doubles("ab")), lambda a, b: a + b, 400, draw)
    assert found.shares == pytest.approx({"a": 0.5, "b": 0.5}, abs=0.06)


def test_one_diverged_trial_does_not_decide():
    losses = iter([1e30])
    found = measured(parse_space(doubles("abc")), lambda a, b, c: next(losses, b), 100)
    assert found.shares["b"] > 0.7


def test_noise_is_said_to_be_unexplained():
    rng = Random(2)
    assert measured(parse_space(doubles("abc")), lambda *point: rng.random(), 200).explained < 0.1


def test_too_few_results_give_nothing_and_equal_ones_give_zeros():
    space = parse_space(doubles("ab"))
    assert measured(space, lambda a, b: a, FEWEST_RESULTS - 1) is None
    assert measured(space, lambda a, b: 0.1, 20).shares == {"a": 0, "b": 0}
