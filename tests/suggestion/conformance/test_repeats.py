"""No point is suggested twice until a finite space is used up."""

from tests.suggestion.conformance.variants import key, point_of, random_history
from tests.support.spaces import assert_inside
from tests.support.suggestions import ask, categorical, double, integer, points_of, request, trial

SIXTEEN_POINTS = [integer("n", 1, 8), categorical("kind", "a", "b")]
CONDITIONS = ["RUNNING", "FAILED", "CREATED", "KILLED", "EARLYSTOPPED", "METRICSUNAVAILABLE"]


def test_a_batch_of_eight_holds_eight_points(suggestion_stub, variant):
    wanted = variant.experiment([double("x", 0, 1), integer("n", 1, 3)])
    trials = random_history(suggestion_stub, wanted, lambda point: point["x"])
    points = [*map(point_of, trials), *ask(suggestion_stub, wanted, trials, 8)]
    assert len(set(map(key, points))) == len(trials) + 8


def test_a_finite_space_is_used_up_whatever_becomes_of_the_trials(suggestion_stub, variant):
    wanted = variant.experiment(SIXTEEN_POINTS)
    trials = random_history(suggestion_stub, wanted, lambda point: point["n"])
    for condition in CONDITIONS:
        reply = suggestion_stub.GetSuggestions(request(wanted, trials, accepts_fewer=True))
        assert not reply.HasField("shortfall")
        trials.append(trial(len(trials), points_of(reply)[0], condition=condition))
    assert len({key(point_of(each)) for each in trials}) == 16

    reply = suggestion_stub.GetSuggestions(request(wanted, trials, accepts_fewer=True))
    assert (points_of(reply), reply.shortfall.exhausted) == ([], True)


def test_our_controller_is_given_what_is_left_and_told_that_it_is_all(suggestion_stub, variant):
    wanted = variant.experiment(SIXTEEN_POINTS)
    trials = random_history(suggestion_stub, wanted, count=14)
    reply = suggestion_stub.GetSuggestions(request(wanted, trials, 5, accepts_fewer=True))
    assert len(points_of(reply)) == 2
    assert reply.shortfall.exhausted
    assert "16 in all" in reply.shortfall.message


def test_katib_is_given_what_is_left_and_then_repeats(suggestion_stub, variant):
    wanted = variant.experiment(SIXTEEN_POINTS)
    trials = random_history(suggestion_stub, wanted, count=15)
    points = ask(suggestion_stub, wanted, trials, 3)
    assert len(points) == 3
    assert_inside(wanted, points)
    assert points[0] not in map(point_of, trials)


def test_allow_duplicates_keeps_a_used_up_space_going(suggestion_stub, variant):
    wanted = variant.experiment(SIXTEEN_POINTS, {"allow_duplicates": "true"})
    trials = random_history(suggestion_stub, wanted, count=16)
    reply = suggestion_stub.GetSuggestions(request(wanted, trials, 2, accepts_fewer=True))
    assert len(points_of(reply)) == 2
    assert not reply.HasField("shortfall")


def test_a_suggestion_that_is_not_a_trial_yet_is_not_repeated(suggestion_stub, variant):
    wanted = variant.experiment(SIXTEEN_POINTS, parallel_trial_count=3)
    trials = random_history(suggestion_stub, wanted, lambda point: point["n"])
    points = [ask(suggestion_stub, wanted, trials, first=len(trials) + turn)[0] for turn in range(3)]
    assert len(set(map(key, points))) == 3


def test_a_range_with_only_two_floats_runs_out_instead_of_hanging(suggestion_stub, variant):
    parameter = double("x", 1, "1.0000000000000002", step="2e-16" if variant.needs_steps else "")
    reply = suggestion_stub.GetSuggestions(
        request(variant.experiment([parameter]), count=3, accepts_fewer=True)
    )
    assert (len(points_of(reply)), reply.shortfall.exhausted) == (2, True)
