import os
import subprocess
import sys
import tempfile

import pytest

import tunery
from tunery.trial import context


@pytest.fixture(autouse=True)
def outside_a_trial(monkeypatch, tmp_path):
    for name in [each for each in os.environ if each.startswith("TUNERY_")]:
        monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    context.function_arguments.clear()


def test_outside_a_trial_there_are_no_parameters_and_the_folders_are_here(tmp_path):
    assert (tunery.params(), tunery.trial_dir()) == ({}, tmp_path)
    assert list(tmp_path.iterdir()) == []
    assert [tunery.checkpoint_dir()] == list(tmp_path.iterdir()) == [tmp_path / "checkpoint"]


def test_a_trial_gets_what_its_variables_say(monkeypatch, tmp_path):
    monkeypatch.setenv("TUNERY_PARAMS", '{"lr": 0.1, "act": "relu", "bias": "false"}')
    monkeypatch.setenv("TUNERY_TRIAL_DIR", str(tmp_path / "own"))
    assert tunery.params() == {"lr": 0.1, "act": "relu", "bias": False}
    assert (tunery.trial_dir(), tunery.checkpoint_dir()) == (tmp_path / "own", tmp_path / "own/checkpoint")

    monkeypatch.setenv("TUNERY_CHECKPOINT_DIR", str(tmp_path / "kept"))
    assert tunery.checkpoint_dir() == tmp_path / "kept"
    assert (tmp_path / "kept").is_dir()


def test_a_pod_without_a_volume_gets_a_temporary_folder(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    monkeypatch.setenv("TUNERY_COLLECTOR", "StdOut")
    monkeypatch.setenv("KATIB_TRIAL_NAME", "demo-1")

    assert tunery.trial_dir() == tmp_path / "temporary/demo-1"
    assert tunery.trial_dir().is_dir()


def test_they_and_the_package_of_callbacks_load_only_the_standard_library():
    code = """
import sys
before = set(sys.modules)
import tunery
tunery.params(), tunery.trial_dir(), tunery.checkpoint_dir(), tunery.callbacks
print(*{name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "tunery\n"
