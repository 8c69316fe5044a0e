from collections import Counter, defaultdict
from random import Random

import pytest

from tests.support.callers import Caller
from tests.support.suggestions import ask, double, experiment, integer, trial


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
def test_resources_are_whole_numbers_up_to_the_largest_whatever_the_parameters_range(
    stub, r_l, eta, resources
):
    assert {point["epochs"] for point in ask(stub, hyperband(r_l, eta), count=200)} == set(
        map(str, resources)
    )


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
