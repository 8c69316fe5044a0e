"""kubeflow-katib 0.19.0, unchanged, against the installed chart."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.support.cluster import image
from tests.support.outside import katib_python


@pytest.fixture(scope="module")
def seen(cluster, release):
    script = Path(__file__).with_name("katib_client_session.py")
    with (
        cluster.namespace() as namespace,
        release.namespace.port_forward("service/katib-db-manager", 6789) as address,
    ):
        command = [katib_python(), script, namespace.name, image("katib-client:test"), address]
        done = subprocess.run(command, capture_output=True, text=True)
        assert not done.returncode, f"{done.stderr[-3000:]}\n{namespace.describe()}\n{release.log()}"
    return json.loads(done.stdout)


def test_tune_runs_a_function_and_the_best_of_its_trials_is_optimal(seen):
    scores = {name: int(each["depth"]) + float(each["rate"]) for name, each in seen["trials"].items()}
    assert len(scores) == 2
    assert {name: float(score) for name, score in seen["details"].items()} == scores
    assert seen["best"]["assignments"] == seen["trials"][max(scores, key=scores.get)]
    assert seen["best"]["assignments"]["activation"] in ("relu", "tanh")


def test_an_experiment_made_of_the_clients_models_runs(seen):
    assert int(seen["from models"]["n"]) in range(1, 10)


def test_a_trials_points_and_log_can_be_read(seen):
    best = seen["best"]
    assert seen["points"] == [best["score"]]
    assert seen["log"][-2:] == [f"activation {best['assignments']['activation']}", f"score={best['score']}"]


def test_report_metrics_finds_the_db_manager_under_katibs_name(seen):
    depth = int(seen["pushed"]["depth"])
    assert seen["pushed"]["points"] == [str(depth), str(2 * depth)]


def test_the_suggestion_can_be_read(seen):
    assert seen["suggestion"] == ["random", 2, 2]


def test_an_edited_budget_continues_the_experiment(seen):
    assert seen["after the edit"] == 3


def test_a_deleted_experiment_takes_its_trials_and_points_along(seen):
    assert seen["after the deletion"] == {"trials": 0, "points": []}
