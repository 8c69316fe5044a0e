"""Values stay inside the space, and follow its distributions."""

import math
from collections import Counter
from statistics import NormalDist

import pytest
from hypothesis import given, settings

from tests.suggestion.conformance.variants import random_history
from tests.support.spaces import assert_inside, parameter_lists
from tests.support.suggestions import ask, categorical, discrete, double, integer

DISTRIBUTIONS = ["UNIFORM", "LOG_UNIFORM", "NORMAL", "LOG_NORMAL"]


@pytest.mark.parametrize(
    ("parameter", "expected"),
    [
        (integer("x", 1, 10, step=3), ["1", "4", "7", "10"]),
        (integer("x", -5, -1), ["-5", "-4", "-3", "-2", "-1"]),
        (double("x", 0.1, 0.7, step=0.1), ["0.1", "0.2", "0.3", "0.4", "0.5", "0.6", "0.7"]),
        (double("x", 0, 1, step=0.4), ["0.0", "0.4", "0.8"]),
        (double("x", 0.001, 0.3, 0.1, "LOG_NORMAL"), ["0.001", "0.101", "0.201"]),
        (double("x", 0.25, 0.25), ["0.25"]),
        (discrete("x", "1e-3", "010", "2.50"), ["1e-3", "010", "2.50"]),
        (categorical("x", " a b", "", "True", "1.0", "1"), [" a b", "", "True", "1.0", "1"]),
    ],
)
def test_a_finite_parameter_gives_exactly_its_values(suggestion_stub, variant, parameter, expected):
    points = ask(suggestion_stub, variant.experiment([parameter]), count=len(expected))
    assert sorted(point["x"] for point in points) == sorted(expected)


def test_awkward_ranges_hold_before_and_after_a_model_is_fitted(suggestion_stub, variant):
    wanted = variant.experiment(
        [
            double("unit", 0, 1),
            double("negative", -5, -1),
            double("constant", 3, 3),
            integer("seed", 0, 2**64),
            *(double(f"{each} double", 0.001, 10, distribution=each) for each in DISTRIBUTIONS),
            *(integer(f"{each} int", 2, 200, 3, each) for each in DISTRIBUTIONS),
        ]
    )
    for trials in ([], random_history(suggestion_stub, wanted)):
        assert_inside(wanted, ask(suggestion_stub, wanted, trials, 2))


@settings(max_examples=20)
@given(parameters=parameter_lists())
def test_any_space_is_served_from_within(suggestion_stub, variant, parameters):
    wanted = variant.experiment(parameters)
    for trials in ([], random_history(suggestion_stub, wanted)):
        points = ask(suggestion_stub, wanted, trials, 2)
        assert len(points) == 2
        assert_inside(wanted, points)


def test_the_ends_of_an_int_are_as_likely_as_the_rest(suggestion_stub, variant):
    wanted = variant.experiment([integer("n", 1, 4)], {"allow_duplicates": "true"})
    counts = Counter(point["n"] for point in ask(suggestion_stub, wanted, count=800))
    assert [counts[value] for value in "1234"] == pytest.approx([200] * 4, abs=45)


def expected_share_below(value, distribution, low=1, high=1000):
    scale = math.log if distribution.startswith("LOG") else float
    share = (scale(value) - scale(low)) / (scale(high) - scale(low))
    return NormalDist(0.5, 1 / 6).cdf(share) if distribution.endswith("NORMAL") else share


@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
def test_first_points_follow_the_distribution(suggestion_stub, variant, distribution):
    if variant.needs_steps:
        pytest.skip("it visits every value once, whatever the distribution")
    parameters = [
        double("plain", 1, 1000, distribution=distribution),
        double("stepped", 1, 1000, 0.5, distribution),
        integer("whole", 1, 1000, distribution=distribution),
    ]
    points = ask(suggestion_stub, variant.experiment(parameters), count=600)
    for name in ("plain", "stepped", "whole"):
        for limit in (10, 30, 100, 333, 500, 667):
            share = sum(float(point[name]) < limit for point in points) / len(points)
            assert share == pytest.approx(expected_share_below(limit, distribution), abs=0.07)
