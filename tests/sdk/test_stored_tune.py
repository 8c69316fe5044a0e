"""A search that `tune` left half finished in release 0.1.0, under Python 3.11 and at another path."""

import json
import pickle
import pickletools
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support.projects import state
from tests.support.stored import FIRST_RELEASE
from tests.support.waiting import wait_until
from tunery.backends.local.store.locks import is_locked

SAME_PYTHON = sys.version_info[:2] == (3, 11)
same_python = pytest.mark.skipif(not SAME_PYTHON, reason="the function is stored as bytecode of Python 3.11")


@pytest.fixture
def before(project):
    """The trials, of which the third was interrupted. The search's folder is now the project's."""
    shutil.copytree(FIRST_RELEASE / "tune", project.folder, dirs_exist_ok=True)
    (project.folder / "home").rename(project.home)
    return json.loads((project.folder / "trials.json").read_text())


def search(project):
    command = [sys.executable, "search.py"]
    return subprocess.run(command, cwd=project.folder, env=project.env, capture_output=True, text=True)


def query(project, sql, *values):
    with closing(sqlite3.connect(project.home / "experiments/halfway/state.db")) as db, db:
        return db.execute(sql, values).fetchall()


def keep_working_directory(project):
    """As if the project had always been here. `tunery resume` runs trials where the script ran."""
    moved = "UPDATE experiment SET placement = json_set(placement, '$.workdir', ?)"
    query(project, moved, str(project.folder))


def function_file(project):
    [file] = project.home.glob("experiments/halfway/*.pickle")
    return file


def change_header(project, **fields):
    with function_file(project).open("rb") as file:
        header, rest = pickle.load(file), file.read()
    function_file(project).write_bytes(pickle.dumps(header | fields) + rest)
    return header


def names(trials):
    return [each["metadata"]["name"] for each in trials]


def assert_finished(project, before):
    trials = project.trials("halfway")
    assert names(trials[:3]) == names(before)
    assert [each["status"]["observation"]["metrics"][0]["min"] for each in trials] == [
        "1.5",
        "1.0625",
        "1.5",
        "2.0",
    ]
    assert project.lines("starts") == ["0.25 None", "0.5 double"]
    assert query(project, "PRAGMA user_version") == [(2,)]


def test_reading_changes_nothing(project, before):
    def files():
        return {path: path.read_bytes() for path in project.home.rglob("*") if path.is_file()}

    written = files()

    assert [each["metadata"]["name"] for each in project.json("list")] == ["halfway"]
    assert names(project.trials("halfway")) == names(before)
    assert files() == written


@same_python
def test_the_script_resumes_and_from_then_on_under_any_python(project, before):
    done = search(project)

    assert done.returncode == 0, done.stderr
    assert_finished(project, before)
    stored = query(project, "SELECT document FROM experiment UNION SELECT document FROM trials")
    assert not any(word in str(stored) for word in ("python", "tunery.", "/opt", str(project.folder)))

    assert change_header(project, python="3.10")["fingerprint"]
    assert search(project).stdout == done.stdout


@same_python
def test_the_command_resumes_it_with_no_script_and_the_script_still_knows_it(project, before):
    keep_working_directory(project)
    project.tunery("resume", "halfway")
    wait_until(lambda: state(project.json("show", "halfway")) == "Succeeded", "the search to end")

    assert_finished(project, before)
    wait_until(lambda: not is_locked(project.home / "locks/halfway"), "the controller to exit")
    assert [row[0] for row in json.loads(search(project).stdout)[:3]] == names(before)


def test_under_another_python_it_is_refused_with_the_way_out_and_the_results_stay(project, before):
    keep_working_directory(project)
    old = function_file(project)
    old.write_bytes(old.read_bytes().replace(b"python311.zip", b"python310.zip"))

    assert "Call tune once under Python 3.10" in search(project).stderr
    assert "stored by Python 3.10" in project.tunery("resume", "halfway", status=2).stderr
    assert "Call tune once under Python 3.10" in search(project).stderr
    assert [each["status"] for each in project.trials("halfway")] == [each["status"] for each in before]


def test_a_migrated_function_imports_none_of_our_inner_modules(project, before):
    """Its folder is not there, so the resume migrates it and goes no further."""
    query(
        project,
        "UPDATE experiment SET placement = json_set(placement, '$.workdir', ?)",
        str(project.folder / "gone"),
    )
    assert "Run the script" in project.tunery("resume", "halfway", status=2).stderr

    with function_file(project).open("rb") as file:
        opcodes = [(each.name, argument) for _ in range(3) for each, argument, _ in pickletools.genops(file)]
    ours = {argument for name, argument in opcodes if name == "GLOBAL" and argument.startswith("tunery")}
    assert ours == {f"tunery {name}" for name in ("TuneryError", "choice", "report", "uniform")}


@same_python
def test_a_changed_function_is_refused_and_the_results_stay(project, before):
    script = project.folder / "search.py"
    script.write_text(script.read_text().replace("2 * x", "3 * x"))

    assert "the function has changed" in search(project).stderr
    assert names(project.trials("halfway")) == names(before)
