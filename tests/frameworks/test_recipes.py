"""Each recipe of examples/, cut to two trials: a good one, and a bad one that ends only if it is stopped."""

import json
import shutil
import subprocess
import sys

import pytest
import yaml

from tests.support.outside import ROOT
from tests.support.projects import state

# The option that sets the length of training, the good point, and what makes it bad.
RECIPES = {
    "lightning": ("--epochs=", {"lr": 0.01, "width": 32}, {"lr": 1e-5}),
    "transformers": ("--num_train_epochs=", {"lr": 0.01, "batch": 32}, {"lr": 1e-6}),
    "keras": (None, {"optimizer.lr": 0.01, "model.width": 32}, {"optimizer.lr": 1e-5}),
    "xgboost": ("--rounds=", {"eta": 0.5, "depth": 4}, {"eta": 1e-3}),
    "hydra": ("epochs=", {"lr": 0.01, "layers": "[64,64]"}, {"lr": 1e-6}),
    "command-line": ("", {"rate": 0.01, "terms": 10}, {"rate": 1e-6}),
}
HAVE_A_CALLBACK = ("lightning", "transformers", "keras", "xgboost")

# The second time, the trial that was stopped stands as the winner. One process imports the framework once.
LOAD_BOTH = """
import runpy, sys, tunery
runpy.run_path("load_best.py")
[stopped] = [each for each in tunery.Client().result(sys.argv[1]).trials if each.state == "EarlyStopped"]
tunery.Client.best = lambda *_: stopped
runpy.run_path("load_best.py")
"""


def shortened(manifest, option, good, bad):
    spec = manifest["spec"]
    lengths = {"list": ["3", "100000"]}
    spec["parameters"].append({"name": "epochs", "parameterType": "discrete", "feasibleSpace": lengths})
    if option is not None:
        spec["trialTemplate"]["command"].append(option + "${trialParameters.epochs}")
    spec["earlyStopping"]["algorithmSettings"] = [{"name": "min_trials_required", "value": "2"}]
    points = [good | {"epochs": 3}, good | bad | {"epochs": 100000}]
    spec |= {"initialPoints": points, "maxTrialCount": 2, "parallelTrialCount": 1}
    return json.dumps(manifest)


@pytest.mark.parametrize("name", RECIPES)
def test_the_winners_checkpoint_gives_its_score_also_after_an_early_stop(project, name):
    shutil.copytree(ROOT / "examples" / name, project.folder, dirs_exist_ok=True)
    project.file.write_text(shortened(yaml.safe_load(project.file.read_text()), *RECIPES[name]))
    before = {*project.folder.iterdir(), project.home, project.folder / "__pycache__"}
    project.run()

    good, bad = sorted(project.trials(name), key=state, reverse=True)
    assert (state(good), state(bad)) == ("Succeeded", "EarlyStopped")
    assert good["status"]["result"]["evaluations"] == 3
    assert bad["status"]["exitCode"] == (0 if name in HAVE_A_CALLBACK else 143)
    assert set(project.folder.iterdir()) <= before
    command = [sys.executable, "-c", LOAD_BOTH, name]
    first, second = subprocess.check_output(command, cwd=project.folder, env=project.env).splitlines()
    assert good["metadata"]["name"] in first.decode()
    assert bad["metadata"]["name"] in second.decode()
