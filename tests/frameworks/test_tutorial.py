"""The tutorial's own blocks, run in its order with fewer trials and epochs."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import tunery
from tests.support.outside import ROOT

SHORTER = {
    "maxTrialCount: 10": "maxTrialCount: 2",
    "maxTrialCount: 20": "maxTrialCount: 3",
    "epochs=20": "epochs=2",
}
# The first installs what this environment has, and the second serves until it is interrupted.
NOT_RUN = ("pip install", "tunery dashboard")


def blocks(language):
    page = (ROOT / "docs" / "tutorial.md").read_text()
    for long, short in SHORTER.items():
        assert long in page
        page = page.replace(long, short)
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page)


def test_the_tutorial_leads_to_a_checkpoint_with_the_reported_loss(tmp_path):
    files = ("train.py", "load_best.py", "experiment.yaml")
    for name, text in zip(files, blocks("python") + blocks("yaml"), strict=True):
        (tmp_path / name).write_text(text)
    script = "".join(each for each in blocks("sh") if not each.startswith(NOT_RUN)) + "python load_best.py"
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}

    done = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=env, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    reported, loaded = map(float, re.search(r"reported: (\S+) loaded: (\S+)", done.stdout).groups())
    assert loaded == pytest.approx(reported, rel=1e-5)
    result = tunery.Client(home=tmp_path / ".tunery").result("digits")
    defaults, crashed, rerun, revised = result.trials
    assert defaults.params == {"lr": 0.001, "width": 32, "optimizer": "adam"}
    assert "no attribute 'Sgd'" in crashed.message
    assert (rerun.state, rerun.rerun_of, revised.revision) == ("Succeeded", crashed.name, 3)
    assert result.gain_over_default >= 0
    assert result.best.name in (tmp_path / "digits.html").read_text()
