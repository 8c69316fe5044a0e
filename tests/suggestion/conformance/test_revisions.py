"""Trials that ran in another space, or in another experiment."""

import itertools

import pytest

from tests.suggestion.conformance.variants import VARIANTS, key
from tests.support.spaces import assert_inside
from tests.support.suggestions import (
    METRIC,
    ask,
    categorical,
    discrete,
    double,
    integer,
    play,
    points_of,
    request,
    trial,
)

ABLE = [each for each in VARIANTS if each.algorithm != "cmaes"]
LEARNERS = [each for each in ABLE if each.wins_within]


def as_warm_start(points, scores):
    def named(values):
        return [{"name": name, "value": str(value)} for name, value in values.items()]

    pairs = zip(points, scores, strict=True)
    return [{"assignments": named(point), "metrics": named({METRIC: score})} for point, score in pairs]


@pytest.mark.parametrize("variant", ABLE, ids=str)
def test_a_space_that_gains_and_loses_values_is_given_only_its_new_points(suggestion_stub, variant):
    old = itertools.product([1, 2, 3, 4], "abc")
    trials = [trial(number, {"n": n, "kind": kind}, n) for number, (n, kind) in enumerate(old)]
    wanted = variant.experiment([integer("n", 3, 5), categorical("kind", "b", "a")], revision=2)
    reply = suggestion_stub.GetSuggestions(request(wanted, trials, 6, accepts_fewer=True))
    assert sorted(map(key, points_of(reply))) == [key({"n": "5", "kind": kind}) for kind in "ab"]
    assert reply.shortfall.exhausted


@pytest.mark.parametrize("learner", LEARNERS, ids=str)
def test_results_outside_a_narrowed_range_still_teach(suggestion_stub, learner):
    points = [{"x": number * 17 % 40 / 40, "y": 0.4 + number % 5 / 50} for number in range(40)]
    trials = [trial(number, point, (point["x"] - 0.2) ** 2) for number, point in enumerate(points)]
    suggested = []
    for seed in range(5):
        wanted = learner.experiment([double("x", 0, 1), double("y", 0.5, 1)], seed=seed, revision=2)
        suggested += ask(suggestion_stub, wanted, trials)
    assert_inside(wanted, suggested)
    assert sorted(abs(float(each["x"]) - 0.2) for each in suggested)[2] < 0.1


@pytest.mark.parametrize("learner", LEARNERS, ids=str)
def test_odd_values_from_another_space_break_nothing(suggestion_stub, learner):
    values = ["-1", "0", "1e300", "1e-300", "2.5", "text", "", "nan", "3"]
    points = [dict.fromkeys("lnd", value) for value in values] * 3
    trials = [trial(number, point, number % 7) for number, point in enumerate(points)]
    space = [double("l", 1, 2, distribution="LOG_UNIFORM"), integer("n", 2, 3), discrete("d", "2", "4")]
    wanted = learner.experiment(space, revision=2)
    assert_inside(wanted, ask(suggestion_stub, wanted, trials, 2))


def test_a_trial_with_a_parameter_more_has_not_tried_the_point_without_it(suggestion_stub):
    wanted = VARIANTS[1].experiment([integer("n", 1, 2)], revision=2)
    trials = [trial(0, {"n": 1}, 1), trial(1, {"n": 2, "dropped": 7}, 1)]
    assert ask(suggestion_stub, wanted, trials, 2, accepts_fewer=True) == [{"n": "2"}]


@pytest.mark.parametrize("learner", LEARNERS, ids=str)
def test_a_warm_start_with_the_same_seed_repeats_no_point(suggestion_stub, learner):
    space = [double("x", 0, 1)]
    points, scores, _ = play(suggestion_stub, learner.experiment(space), lambda point: point["x"], 2)
    warm = learner.experiment(space, warm_start_results=as_warm_start(points, scores))
    assert not [each for each in ask(suggestion_stub, warm, count=4) if each in points]


@pytest.mark.parametrize("learner", LEARNERS, ids=str)
def test_of_a_warm_start_s_points_only_the_best_runs_again_while_others_are_left(suggestion_stub, learner):
    earlier = as_warm_start([{"n": n} for n in range(1, 5)], range(4))
    warm = learner.experiment([integer("n", 1, 6)], warm_start_results=earlier)
    found = [each["n"] for each in ask(suggestion_stub, warm, count=6, accepts_fewer=True)]
    assert (sorted(found[:3]), sorted(found[3:])) == (["1", "5", "6"], ["2", "3", "4"])
