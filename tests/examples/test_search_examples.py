"""The examples of the search extensions, each cut to as few trials as show it at work."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.outside import ROOT


@pytest.fixture
def run_example(project):
    """Gives all that the run printed."""

    def run(name, trials):
        shutil.copytree(ROOT / "examples" / name, project.folder, dirs_exist_ok=True)
        project.file.write_text(re.sub(r"(?<=maxTrialCount: )\d+", str(trials), project.file.read_text()))
        project.env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{project.env['PATH']}"
        project.env["OMP_NUM_THREADS"] = "1"
        done = project.tunery("run", project.file)
        assert f"{trials} succeeded" in done.stdout
        return done.stderr + done.stdout

    return run


def test_the_multi_objective_example_has_a_front(run_example):
    assert re.search(r"Pareto front \(1;.*\n +TRIAL +accuracy +nodes", run_example("multi-objective", 1))


def test_the_constraints_example_passes_over_a_more_accurate_model_that_is_too_large(run_example):
    assert re.search(r"(?s)1 infeasible.*Best parameters:\s+C +100", run_example("constraints", 2))


def test_the_conditional_example_gives_adam_no_momentum(run_example):
    assert "optimizer=adam lr=0.001 beta2=0.999" in run_example("conditional", 1)


def test_the_warm_start_example_takes_its_whole_file(run_example):
    assert "10 results from earlier.csv" in run_example("warm-start", 1)
