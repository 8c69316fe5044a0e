from collections import Counter, defaultdict
from random import Random

import pytest

from tests.support.callers import Caller
from tests.support.searches import search_of
from tests.support.suggestions import ask, discrete, double, experiment, integer, trial


@pytest.fixture
def stub(suggestion_stub):
    return suggestion_stub


def hyperband(r_l=27, eta=3, maximize=False, **settings):
    parameters = [double("epochs", 5, 5), double("x", 0, 1)]
    settings = {"resource_name": "epochs", "r_l": r_l, "eta": eta, **settings}
    return experiment("hyperband", parameters, settings, maximize=maximize)


def ladders(runs):
    """The resources that each point was given, in order."""
    found = defaultdict(list)
    for run in runs:
        found[float(run.point["x"])].append(int(run.point["epochs"]))
    return found


@pytest.mark.parametrize(
    ("r_l", "eta", "resources"),
    [
        (243, 3, {1, 3, 9, 27, 81, 243}),
        ("10.0", 3, {1, 3, 10}),
        (2, 2, {1, 2}),
        (7.5, 2.5, {1, 3, 7}),
        (1, 3, {1}),
    ],
)
def test_resources_are_whole_numbers_up_to_the_largest_if_the_parameter_is_a_placeholder(
    stub, r_l, eta, resources
):
    assert {point["epochs"] for point in ask(stub, hyperband(r_l, eta), count=200)} == set(
        map(str, resources)
    )


@pytest.mark.parametrize(
    ("resource", "r_l", "eta", "rungs", "warning"),
    [
        (integer("r", 1000, 9000), 9000, 3, "1000 3000 9000", ""),
        (integer("r", 1000, 9000, 500), 9000, 2, "1000 2000 4500 9000", ""),
        (integer("r", 10, 20), 20, 3, "10 20", ""),
        (integer("r", 0, 9), 9, 3, "1 3 9", ""),
        (integer("r", 1, 1), 2, 2, "1 2", ""),
        (integer("r", 20, 20), 27, 3, "1 3 9 27", ""),
        (integer("r", 20, 30), 9, 3, "1 3 9", "lies outside the range of r"),
        (integer("r", 1, 5), 9, 3, "1 3 9", "lies outside the range of r"),
        (integer("r", 1, 2), 2, 3, "2", "makes one rung"),
        (discrete("r", "5", "20", "50"), 50, 3, "5 20 50", ""),
        (double("r", 1, 10), 10, 3, "1 3 10", ""),
        (double("r", 0.1, 1), 1, 3, "0.111 0.333 1", ""),
        (double("r", 0, 1), 1, 2, "0.25 0.5 1", ""),
        (double("r", 0.1, 0.9, 0.1), 0.9, 3, "0.1 0.3 0.9", ""),
        (double("r", 0, 1), 1, 1e300, "1", "makes one rung"),
    ],
)
def test_the_rungs_follow_the_parameters_space(resource, r_l, eta, rungs, warning):
    search = search_of(
        "hyperband", [resource, double("x", 0, 1)], {"resource_name": "r", "r_l": r_l, "eta": eta}
    )
    assert " ".join(search.algorithm.resource_values(search)) == rungs
    said = [each.message for each in search.algorithm.warnings(search)]
    assert [warning in each for each in said] == [True] * bool(warning)


def test_trials_that_ran_below_the_smallest_rung_are_not_compared_with_it(stub):
    searched = experiment(
        "hyperband", [integer("r", 3, 9), double("x", 0, 1)], {"resource_name": "r", "r_l": 9}
    )
    trials = [trial(n, {"x": n / 10, "r": 1 if n < 3 else 3}, n) for n in range(6)]
    assert ask(stub, searched, trials) == [{"r": "9", "x": "0.3"}]


def small_space(seed):
    settings = {"resource_name": "epochs", "r_l": 9, "random_state": seed}
    return experiment("hyperband", [integer("epochs", 1, 9), integer("x", 1, 8)], settings)


@pytest.mark.parametrize("parallel", [1, 3, 20])
def test_it_repeats_nothing_and_ends_once_every_point_has_failed_or_had_the_most(stub, parallel):
    caller = Caller(stub, small_space(parallel), katib=False)
    runs = caller.play(lambda run: run.point["x"].replace("5", "FAILED"), 40, parallel, Random(0))
    climbed = ladders(runs)
    assert len(climbed.pop(5)) == 1
    assert len(climbed) == 7
    assert all(ladder == sorted(set(ladder)) and ladder[-1] == 9 for ladder in climbed.values())
    first = next(n for n, (_, reply) in enumerate(caller.exchanges) if reply.shortfall.exhausted)
    assert not any(reply.parameter_assignments for _, reply in caller.exchanges[first + 1 :])


