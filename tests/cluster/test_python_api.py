"""The Python API with `kube=True`."""

import pytest

import tunery
from tests.support.cluster import PYTHON_IMAGE
from tests.support.cluster_manifests import experiment
from tests.support.cluster_trials import waiting

pytestmark = pytest.mark.usefixtures("release")


def tune(function, namespace, **options):
    space = {"x": tunery.uniform(0, 1)}
    where = {"kube": True, "namespace": namespace.name, "image": PYTHON_IMAGE}
    return tunery.tune(function, space, minimize="loss", algorithm="random", quiet=True, **where, **options)


def descend(x):
    for step in (2, 1, 0):
        tunery.report(loss=x + step)


def diverge(x):
    raise ArithmeticError("the loss has diverged")


def test_a_function_runs_in_an_image_without_tunery_and_reports_its_curve(namespace):
    result = tune(descend, namespace, max_trials=2)
    assert [trial.state for trial in result.trials] == ["Succeeded"] * 2
    x = result.best.params["x"]
    assert result.best.metrics["loss"] == x == min(trial.params["x"] for trial in result.trials)
    points = tunery.Client(kube=True, namespace=namespace.name).metrics(result.best.name)
    assert [point["value"] for point in points] == [x + 2, x + 1, x]


def waits_for_its_stop(config):
    import time

    try:
        tunery.report(loss=config["net"]["depth"] + config["offset"])
        time.sleep(600 * (config["net"]["depth"] == 2))
        return {"folds": [1, 0.5]}
    finally:
        tunery.report(cleaned=1)


def test_a_function_gets_a_nested_config_and_cleans_up_when_it_is_stopped(namespace):
    where = {"kube": True, "namespace": namespace.name}
    space, seen = {"net": {"depth": [1, 2]}, "offset": 10}, []
    options = {"algorithm": "grid", "seed": 1, "max_trial_duration": 10, "callbacks": [seen.append]}

    result = tunery.tune(waits_for_its_stop, space, minimize="loss", image=PYTHON_IMAGE, **where, **options)

    first, stopped = sorted(seen, key=lambda trial: trial.params["net"]["depth"])
    assert first == result.best
    assert (first.metrics["loss"], first.metrics["folds"]) == (11, [1, 0.5])
    assert "cleaned" in [point["name"] for point in tunery.Client(**where).metrics(stopped.name)]


def boost(x):
    """The image has no framework, so this plays LightGBM. The worse trial ends only if it is asked to."""
    import sys
    import time
    from types import SimpleNamespace

    sys.modules["lightgbm.callback"] = SimpleNamespace(EarlyStopException=StopIteration)
    callback, results = tunery.callbacks.LightGBMCallback(), [("valid", "l2", tunery.params()["x"], False)]
    rounds = SimpleNamespace(params={}, begin_iteration=0, end_iteration=3 if x == 1 else 10**6)
    try:
        for iteration in range(rounds.end_iteration):
            callback(SimpleNamespace(iteration=iteration, evaluation_result_list=results, **vars(rounds)))
            time.sleep(0.2)
    except StopIteration:
        return {"saved": (tunery.checkpoint_dir() / "model").write_text("trees")}
    return None


def test_a_callback_in_an_image_without_tunery_stops_its_training_and_the_function_goes_on(namespace):
    settings = [{"name": "min_trials_required", "value": "1"}, {"name": "start_step", "value": "2"}]
    result = tunery.tune(
        boost,
        {"x": [1, 2]},
        minimize="valid's l2",
        algorithm="grid",
        max_trials=2,
        parallel=2,
        spec={"earlyStopping": {"algorithmName": "medianstop", "algorithmSettings": settings}},
        quiet=True,
        kube=True,
        namespace=namespace.name,
        image=PYTHON_IMAGE,
    )
    ended = {trial.params["x"]: (trial.state, trial.metrics.get("saved")) for trial in result.trials}
    assert ended == {1: ("Succeeded", None), 2: ("EarlyStopped", 5)}


def count(clip, layers):
    return min(clip, len(layers))


def test_the_choices_keep_their_types_in_the_trial_and_for_another_client(namespace):
    where = {"kube": True, "namespace": namespace.name}
    space = {"clip": [float("inf")], "layers": [(64, None)]}
    options = {"algorithm": "random", "max_trials": 1, "quiet": True, "image": PYTHON_IMAGE}
    name = tunery.tune(count, space, minimize="loss", **where, **options).name
    best = tunery.Client(**where).result(name).best
    assert (best.params, best.metrics) == ({"clip": float("inf"), "layers": (64, None)}, {"loss": 2})


def test_a_function_goes_on_with_a_new_choice(namespace):
    options = {
        "kube": True,
        "namespace": namespace.name,
        "image": PYTHON_IMAGE,
        "name": "count",
        "quiet": True,
    }
    for layers in ([(1, 2)], [(1, 2), (1,)]):
        space = {"clip": [9], "layers": layers}
        result = tunery.tune(count, space, minimize="loss", algorithm="grid", revise=True, **options)
    assert [(each.params["layers"], each.metrics["loss"]) for each in result.trials] == [
        ((1, 2), 2),
        ((1,), 1),
    ]


def test_a_functions_traceback_reaches_the_caller(namespace):
    with pytest.raises(tunery.TuningFailed, match=r"(?s)in diverge.*ArithmeticError: the loss has diverged"):
        tune(diverge, namespace, max_trials=1)


def test_an_experiment_is_paused_resumed_and_stopped(namespace):
    client = tunery.Client(kube=True, namespace=namespace.name)

    def status():
        return client.experiment("search")["status"]

    client.run(experiment(maxTrialCount=1000, parallelTrialCount=1), detach=True)
    namespace.wait(lambda: status()["trialsSucceeded"], "a first result")
    client.pause("search")
    namespace.wait(lambda: "under way" not in waiting(namespace, "search", "Paused"), "the last trial to end")
    at_rest = status()["trials"]
    client.resume("search")
    namespace.wait(lambda: status()["trialsSucceeded"] > at_rest, "a further result")
    client.stop("search")
    assert namespace.finished("search")["status"]["conditions"][-1]["reason"] == "ExperimentStopped"
    namespace.wait(lambda: not namespace.items("jobs,deployments"), "nothing to be left running")
