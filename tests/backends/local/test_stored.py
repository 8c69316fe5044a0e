"""State folders that releases have written. Never change one: for a new format, add another."""

import asyncio
import json
import os
import shutil
from pathlib import Path

import pytest

from tests.backends.local.stored_state import reading
from tests.support.projects import state
from tunery.backends.local.store.locks import try_lock

RELEASES = sorted(Path(__file__).with_name("stored").iterdir())


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def written(request, project):
    """What the release read in it. The folder is now the project's."""
    shutil.copytree(request.param, project.folder, dirs_exist_ok=True)
    (project.folder / "home").rename(project.home)
    return json.loads((request.param / "reading.json").read_text())


def known_then(now, then):
    """A later version may have more fields."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: known_then(now[key], then[key]) for key in then if key in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(known_then, now, then))
    return now


def read(project):
    return asyncio.run(reading(project.home))


def test_it_reads_as_it_did(project, written):
    before = {path: path.read_bytes() for path in project.home.rglob("*.db*")}
    # The one difference is that a trial whose processes are gone is no longer shown as running.
    found = read(project)
    assert found["interrupted"]["experiment"]["status"]["trialsRunning"] == 0
    assert "Running" not in [state(each["trial"]) for each in found["interrupted"]["trials"]]
    with os.fdopen(try_lock(project.home / "locks/interrupted"), "w"):
        found["interrupted"] = read(project)["interrupted"]
    found["interrupted"]["experiment"]["status"].pop("services", None)
    assert known_then(found, written) == written
    assert {path: path.read_bytes() for path in project.home.rglob("*.db*")} == before

    outcomes = [state(each["trial"]) for each in written["finished"]["trials"]]
    assert outcomes == ["Succeeded", "Failed", "MetricsUnavailable", "EarlyStopped", "Succeeded"]
    extended = written["extended"]["experiment"]["status"]
    assert extended["paretoFront"]["size"] >= 2
    assert extended["trialsInfeasible"]


def test_its_best_trial_is_shown_without_a_step(project, written):
    best = written["finished"]["experiment"]["status"]["currentOptimalTrial"]
    shown = project.tunery("show", "finished").stdout

    assert f"Best trial: {best['bestTrialName']}" in shown
    assert best["observation"]["metrics"][0]["min"] in shown.partition("Best trial")[2]
    assert "best_step" not in shown
    assert project.tunery("best", "finished", "--args").stdout.startswith("sh -c ")


def test_an_interrupted_experiment_resumes_with_no_trial_or_point_lost_or_doubled(project, written):
    project.touch("back")
    status = project.json("run", "interrupted.json")["status"]

    before, trials = written["interrupted"]["trials"], read(project)["interrupted"]["trials"]
    assert [state(each["trial"]) for each in before] == ["Succeeded", "Running", "Running"]
    assert sorted(project.lines("starts")) == ["3", "4"]
    assert [[value for _, _, value in each["points"]] for each in trials] == [
        [f"{x}.3", f"{x}.1"] for x in (1, 2, 3, 4)
    ]
    assert status["trialsSucceeded"] == 4
    assert (
        status["currentOptimalTrial"] == written["interrupted"]["experiment"]["status"]["currentOptimalTrial"]
    )


@pytest.mark.parametrize("name", ["finished", "extended"])
def test_a_finished_experiment_goes_on_with_a_larger_budget(project, written, name):
    manifest = json.loads((project.folder / f"{name}.json").read_text())
    manifest["spec"]["maxTrialCount"] += 1
    project.file.write_text(json.dumps(manifest))
    project.run()

    before = [each["trial"] for each in written[name]["trials"]]
    *kept, new = project.trials(name)
    assert known_then(kept, before) == before
    assert state(new) in ("Succeeded", "EarlyStopped")
    assert new["spec"]["parameterAssignments"] not in [
        each["spec"]["parameterAssignments"] for each in before
    ]
