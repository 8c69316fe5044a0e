"""Objectives, constraints, conditions, initial points, warm starts and importance, from Python."""

import json
import math
import re
import subprocess
import sys

import pytest

import tunery
from tests.support.outside import ROOT
from tests.support.projects import manifest

X = {"x": tunery.uniform(0, 1)}


def loop(optimizer, function, count):
    for _ in range(count):
        trial = optimizer.ask()
        optimizer.tell(trial, function(**trial.params))
    return optimizer.result


def test_the_front_holds_the_feasible_trials_that_none_beats():
    optimizer = tunery.Optimizer(
        {"n": range(6), "waste": [0, 1]},
        maximize="gain",
        minimize="cost",
        constraints={"cost": (None, 3)},
        algorithm="grid",
    )
    result = loop(optimizer, lambda n, waste: {"gain": n, "cost": n + waste}, 12)
    assert [each.params for each in result.pareto_front] == [{"n": n, "waste": 0} for n in (3, 2, 1, 0)]
    assert result.best == result.pareto_front[0]
    assert list(result.importance("gain")) == ["n", "waste"]


def test_a_result_without_a_constrained_metric_is_refused_and_may_be_told_again():
    optimizer = tunery.Optimizer(X, minimize="loss", constraints={"ms": (None, 3)}, algorithm="random")
    trial = optimizer.ask()
    with pytest.raises(tunery.TuneryError, match="the result has no ms, only loss"):
        optimizer.tell(trial, 0.5)
    optimizer.tell(trial, {"loss": 0.5, "ms": 3})
    assert optimizer.best.name == trial.name


def test_conditions_and_initial_points_take_pythons_own_values():
    optimizer = tunery.Optimizer(
        {"f": [math.sin, None, True], "scale": range(1, 3), "deep": [False, True]},
        minimize="loss",
        conditions={"scale": {"f": [math.sin]}, "deep": {"scale": (2, None)}},
        initial_points=[{"f": None}, {"deep": True}],
        algorithm="random",
    )
    asked = [each.params for each in iter(optimizer.ask, None)]
    assert asked[:2] == [{"f": None}, {"f": math.sin, "scale": 2, "deep": True}]
    assert len(asked) == 5


@pytest.mark.parametrize("form", ["result", "pairs", "file"])
def test_a_warm_start_makes_the_first_suggestion_a_good_one(form, tmp_path):
    earlier = loop(
        tunery.Optimizer(X, minimize="loss", algorithm="sobol", seed=0), lambda x: (x - 0.8) ** 2, 16
    )
    earlier.to_dataframe().to_csv(tmp_path / "old.csv")
    pairs = [(each.params, each.metrics) for each in earlier.trials]
    source = {"result": earlier, "pairs": pairs, "file": tmp_path / "old.csv"}[form]
    optimizer = tunery.Optimizer(X, minimize="loss", warm_start=source, seed=0)
    assert optimizer.ask().params["x"] == pytest.approx(0.8, abs=0.1)
    assert len(optimizer.result.trials) == 1


def test_results_that_are_left_out_draw_a_warning():
    with pytest.warns(UserWarning, match="1 with x outside the search space"):
        tunery.Optimizer(X, minimize="loss", warm_start=[({"x": x}, {"loss": 1}) for x in (0.5, 2)])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"constraints": {"ms": 20}}, r"constraints: expected something like .*\(None, 20\)"),
        ({"conditions": {"x": "sgd"}}, "conditions: expected something like"),
        ({"initial_points": {"x": 0.5}}, "initial_points: expected something like"),
        ({"initial_points": [{"x": 2}]}, "x cannot be '2'"),
        ({"warm_start": 3}, "warm_start: expected something like"),
        ({"warm_start": "old"}, r"pass tunery.Client\(\).result\('old'\)"),
        ({"maximize": "gain", "algorithm": "cmaes"}, "cmaes cannot honour this"),
    ],
)
def test_a_mistake_is_told_in_pythons_terms(options, message):
    with pytest.raises(tunery.TuneryError, match=message):
        tunery.Optimizer(X, minimize="loss", **options)


def test_tune_asks_for_a_default_of_a_conditional_parameter():
    with pytest.raises(tunery.TuneryError, match="give it a default, as in x=None"):
        tunery.tune(
            lambda x, on: 0, X | {"on": [False, True]}, minimize="loss", conditions={"x": {"on": True}}
        )


def test_tune_passes_only_active_parameters_and_offers_a_revision_for_a_changed_space(project):
    def train(on, x=None):
        return {"loss": 1, "given": int(x is not None)}

    options = {"minimize": "loss", "algorithm": "random", "name": "demo", "home": project.home, "quiet": True}
    options |= {"conditions": {"x": {"on": True}}, "initial_points": [{"on": False}], "max_trials": 2}
    result = tunery.tune(train, X | {"on": [False, True]}, **options)
    assert [each.metrics["given"] for each in result.trials] == [0, 1]
    with pytest.raises(tunery.TuneryError, match=r"(?s)x: was 0 to 1, now 0 to 2.*add revise=True"):
        tunery.tune(train, {"x": tunery.uniform(0, 2), "on": [False, True]}, **options)


def test_the_client_says_what_a_warm_start_leaves_out(project, monkeypatch, capsys):
    monkeypatch.chdir(project.folder)
    (project.folder / "old.csv").write_text("x,loss\n0.5,1\n7,1\n")
    document = manifest(algorithm={"algorithmName": "tpe"}, warmStart={"csv": "old.csv"}, maxTrialCount=1)
    project.file.write_text(json.dumps(document))
    assert tunery.Client().run(project.file).state == "Succeeded"
    assert "leaves out 1 with x outside the search space" in capsys.readouterr().err


def test_the_manuals_example_runs(tmp_path):
    [code] = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/advanced-search.md").read_text())
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "{'optimizer': 'sgd', 'width': 16, 'momentum': 0.9}" in done.stdout
