"""What every algorithm must do, for those that are not samplers: hyperband, pbt, enas and darts."""

import itertools
import os
import subprocess
import sys
import zlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import grpc
import pytest

from tests.support.callers import Caller, Saving, nas_experiment
from tests.support.suggestions import (
    ask,
    categorical,
    discrete,
    double,
    experiment,
    integer,
    suggestion_server,
    trial,
)
from tunery_proto import api_pb2 as api

SETTINGS = {
    "hyperband": {"resource_name": "epochs", "r_l": 9},
    "pbt": {"suggestion_trial_dir": "/checkpoint", "n_population": 5, "truncation_threshold": 0.4},
    "enas": {"controller_hidden_size": 8, "controller_train_steps": 2, "controller_learning_rate": 0.01},
    "darts": {},
}
every_algorithm = pytest.mark.parametrize("algorithm", SETTINGS)
with_parameters = pytest.mark.parametrize("algorithm", ["hyperband", "pbt"])
for_both_controllers = pytest.mark.parametrize("katib", [True, False], ids=["katib", "tunery"])


@pytest.fixture(scope="module")
def with_volume(tmp_path_factory):
    return os.environ | {"TUNERY_CHECKPOINT_VOLUME": str(tmp_path_factory.mktemp("volume"))}


@pytest.fixture(scope="module")
def stub(with_volume):
    with suggestion_server(env=with_volume) as stub:
        yield Saving(stub, Path(with_volume["TUNERY_CHECKPOINT_VOLUME"]))


def search(algorithm, parameters=None, settings=None, **options):
    settings = SETTINGS[algorithm] | (settings or {})
    if algorithm in ("enas", "darts"):
        return nas_experiment(algorithm, 3, {"conv": [integer("filter_size", 1, 7, 2)]}, settings, **options)
    parameters = parameters or [double("x", 0, 1), categorical("kind", "a", "b")]
    return experiment(algorithm, [*parameters, integer("epochs", 1, 9)], settings, **options)


def arbitrary(run):
    return zlib.crc32(repr(run.point).encode()) % 1000


@with_parameters
def test_values_stay_inside_the_space_and_are_spelt_as_written(stub, algorithm):
    parameters = [
        integer("int", 1, 10, 3),
        double("stepped", "0.1", "0.7", "0.1"),
        double("unit", 0, 1),
        double("negative", -5, -1),
        double("constant", "2.5", "2.5"),
        discrete("discrete", "1e-3", "0.10", "7"),
        categorical("category", "a b", "é", "1.0"),
    ]
    caller = Caller(
        stub, search(algorithm, parameters, {"n_population": 40} if algorithm == "pbt" else {}), katib=True
    )
    runs = caller.play(arbitrary, 200, parallel=20)

    def values(name):
        return {run.point[name] for run in runs}

    assert values("int") == {"1", "4", "7", "10"}
    assert values("stepped") == {f"0.{digit}" for digit in range(1, 8)}
    assert all(0 <= float(value) <= 1 for value in values("unit"))
    assert all(-5 <= float(value) <= -1 for value in values("negative"))
    assert values("constant") == {"2.5"}
    assert values("discrete") == {"1e-3", "0.10", "7"}
    assert values("category") == {"a b", "é", "1.0"}


@with_parameters
def test_new_points_follow_their_distributions(stub, algorithm):
    kinds = {"UNIFORM": 500, "LOG_UNIFORM": 31.6, "NORMAL": 500, "LOG_NORMAL": 31.6}
    parameters = [double(kind, 1, 1000, distribution=kind) for kind in kinds]
    parameters += [double(f"{kind}-stepped", 1, 1000, "0.5", kind) for kind in kinds]
    points = ask(stub, search(algorithm, [*parameters, integer("ends", 1, 3)]), count=900)

    for (kind, median), suffix in itertools.product(kinds.items(), ["", "-stepped"]):
        values = sorted(float(point[kind + suffix]) for point in points)
        assert 1 <= values[0] <= values[-1] <= 1000
        assert values[450] == pytest.approx(median, rel=0.35)
    assert sum(333 < float(point["NORMAL"]) < 667 for point in points) > 550
    assert min(Counter(point["ends"] for point in points).values()) > 250


