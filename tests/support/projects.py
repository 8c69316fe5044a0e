"""A user's folder with a manifest in it, and the commands that they run there."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from tests.support.processes import TUNERY, tunery
from tests.support.waiting import wait_until
from tunery.backends.local.store.locks import is_locked

X = {"name": "x", "parameterType": "double", "feasibleSpace": {"min": "0", "max": "1"}}


def manifest(script='echo "loss=$1"', *, name="demo", template=None, **spec):
    """An experiment whose trial is a shell script, which gets the parameter x as $1."""
    command = ["sh", "-c", f": $1; {script}", "sh", "${trialParameters.x}"]
    defaults = {
        "objective": {"type": "minimize", "objectiveMetricName": "loss"},
        "algorithm": {"algorithmName": "random"},
        "maxTrialCount": 3,
        "parameters": [X],
        "trialTemplate": {"command": command} | (template or {}),
    }
    stated = {key: value for key, value in (defaults | spec).items() if value is not None}
    return {
        "apiVersion": "kubeflow.org/v1beta1",
        "kind": "Experiment",
        "metadata": {"name": name},
        "spec": stated,
    }


def is_alive(pid):
    """A zombie is not: in a container, nobody may be there to reap it."""
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def children(pid):
    """The command line of each child of the process, by its id."""
    found = {}
    for child in psutil.Process(pid).children():
        with suppress(psutil.NoSuchProcess):
            found[child.pid] = " ".join(child.cmdline())
    return found


def last_condition(document):
    return document["status"]["conditions"][-1]


def state(document):
    return last_condition(document)["type"]


def waiting(document):
    conditions = document["status"]["conditions"]
    return next((each["message"] for each in conditions if each["type"] == "Waiting"), "")


class Project:
    def __init__(self, folder: Path):
        self.folder = folder
        self.home = folder / ".tunery"
        self.file = folder / "experiment.yaml"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("TUNERY_")}

    def write(self, *arguments, **options):
        self.file.write_text(json.dumps(manifest(*arguments, **options), indent=1))
        return self

    def tunery(self, *arguments, status=0):
        done = tunery(*arguments, cwd=self.folder, env=self.env)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def json(self, *arguments, status=0):
        return json.loads(self.tunery(*arguments, "--json", status=status).stdout)

    def run(self, *arguments, status=0):
        return self.json("run", self.file, *arguments, status=status)

    def trials(self, name="demo"):
        return self.json("trials", name)

    def values(self, trial, *arguments):
        return [point["value"] for point in self.json("metrics", trial["metadata"]["name"], *arguments)]

    @contextmanager
    def running(self, *arguments):
        """`tunery run` in the background, with its standard error in the file `progress`."""
        command = [*TUNERY, "run", str(self.file), "--json", *arguments]
        with (
            (self.folder / "progress").open("a") as progress,
            subprocess.Popen(
                command, cwd=self.folder, env=self.env, stdout=subprocess.PIPE, stderr=progress, text=True
            ) as process,
        ):
            try:
                yield process
            finally:
                process.kill()

    def lines(self, name):
        path = self.folder / name
        return path.read_text().splitlines() if path.exists() else []

    def wait_for_lines(self, name, count):
        wait_until(lambda: len(self.lines(name)) >= count, f"{count} lines in {name}")
        return self.lines(name)

    def touch(self, name):
        (self.folder / name).touch()

    def live_attempts(self):
        return [record for record in self.home.glob("experiments/*/attempts/*") if is_locked(record)]

    def kill_trials(self):
        """Trials outlive their controller, so a failed test would leave them behind."""
        for record in self.live_attempts():
            words = record.read_text().split()
            # The supervisor first, so that it records nothing, as in a reboot.
            for word in filter(words.__contains__, ("pid", "group")):
                with suppress(ProcessLookupError):
                    os.killpg(int(words[words.index(word) + 1]), signal.SIGKILL)


def until_exists(name):
    """Shell code that waits for a file beside the manifest."""
    return f"until [ -e {name} ]; do sleep 0.05; done"


@pytest.fixture
def project(tmp_path):
    made = Project(tmp_path)
    yield made
    made.kill_trials()
