import json
from random import Random
from statistics import mean

import pytest

from tests.support.callers import Caller, nas_experiment
from tests.support.suggestions import ask, categorical, integer, trial

PLANTED = [[4], [0, 1], [2, 0, 1]]
QUICK = {"controller_hidden_size": 32, "controller_train_steps": 4, "controller_learning_rate": 0.003}


@pytest.fixture
def stub(suggestion_stub):
    return suggestion_stub


def enas(layers=3, operations=6, settings=QUICK, **options):
    return nas_experiment("enas", layers, {"conv": [integer("size", 1, operations)]}, settings, **options)


def likeness(point):
    """How many of the planted architecture's six choices it shares: 2 by chance."""
    rows = zip(json.loads(point["architecture"]), PLANTED, strict=True)
    return sum(one == other for row, planted in rows for one, other in zip(row, planted, strict=True))


def state_of(reply):
    [setting] = reply.algorithm.algorithm_settings
    return {setting.name: setting.value}


def test_a_trial_gets_the_architecture_and_what_its_indices_mean(stub):
    operations = {"conv": [categorical("size", "3", "5"), integer("stride", 1, 2)], "identity": []}
    meanings = [("conv", {"size": size, "stride": stride}) for size in "35" for stride in (1, 2)]
    meanings.append(("identity", {}))

    for point in ask(stub, nas_experiment("enas", 3, operations), count=10):
        architecture = json.loads(point["architecture"])
        assert [len(row) for row in architecture] == [1, 2, 3]
        assert {bit for row in architecture for bit in row[1:]} <= {0, 1}
        assert '"' not in point["nn_config"]
        assert json.loads(point["nn_config"].replace("'", '"')) == {
            "num_layers": 3,
            "input_sizes": [8, 8, 1],
            "output_sizes": [10],
            "embedding": {
                str(index): {
                    "opt_id": index,
                    "opt_type": meanings[index][0],
                    "opt_params": meanings[index][1],
                }
                for index, *_ in architecture
            },
        }


@pytest.mark.parametrize("sign", [1, -1], ids=["maximize", "minimize"])
def test_it_finds_a_planted_architecture_that_chance_would_miss(stub, sign):
    # 100 draws by chance find one architecture of 1,728 in one run of 17.
    found = 0
    for seed in range(3):
        searched = enas(settings=QUICK | {"random_state": seed}, maximize=sign > 0)
        runs = Caller(stub, searched, katib=True).play(
            lambda run: sign * likeness(run.point), 100, parallel=5
        )
        assert mean(likeness(run.point) for run in runs[50:]) > 2.8
        found += any(likeness(run.point) == 6 for run in runs)
    assert found >= 2


def test_it_learns_with_the_default_settings_from_trials_that_it_never_suggested(stub):
    points = ask(stub, enas(name="elsewhere"), count=80)
    trials = [trial(number, point, likeness(point)) for number, point in enumerate(points)]
    suggested = ask(stub, enas(settings={}, maximize=True), trials, 60)
    assert mean(map(likeness, suggested)) > mean(map(likeness, points)) + 0.4


def test_the_state_alone_restores_what_was_learned_and_does_not_grow(stub):
    caller = Caller(stub, enas(maximize=True), katib=True)
    caller.play(lambda run: likeness(run.point), 200, parallel=10)
    sizes = [len(state_of(reply)["controller_state"]) for _, reply in caller.exchanges[1:]]
    assert max(sizes) < 1.2 * sizes[0] < 20_000

    restored = ask(stub, enas(settings=QUICK | state_of(caller.reply)), count=40)
    assert mean(map(likeness, restored)) > 3.5


def test_a_state_from_another_search_or_a_damaged_one_is_learned_anew(stub):
    caller = Caller(stub, enas(name="other"), katib=True)
    caller.play(lambda run: likeness(run.point), 10, parallel=5)
    trials = caller.exchanges[-1][0].trials
    state = state_of(caller.reply)["controller_state"]
    for name, text in ("study", state), ("other", state[:-20]), ("other", "é"):
        damaged = enas(name=name, settings=QUICK | {"controller_state": text})
        assert ask(stub, damaged, trials, 5) == ask(stub, enas(name=name), trials, 5)


def test_the_skip_target_steers_the_share_of_connections(stub):
    def share(target):
        settings = QUICK | {"controller_skip_target": target, "controller_skip_weight": 5}
        runs = Caller(stub, enas(5, settings=settings), katib=True).play(lambda run: run.name[6:], 40, 10)
        return mean(
            bit for run in runs[20:] for row in json.loads(run.point["architecture"]) for bit in row[1:]
        )

    assert share(0.1) < 0.3 < 0.7 < share(0.9)


@pytest.mark.parametrize("katib", [True, False])
def test_no_architecture_is_repeated_until_all_have_been_tried(stub, katib):
    rng = Random(0)
    greedy = QUICK | {"controller_learning_rate": 0.1, "controller_tanh_const": "None"}
    caller = Caller(stub, enas(2, 4, greedy), katib=katib)
    runs = caller.play(lambda _: rng.choice(["FAILED", "KILLED", "nan", 1, 2, 3]), 36, parallel=5, rng=rng)

    assert len({run.point["architecture"] for run in runs[:32]}) == 32
    assert len(runs) == (36 if katib else 32)
    assert caller.reply.shortfall.exhausted != katib


def test_allow_duplicates_lets_a_search_go_on(stub):
    caller = Caller(stub, enas(1, 2, QUICK | {"allow_duplicates": "true"}), katib=False)
    assert len(caller.play(lambda run: run.name[6:], 8, parallel=4)) == 8