@pytest.mark.parametrize(("algorithm", "katib"), [("hyperband", True), ("pbt", True), ("pbt", False)])
def test_a_space_of_one_point_is_served_in_full(stub, algorithm, katib):
    runs = Caller(stub, search(algorithm, [integer("x", 3, 3)]), katib=katib).play(arbitrary, 15, parallel=3)
    assert [run.point["x"] for run in runs] == ["3"] * 15


def test_a_new_process_gives_the_same_replies_to_shuffled_requests_made_all_at_once(stub, with_volume):
    exchanges = []
    for algorithm, katib in itertools.product(SETTINGS, [True, False]):
        caller = Caller(stub, search(algorithm, settings={"random_state": 7}), katib=katib)
        caller.play(arbitrary, 20, parallel=3, rng=Random(0))
        # To PBT under Katib, a first request that finds saved checkpoints is another experiment's.
        exchanges += caller.exchanges[algorithm == "pbt" and katib :]
    rng = Random(1)
    rng.shuffle(exchanges)
    for asked, _ in exchanges:
        asked.trials.sort(key=lambda _: rng.random())

    with suggestion_server(env=with_volume) as fresh, ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(fresh.GetSuggestions, [asked for asked, _ in exchanges]))

    assert replies == [reply for _, reply in exchanges]


@pytest.mark.parametrize("algorithm", ["hyperband", "pbt", "enas"])
def test_the_seed_changes_the_search(stub, algorithm):
    one, other = (ask(stub, search(algorithm, settings={"random_state": seed}), count=5) for seed in (1, 2))
    assert one != other


@every_algorithm
@pytest.mark.parametrize("maximize", [True, False])
def test_no_history_causes_an_error(stub, algorithm, maximize):
    searched = search(algorithm, maximize=maximize)
    valid = ask(stub, searched, count=6)
    junk = ["", "nan", "1e999", "-1", "[[9]]", "[[0], [0, 2], [0, 0, 0]]", "[1, 2]", "{", "[" * 5000]
    points = [*valid, {}, *(dict.fromkeys(valid[0], text) for text in junk)]
    points += [valid[0] | {"epochs": text} for text in ("0", "-3", "1e300", "2.5", "many")]
    scores = itertools.cycle([1, "nan", "inf", "-inf", "", "unavailable", None, "1e308", "-1e308", "text", 0])
    conditions = api.TrialStatus.TrialConditionType.keys()
    trials = [
        trial(number, point, next(scores), condition)
        for number, (point, condition) in enumerate(itertools.product(points, conditions))
    ]
    for each, text in zip(trials, itertools.cycle(junk), strict=False):
        each.spec.labels.update(
            {"tunery/pbt-index": text, "pbt.suggestion.katib.kubeflow.org/generation": text}
        )

    for first in (0, len(trials), 2 * len(trials)):
        points = ask(stub, searched, trials, 7, first=first)
        assert [point.keys() for point in points] == [valid[0].keys()] * 7


@with_parameters
@pytest.mark.parametrize("maximize", [True, False])
def test_the_best_valid_point_from_elsewhere_is_used_and_no_other_value_counts(stub, algorithm, maximize):
    sign = 1 if maximize else -1
    scores = ["nan", "inf", "-inf", sign * 2, sign * 1]
    trials = [trial(n, {"x": n / 10, "kind": "a", "epochs": 1}, score) for n, score in enumerate(scores)]
    trials.append(trial(5, {"x": 7, "kind": "a", "epochs": 1}, sign * 9))
    trials.append(trial(6, {"x": 0.9, "kind": "a", "epochs": 1}, sign * 9, "FAILED"))
    unchanged = {"resample_probability": 0} if algorithm == "pbt" else {}
    [point] = ask(stub, search(algorithm, settings=unchanged, maximize=maximize), trials, first=5)
    assert point["x"] == "0.3"


