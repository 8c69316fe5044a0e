"""Writes a state folder for later versions to open, and notes what this version reads in it. Needs Linux.

Usage: python -m tests.backends.local.stored_state tests/backends/local/stored/VERSION
"""

import asyncio
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.mounts import in_own_mounts
from tests.support.projects import Project, X, until_exists
from tests.support.waiting import wait_until
from tunery.backends.local.client.reader import LocalReader
from tunery.backends.local.store.home import Home

# The state holds its manifest's path, so it is written in a tmpfs, under a name that any machine could have.
_NEUTRAL = Path("/srv")

_GRID = {
    "algorithm": {"algorithmName": "grid"},
    "parameters": [{"name": "x", "parameterType": "int", "feasibleSpace": {"min": "1", "max": "9"}}],
}
_OBJECTIVE = {"type": "minimize", "objectiveMetricName": "loss"}
_FINISHED = """
case $1 in
  2) echo loss=0.1; echo out of memory; exit 3;;
  3) echo no metrics;;
  4) echo loss=9 size=9; exec sleep 600;;
  5) if mkdir tried; then echo loss=0.2; exit 1; fi; echo loss=0.5 size=5;;
  *) echo loss=$1 size=1; echo loss=0.9;;
esac
"""
_INTERRUPTED = f"""
echo $1 >> starts; echo loss=$1.3
case $1 in
  2) {until_exists("away")};;
  3) {until_exists("back")};;
esac
echo loss=$1.1
"""


async def reading(home):
    """All that a user can ask of each experiment, but for what it waits for."""
    client, found = LocalReader(Home.at(home)), {}
    try:
        for experiment in await client.experiments():
            document, trials = experiment.to_dict(), []
            conditions = document["status"]["conditions"]
            conditions[:] = [each for each in conditions if each["type"] != "Waiting"]
            for trial in await client.trials(experiment.metadata.name):
                points = [list(point[:3]) async for point in client.points(trial.name)]
                log = b"".join([chunk async for chunk in client.log(trial.name, follow=False)]).decode()
                trials.append({"trial": trial.to_dict(), "points": points, "log": log})
            found[experiment.metadata.name] = {"experiment": document, "trials": trials}
    finally:
        await client.close()
    return found


def write_finished(project):
    settings = [{"name": name, "value": "1"} for name in ("min_trials_required", "start_step")]
    project.write(
        _FINISHED,
        name="finished",
        objective=_OBJECTIVE | {"additionalMetricNames": ["size"]},
        earlyStopping={"algorithmName": "medianstop", "algorithmSettings": settings},
        maxTrialCount=5,
        maxTrialRetries=1,
        parallelTrialCount=1,
        **_GRID,
    ).run()


def write_extended(project):
    kind = {"name": "kind", "parameterType": "categorical", "feasibleSpace": {"list": ["a", "b"]}}
    others = {
        "additionalObjectives": [{"type": "maximize", "metricName": "size"}],
        "constraints": [{"metricName": "size", "max": 6}],
    }
    project.write(
        'echo loss=$1 size=$1 >> "$TUNERY_METRICS_PATH"',
        name="extended",
        algorithm={"algorithmName": "tpe"},
        objective=_OBJECTIVE | others,
        parameters=[*_GRID["parameters"], kind, X | {"name": "rate"}],
        parameterConditions=[{"parameter": "rate", "when": "kind", "in": ["b"]}],
        initialPoints=[{"x": 2, "kind": "a"}, {"x": 4, "rate": 0.5}, {"x": 8}],
        warmStart={"experiment": "finished", "defaults": {"kind": "a"}},
        metricsCollectorSpec={"collector": {"kind": "File"}},
        maxTrialCount=4,
    ).run()


def write_interrupted(project):
    """The controller is killed after the first trial. The second then ends, and the third is lost."""
    project.write(_INTERRUPTED, name="interrupted", maxTrialCount=4, parallelTrialCount=2, **_GRID)
    with project.running():
        project.wait_for_lines("starts", 3)
        for trial in project.trials("interrupted"):
            wait_until(lambda trial=trial: project.values(trial), "a point to be stored")
    project.touch("away")
    wait_until(lambda: len(project.live_attempts()) == 1, "the second trial to end")
    project.kill_trials()
    wait_until(lambda: not project.live_attempts(), "the third trial to die")


def write(target):
    target.mkdir(parents=True)
    subprocess.run(["mount", "-t", "tmpfs", "tmpfs", _NEUTRAL], check=True)
    project = Project(_NEUTRAL)
    for name, step in {
        "finished": write_finished,
        "extended": write_extended,
        "interrupted": write_interrupted,
    }.items():
        step(project)
        shutil.copy(project.file, target / f"{name}.json")
    (target / "reading.json").write_text(json.dumps(asyncio.run(reading(project.home)), indent=1) + "\n")
    wait_until(lambda: not list(project.home.rglob("*.db-wal")), "the databases to be closed")
    for log in project.home.glob("experiments/*/*.log"):
        log.unlink()
    shutil.copytree(project.home, target / "home", ignore=shutil.ignore_patterns(".gitignore"))


if __name__ == "__main__":
    if not os.environ.get("TUNERY_HAS_OWN_MOUNTS"):
        command = in_own_mounts() or sys.exit("no tmpfs can be mounted here")
        os.execvpe(command[0], [*command, *sys.orig_argv], os.environ | {"TUNERY_HAS_OWN_MOUNTS": "1"})
    write(Path(sys.argv[1]))