def test_under_katib_it_does_not_repeat_a_point_that_is_never_sent_back(stub):
    runs = Caller(stub, small_space(0), katib=True).play(lambda _: "METRICSUNAVAILABLE", 8)
    assert len(ladders(runs)) == 8


def test_new_points_are_shared_between_the_brackets_as_in_hyperband(stub):
    started = Counter(point["epochs"] for point in ask(stub, hyperband(), count=49))
    assert started == {"1": 27, "3": 12, "9": 6, "27": 4}


def test_a_point_is_promoted_once_it_is_among_the_best_of_those_that_have_finished(stub):
    trials = [trial(n, {"x": x, "epochs": 1}, x) for n, x in enumerate([0.5, 0.25])]
    trials.append(trial(2, {"x": 0.125, "epochs": 1}, condition="RUNNING"))
    assert ask(stub, hyperband(), trials)[0]["x"] not in ("0.5", "0.25", "0.125")

    trials.append(trial(3, {"x": 0.75, "epochs": 1}, condition="FAILED"))
    promoted, new = ask(stub, hyperband(), trials, 2)
    assert promoted == {"epochs": "3", "x": "0.25"}
    assert new["x"] != "0.25"


def test_a_promoted_point_competes_with_those_that_started_at_its_rung(stub):
    trials = [trial(n, {"x": x, "epochs": 9}, x) for n, x in enumerate([0.5, 0.25, 0.75])]
    trials.append(trial(3, {"x": 0.25, "epochs": 3}, 1))
    assert ask(stub, hyperband(), trials) == [{"epochs": "27", "x": "0.25"}]


@pytest.mark.parametrize("katib", [True, False])
@pytest.mark.parametrize("parallel", [1, 2, 7, 40])
def test_it_climbs_every_rung_at_any_parallelism_though_trials_fail(stub, parallel, katib):
    rng = Random(parallel)
    caller = Caller(stub, hyperband(9), katib=katib)
    runs = caller.play(lambda run: "FAILED" if rng.random() < 0.2 else run.point["x"], 100, parallel, rng)

    assert len(runs) == 100
    assert not any(reply.HasField("shortfall") for _, reply in caller.exchanges)
    climbed = ladders(runs)
    assert [1, 3, 9] in climbed.values()
    assert all(ladder in ([1], [1, 3], [1, 3, 9], [3], [3, 9], [9]) for ladder in climbed.values())
    for run in runs:
        assert run.condition != "FAILED" or climbed[float(run.point["x"])][-1] == int(run.point["epochs"])


def test_a_promotion_that_katib_never_sends_back_is_not_made_again(stub):
    caller = Caller(stub, hyperband(9), katib=True)
    runs = caller.play(
        lambda run: run.point["x"] if run.point["epochs"] == "1" else "METRICSUNAVAILABLE", 60, 3
    )
    assert [1, 3] in ladders(runs).values()
    assert all(len(set(ladder)) == len(ladder) for ladder in ladders(runs).values())


def test_the_note_of_unseen_promotions_is_bounded_and_empties_once_they_are_seen(stub):
    caller = Caller(stub, hyperband(9), katib=True)
    caller.play(lambda run: run.point["x"], 1200, parallel=600)
    [note] = caller.reply.algorithm.algorithm_settings
    assert len(note.value.split()) == 128

    caller.start(600)
    caller.start()
    assert caller.reply.algorithm.algorithm_settings[0].value == ""


@pytest.mark.parametrize("sign", [1, -1], ids=["minimize", "maximize"])
def test_it_beats_random_search_at_the_same_cost_in_epochs(stub, sign):
    def loss(point):
        return abs(float(point["x"]) - 0.3) + 1 / int(point["epochs"])

    gains = []
    for seed in range(12):
        caller = Caller(stub, hyperband(maximize=sign < 0, random_state=seed), katib=False)
        runs = caller.play(lambda run: sign * loss(run.point), 150, parallel=10)
        count = round(sum(int(run.point["epochs"]) for run in runs) / 27)
        parameters = [double("x", 0, 1), integer("epochs", 27, 27)]
        drawn = ask(stub, experiment("random", parameters, {"random_state": seed}), count=count)
        gains.append(min(map(loss, drawn)) - min(loss(run.point) for run in runs))
    # With one seed the two begin with the same points, so some pairs are ties.
    assert sum(gain > 0 for gain in gains) >= 6, gains
    assert sum(gain < 0 for gain in gains) <= 2, gains
