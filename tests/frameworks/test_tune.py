"""`tune`, from a process that has used each library's threads before."""

import json
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient

from tests.support.forked_trials import trials

__all__ = ["trials"]

SCRIPT = """
import json, os, sys
import lightgbm, numpy, sklearn.cluster, torch, xgboost, tunery

torch.set_default_dtype(torch.float64)
torch.use_deterministic_algorithms(True)
xgboost.set_config(verbosity=0)
X = numpy.random.default_rng(0).normal(size=(20_000, 8))
y, tensor = X.sum(axis=1), torch.tensor(X)

def train(depth):
    model = torch.nn.Linear(8, 1)
    model(tensor).square().mean().backward()
    torch.optim.SGD(model.parameters(), lr=0.1).step()
    trees = lightgbm.train({"max_depth": depth, "verbose": -1}, lightgbm.Dataset(X, y), 2)
    more = xgboost.train({"max_depth": depth}, xgboost.DMatrix(X, y), 2)
    sklearn.cluster.KMeans(2, max_iter=2).fit(X)
    verbosity = xgboost.get_config()["verbosity"]
    return {
        "loss": float(((trees.predict(X) + more.predict(xgboost.DMatrix(X))) / 2 - y).std()),
        "weight": model.weight.sum(),
        "settings": [str(model.weight.dtype), torch.get_deterministic_debug_mode(), verbosity],
        "threads": len(os.listdir("/proc/self/task")),
    }

called = train(2)
results = [
    tunery.tune(train, {"depth": [2, 3]}, minimize="loss", algorithm="grid", seed=1, parallel=parallel)
    for parallel in (1, 2)
]
refusals = []
for data in (lightgbm.Dataset(X, y).construct(), xgboost.DMatrix(X, y)):
    try:
        tunery.tune(lambda depth: data, {"depth": [2]}, minimize="loss")
    except tunery.InvalidInput as error:
        refusals.append(str(error))
called.pop("weight")
print(json.dumps([called, [[trial.metrics for trial in each.trials] for each in results], refusals]))
"""


def test_a_script_that_has_used_their_threads_gets_forked_trials_that_use_theirs(project):
    (project.folder / "script.py").write_text(SCRIPT)
    env = project.env | {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"}

    done = subprocess.run(
        [sys.executable, "script.py"], cwd=project.folder, env=env, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stderr
    assert "fresh process" not in done.stderr
    called, (first, second), refusals = json.loads(done.stdout.splitlines()[-1])
    assert min(called["threads"], first[0]["threads"]) > 1
    assert first[0]["settings"] == called["settings"] == ["torch.float64", 2, 0]
    assert first[0]["loss"] == pytest.approx(called["loss"])
    assert first[0]["weight"] != first[1]["weight"]
    assert [each["weight"] for each in first] == pytest.approx([each["weight"] for each in second])
    assert len({each.stat().st_ino for each in project.home.glob("experiments/*/data-*")}) == 1
    for refusal, kind in zip(refusals, ("lightgbm.Dataset", "xgboost.DMatrix"), strict=True):
        assert f"data is a {kind}" in refusal


CELLS = [
    """
import os, lightgbm, numpy, tunery, xgboost
X = numpy.random.default_rng(0).normal(size=(5000, 8))
calls = []
def train(depth):
    calls.append(depth)
    lightgbm.train({"num_threads": 2, "verbose": -1}, lightgbm.Dataset(X, X[:, 0]), 2)
    xgboost.train({"nthread": 2, "max_depth": depth}, xgboost.DMatrix(X, X[:, 0]), 2)
    if depth == 3:
        os.abort()
    return {"loss": numpy.random.rand(), "calls": len(calls)}
train(2)
""",
    'result = tunery.tune(train, {"depth": [2, 3, 4]}, minimize="loss", algorithm="grid", parallel=1)',
    """
first, crashed, last = result.trials
print(crashed.state, first.metrics["calls"], last.metrics["calls"], first.metrics != last.metrics)
""",
]


def test_a_notebook_that_has_used_their_threads_gets_forked_trials_that_share_nothing(tmp_path):
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS)))

    NotebookClient(notebook, resources={"metadata": {"path": str(tmp_path)}}).execute()

    progress = str(notebook.cells[1].outputs)
    assert "Succeeded" in progress
    assert "fresh process" not in progress
    assert notebook.cells[2].outputs[0].text == "Failed 2 2 True\n"


async def test_a_module_that_trains_as_it_is_imported_gets_fresh_trials(trials):
    (trials.path / "model.py").write_text(
        "import lightgbm, numpy\n"
        "X = numpy.random.rand(500, 4)\n"
        "def fit(): return lightgbm.train({'num_threads': 2}, lightgbm.Dataset(X, X[:, 0]), 2).num_trees()\n"
        "fit()\n"
    )
    trials.define("def train():\n    import model\n    return model.fit()\nimport model")

    assert (await trials.run()).result == {"loss": 2}
    [notice] = trials.notices
    assert "a pool of threads" in notice


async def test_keras_keeps_its_settings_and_is_seeded(trials):
    import keras

    keras.config.set_dtype_policy("mixed_bfloat16")
    try:
        script = """
            import keras
            def train():
                layer = keras.layers.Dense(1)
                layer.build((1, 1))
                return {"policy": layer.dtype_policy.name, "weight": float(layer.kernel.numpy()[0, 0])}
        """
        trials.define(script, seeds={"random": "1"})
    finally:
        keras.config.set_dtype_policy("float32")

    first, second = [(await trials.run()).result for _ in range(2)]

    assert first == second
    assert (first["policy"], trials.notices) == ("mixed_bfloat16", [])
