"""The commands that look at an experiment."""

import csv
import io
import json
import os
import pty
import re
import sqlite3
import subprocess
from contextlib import closing, suppress

import pytest

import tunery
from tests.support.processes import TUNERY
from tests.support.projects import Project, X, manifest, until_exists
from tunery.timestamps import parse_time

FORMULA = {"name": "cell", "parameterType": "categorical", "feasibleSpace": {"list": ["=1+1"]}}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("finished"))
    project.write('echo hello; echo loss=9; echo "loss=-$1"', parameters=[X, FORMULA])
    project.output = project.tunery("run", project.file)
    project.best = project.json("show", "demo")["status"]["currentOptimalTrial"]
    return project


def test_run_gives_plain_lines_in_a_pipe_and_ends_with_the_best_parameters(finished):
    progress, result = finished.output.stderr, finished.output.stdout
    x = finished.best["parameterAssignments"][0]["value"]

    assert re.findall(r"^\[(\d)/3\]  demo-\w{8}  Succeeded  loss=-0", progress, re.M) == ["1", "2", "3"]
    assert "\x1b" not in progress + result
    assert result.split()[-6:] == ["Best", "parameters:", "x", x, "cell", "=1+1"]


def test_list_and_show_tell_the_state_and_the_best_trial(finished):
    header, row = finished.tunery("list").stdout.splitlines()

    assert header.split()[:4] == ["NAME", "STATE", "ALGORITHM", "TRIALS"]
    assert row.split()[:4] == ["demo", "Succeeded", "random", "3/3"]
    assert [each["metadata"]["name"] for each in finished.json("list")] == ["demo"]
    assert f"Best trial: {finished.best['bestTrialName']}" in finished.tunery("show", "demo").stdout


def test_trials_marks_the_best_and_exports_csv_with_no_formula(finished):
    [marked] = [
        line for line in finished.tunery("trials", "demo").stdout.splitlines() if line.endswith("best")
    ]
    rows = list(csv.DictReader(io.StringIO(finished.tunery("trials", "demo", "--csv").stdout)))

    assert marked.startswith(finished.best["bestTrialName"])
    assert [row["cell"] for row in rows] == ["'=1+1"] * 3
    assert [float(row["loss"]) for row in rows] == [-float(row["x"]) for row in rows]


def test_logs_and_metrics_give_what_the_trial_wrote(finished):
    name, x = finished.best["bestTrialName"], finished.best["parameterAssignments"][0]["value"]
    points = finished.json("metrics", name)

    assert finished.tunery("logs", name).stdout == f"hello\nloss=9\nloss=-{x}\n"
    assert [(each["name"], each["value"]) for each in points] == [("loss", "9"), ("loss", f"-{x}")]
    assert parse_time(points[0]["time"]) <= parse_time(points[1]["time"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["show", "dmeo"], "did you mean demo?"),
        (["delete", "../experiments/demo"], "there is no experiment"),
        (["logs", "demo"], "`tunery trials demo` lists them"),
        (["run", "absent.yaml"], "absent.yaml"),
        (["list", "--namespace", "x"], "add --kube"),
        (["run", "experiment.yaml", "--db", "oracle://x"], "must begin with"),
        (["run", "experiment.yaml", "--db", "sqlite:///elsewhere.db"], "are in sqlite://"),
        (["run", "experiment.yaml", "--home", "experiment.yaml"], "choose another folder with --home"),
    ],
)
def test_a_wrong_name_or_option_is_explained(finished, arguments, message):
    assert message in finished.tunery(*arguments, status=2).stderr


def test_the_version_is_printed(project):
    assert project.tunery("--version").stdout == f"tunery {tunery.__version__}\n"


def test_reading_commands_create_nothing(project):
    assert project.json("list") == []
    assert not project.home.exists()


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ({"command": ["no-such-program", "${trialParameters.x}"]}, "'no-such-program' was not found on PATH"),
        ({"command": ["./experiment.yaml", "${trialParameters.x}"]}, "is not executable"),
        ({"command": ["echo", "${trialParameters.y}"]}, "trialParameters.y"),
        ({"env": [{"name": "KEY", "valueFrom": {"secretKeyRef": {"name": "a", "key": "b"}}}]}, "set KEY in"),
    ],
)
def test_a_trial_that_cannot_start_is_refused_before_anything_is_stored(project, template, message):
    project.write(template=template)

    assert message in project.tunery("run", project.file, status=2).stderr
    assert not project.home.exists()


def test_one_of_several_experiments_is_chosen_by_name(project):
    project.file.write_text("\n---\n".join(json.dumps(manifest(name=name)) for name in ("one", "two")))

    assert "--name" in project.tunery("run", project.file, status=2).stderr
    assert project.run("--name", "two")["metadata"]["name"] == "two"


def test_state_from_a_newer_version_is_refused(project):
    project.write(maxTrialCount=1).run()
    with closing(sqlite3.connect(project.home / "experiments" / "demo" / "state.db")) as db:
        db.execute("PRAGMA user_version = 999")

    assert "newer Tunery" in project.tunery("run", project.file, status=2).stderr


def test_logs_can_be_followed_to_the_trials_end(project):
    project.write(
        f"echo before; echo $KATIB_TRIAL_NAME >> names; {until_exists('go')}; echo loss=1", maxTrialCount=1
    )
    with project.running():
        command = [*TUNERY, "logs", "--follow", *project.wait_for_lines("names", 1)]
        with subprocess.Popen(command, cwd=project.folder, env=project.env, stdout=subprocess.PIPE) as logs:
            first = logs.stdout.readline()
            project.touch("go")
            assert first + logs.stdout.read() == b"before\nloss=1\n"


def test_a_terminal_gets_a_live_line_with_the_time_left(project):
    project.write(f"mkdir first || {until_exists('go')}; echo loss=0.25", parallelTrialCount=1)
    screen, terminal = pty.openpty()
    env = project.env | {"TERM": "xterm", "COLUMNS": "120"}
    shown = b""
    with subprocess.Popen(
        [*TUNERY, "run", project.file], cwd=project.folder, env=env, stderr=terminal
    ) as run:
        os.close(terminal)
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
                if re.search(rb"1/3 done, 1 running, best loss=0.25, about \w+ left", shown):
                    project.touch("go")
    os.close(screen)

    assert run.returncode == 0
    assert (project.folder / "go").exists()


def test_init_writes_a_manifest_that_runs_and_never_overwrites_one(project):
    project.tunery("init")
    assert "warning" not in project.tunery("validate", "experiment.yaml").stderr
    edited = project.file.read_text().replace("maxTrialCount: 20", "maxTrialCount: 1")
    project.file.write_text(edited)

    assert project.run()["status"]["trialsSucceeded"] == 1
    assert "File exists" in project.tunery("init", status=2).stderr
    assert project.file.read_text() == edited