@pytest.mark.parametrize(
    ("algorithm", "name", "value", "words"),
    [
        ("hyperband", "resource_name", "epoch", "must name a parameter, got 'epoch' (did you mean epochs?)"),
        ("hyperband", "r_l", "0.5", "r_l must be 1 or more, got 0.5; for a fraction, make epochs a double"),
        ("hyperband", "r_l", "inf", "r_l must be a finite number"),
        ("hyperband", "eta", "1", "eta must be greater than 1"),
        ("hyperband", "eta", "1.0001", "more than 64 rungs"),
        ("hyperband", "etta", "2", "did you mean eta?"),
        ("pbt", "n_population", "4", "n_population must be greater than or equal to 5"),
        ("pbt", "truncation_threshold", "1.5", "truncation_threshold must be less than or equal to 1"),
        ("pbt", "resample_probability", "often", "resample_probability needs a number, got 'often'"),
        ("pbt", "suggestion_trial_dir", "checkpoints", "needs an absolute path"),
        ("pbt", "inherited_parameters", "x, kinds", "got 'kinds' (did you mean kind?)"),
        ("enas", "controller_hidden_size", "5000", "must be below 200"),
        ("enas", "controller_temperature", "-1", "controller_temperature must be greater"),
        ("enas", "controller_learning_rate", "None", "controller_learning_rate needs a number"),
        ("enas", "controller_train_step", "5", "did you mean controller_train_steps?"),
        ("darts", "num_epochs", "0", "num_epochs must be greater than or equal to 1"),
        ("darts", "w_lr", "fast", "w_lr needs a number"),
    ],
)
def test_a_bad_setting_is_refused_by_both_calls_with_its_field(stub, algorithm, name, value, words):
    searched = search(algorithm, settings={name: value})
    calls = (
        lambda: stub.ValidateAlgorithmSettings(api.ValidateAlgorithmSettingsRequest(experiment=searched)),
        lambda: ask(stub, searched),
    )
    for call in calls:
        with pytest.raises(grpc.RpcError) as refused:
            call()
        assert refused.value.code() == grpc.StatusCode.INVALID_ARGUMENT
        assert refused.value.details().startswith("spec.algorithm.algorithmSettings[")
        assert words in refused.value.details()


@pytest.mark.parametrize(
    ("algorithm", "settings"),
    [
        ("hyperband", {"r_l": 1}),
        ("hyperband", {"r_l": "1e15", "eta": 2}),
        ("hyperband", {"r_l": "7.5", "eta": "1.1"}),
        ("hyperband", {"eta": "1e300", "unseen_promotions": "3: :x 1:2:3"}),
        ("pbt", {"truncation_threshold": 0, "resample_probability": 1}),
        ("pbt", {"truncation_threshold": 1, "n_population": 10**12}),
        ("pbt", {"truncation_threshold": 1}),
        ("enas", {f"controller_{name}": "None" for name in ("temperature", "entropy_weight", "skip_weight")}),
        (
            "enas",
            {"controller_tanh_const": "None", "controller_temperature": 1e-3, "controller_learning_rate": 1},
        ),
        ("enas", {"controller_hidden_size": 1, "controller_skip_target": 0, "controller_baseline_decay": 0}),
        ("enas", {"controller_state": "not.a.state", "random_state": -5}),
        ("darts", {"w_grad_clip": "None", "num_workers": 0}),
    ],
)
def test_whatever_validation_accepts_is_served(stub, algorithm, settings):
    searched = search(algorithm, settings=settings)
    stub.ValidateAlgorithmSettings(api.ValidateAlgorithmSettingsRequest(experiment=searched))
    assert len(Caller(stub, searched, katib=True).play(arbitrary, 18, parallel=3)) == 18


def test_validation_loads_no_numpy():
    script = """
import sys
from tunery_algorithms.search import check_search
from tunery_algorithms.definition import *
from tunery_algorithms.stopping.registry import check_stopping
nas = NasDefinition(2, operations=(OperationDefinition("conv"),))
for name in "enas", "darts", "pbt", "hyperband":
    check_search(SearchDefinition("a", AlgorithmDefinition(name), "minimize", "loss", nas=nas))
assert not check_stopping(AlgorithmDefinition("asha"))
assert "numpy" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
