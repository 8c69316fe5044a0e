"""What `tune` stored in earlier releases. Never change those files: for a new format, add others."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

STORED = Path(__file__).with_name("stored") / "0.1.0"
SAME_PYTHON = sys.version_info[:2] == (3, 11)


@pytest.fixture
def before(project):
    """The trials of a search that was interrupted in its third. Its folder is now the project's."""
    shutil.copytree(STORED / "local", project.folder, dirs_exist_ok=True)
    (project.folder / "home").rename(project.home)
    return json.loads((project.folder / "trials.json").read_text())


def search(project):
    command = [sys.executable, "search.py"]
    return subprocess.run(command, cwd=project.folder, env=project.env, capture_output=True, text=True)


def names(trials):
    return [each["metadata"]["name"] for each in trials]


@pytest.mark.skipif(not SAME_PYTHON, reason="the function was stored as bytecode of Python 3.11")
def test_the_script_resumes_with_no_trial_lost_or_doubled(project, before):
    done = search(project)

    assert done.returncode == 0, done.stderr
    rows = json.loads(done.stdout)
    assert [row[0] for row in rows[:3]] == names(before)
    assert [row[1:] for row in rows] == [
        ["Succeeded", rate, loss] for rate, loss in [(0.25, 1.5), (0.25, 1.0625), (0.25, 1.5), (0.5, 2.0)]
    ]
    assert project.lines("starts") == ["0.25 None", "0.5 double"]


def test_a_changed_function_is_refused_and_the_results_stay(project, before):
    script = project.folder / "search.py"
    script.write_text(script.read_text().replace("2 * x", "3 * x"))

    assert "Refused" in search(project).stderr
    assert names(project.trials("halfway")) == names(before)


def test_a_clusters_template_runs_without_tunery(project):
    template = json.loads((STORED / "cluster/submitted.json").read_text())["spec"]["trialTemplate"]
    given = {"TUNERY_COLLECTOR": "StdOut", "TUNERY_PARAMS": '{"depth": 4, "shape": "(2, 3)"}'}
    command = [sys.executable, "-S", *template["command"][1:]]
    done = subprocess.run(command, env=template["env"] | given, capture_output=True, text=True, check=True)

    assert done.stdout.splitlines() == [
        'tunery-report {"step": 1, "loss": 5.5}',
        'tunery-report {"loss": 4.5, "returned:loss": 4.5}',
    ]
