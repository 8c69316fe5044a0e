import json

import pytest

from tests.support.processes import tunery

SAMPLERS = ["random", "grid", "sobol", "tpe", "multivariate-tpe", "bayesianoptimization", "cmaes"]


@pytest.fixture(scope="module")
def listed():
    return {each["name"]: each for each in json.loads(tunery("algorithms", "--json").stdout)}


def test_every_algorithm_of_katib_is_listed_with_its_kind(listed):
    searches = dict.fromkeys([*SAMPLERS, "hyperband", "pbt", "enas", "darts"], "search")
    stoppers = dict.fromkeys(["auto", "medianstop", "asha"], "early-stopping")
    assert {name: each["kind"] for name, each in listed.items()} == searches | stoppers


def test_everything_listed_is_described(listed):
    for each in listed.values():
        assert each["summary"]
        assert all(setting["description"] and setting["takes"] for setting in each["settings"])


def test_one_algorithm_is_shown_with_limits_and_defaults():
    text = tunery("algorithms", "tpe").stdout
    assert "gamma: number > 0 and < 1; default 0.25" in text
    assert "engine: parzen, optuna, hyperopt" in text
    assert "cmaes" not in text


def test_an_unknown_name_gets_a_hint():
    done = tunery("algorithms", "cma-es")
    assert (done.returncode, done.stdout) == (2, "")
    assert "did you mean cmaes?" in done.stderr
