"""The examples of schedulers, architecture search and early stopping, each cut to one trial."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.outside import ROOT


@pytest.fixture
def run_example(project):
    """Runs a manifest of examples/, and gives the latest value of each of its trial's metrics."""

    def run(path, *arguments, **settings):
        source = ROOT / "examples" / path
        shutil.copytree(source.parent, project.folder, dirs_exist_ok=True)
        manifest = yaml.safe_load(source.read_text())
        spec = manifest["spec"]
        spec["maxTrialCount"] = 1
        spec["trialTemplate"]["command"] += arguments
        written = {each["name"]: each["value"] for each in spec["algorithm"].get("algorithmSettings", [])}
        written |= settings | {"random_state": 0}
        spec["algorithm"]["algorithmSettings"] = [{"name": name, "value": written[name]} for name in written]
        project.file.write_text(json.dumps(manifest))
        project.env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{project.env['PATH']}"
        project.env["OMP_NUM_THREADS"] = "1"
        metrics = project.run()["status"]["currentOptimalTrial"]["observation"]["metrics"]
        return {each["name"]: each["latest"] for each in metrics}

    return run


def test_the_enas_example_trains_the_network_that_is_suggested(run_example):
    assert float(run_example("nas/experiment.yaml")["accuracy"]) > 0.7


def test_the_darts_example_ends_with_a_text_objective_that_is_kept_and_shown(run_example, project):
    genotype = run_example("nas/darts.yaml", num_epochs=1)["Best-Genotype"]
    assert re.fullmatch(r"Genotype\(\w+, \w+\)", genotype)
    assert genotype in project.tunery("show", "darts-digits").stdout


def test_the_hyperband_example_scores_its_model(run_example):
    assert -0.1 < float(run_example("hyperband/experiment.yaml")["r2"]) < 1


def test_the_pbt_example_carries_on_from_the_checkpoint_that_it_left(run_example, project):
    assert run_example("pbt/experiment.yaml")["epochs"] == "2"
    [checkpoint] = project.home.rglob("model.npz")
    command = [sys.executable, "train.py", "--lr=0.1", "--decay=0", f"--checkpoint={checkpoint.parent}"]
    assert "epochs=4" in subprocess.check_output(command, cwd=project.folder, env=project.env, text=True)


def test_the_early_stopping_example_reports_every_epoch(run_example):
    metrics = run_example("early-stopping/experiment.yaml", "--pause=0")
    assert metrics["epoch"] == "30"
    assert 0 < float(metrics["loss"]) < 1.1
