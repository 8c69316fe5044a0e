"""No history is an error, and only finite results are learned from."""

from itertools import product

import pytest

from tests.suggestion.conformance.variants import WARM, random_history
from tests.support.spaces import assert_inside
from tests.support.suggestions import ask, categorical, double, integer, trial
from tunery_proto import api_pb2 as api

PARAMETERS = [double("x", 0, 1), integer("n", 1, 10, step=3), categorical("kind", "a", "b")]
NOT_NUMBERS = ["nan", "inf", "-inf", "", "unavailable", "1e999", "Genotype(normal=[])", None]
OUTSIDERS = [
    {"x": 7, "n": 1, "kind": "a"},
    {"x": "nan", "n": 1, "kind": "a"},
    {"x": 0.5, "n": 2, "kind": "a"},
    {"x": 0.5, "n": "many", "kind": "a"},
    {"x": 0.5, "n": 1, "kind": "z"},
    {"x": 0.5},
    {},
]


def point(number):
    return {"x": number % 50 / 50, "n": 1 + number % 4 * 3, "kind": "ab"[number % 2]}


@pytest.mark.parametrize("results", [0, WARM])
def test_trials_of_every_sort_are_taken(suggestion_stub, variant, results):
    wanted = variant.experiment(PARAMETERS)
    trials = random_history(suggestion_stub, wanted, count=results)
    for condition, score in product(api.TrialStatus.TrialConditionType.keys(), ["nan", None]):
        trials.append(trial(len(trials), point(len(trials)), score, condition))
    trials += [trial(100 + number, point(number), score) for number, score in enumerate(NOT_NUMBERS)]
    trials += [trial(200 + number, outsider, 0) for number, outsider in enumerate(OUTSIDERS)]
    trials += [api.Trial(), api.Trial(status={"condition": 99, "start_time": "yesterday"}), trials[0]]
    points = ask(suggestion_stub, wanted, trials, 2)
    assert len(points) == 2
    assert_inside(wanted, points)


@pytest.mark.parametrize("scores", [[0], [1.7e308, -1.7e308, 0], [5e-324, 0, 1]], ids=str)
def test_equal_and_extreme_results_are_taken(suggestion_stub, variant, scores):
    wanted = variant.experiment(PARAMETERS)
    trials = [trial(number, point(number % 5), scores[number % len(scores)]) for number in range(16)]
    assert_inside(wanted, ask(suggestion_stub, wanted, trials))


@pytest.mark.parametrize("maximize", [False, True])
def test_points_from_elsewhere_are_learned_from_and_infinities_are_not(suggestion_stub, learner, maximize):
    wanted = learner.experiment([double("x", 0, 1)], maximize=maximize)
    sign, tempting = (-1, "inf") if maximize else (1, "-inf")
    trials = []
    for number in range(40):
        x = number * 17 % 40 / 40
        if x < 0.7:
            trials.append(trial(number, {"x": x, "extra": "ignored"}, sign * (x - 0.2) ** 2))
        elif number % 2:
            trials.append(trial(number, {"x": x}, tempting if x < 0.9 else "nan"))
        else:
            trials.append(trial(number, {"x": x}, -sign * 100, "FAILED"))
    found = sorted(float(each["x"]) for each in ask(suggestion_stub, wanted, trials, 5))
    assert found[2] == pytest.approx(0.2, abs=0.12)
