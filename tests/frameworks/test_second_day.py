"""The manual's story of one experiment, run as it is written: in a shell, and in a real notebook."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

import tunery
from tests.support.outside import ROOT

SHELL, NOTEBOOK = (ROOT / "docs/second-day.md").read_text().split("## From a notebook")
OPTIMUM = {"opt": "adamw", "depth": 9, "dropout": 0.2}


def blocks(text, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text)


def assert_one_history(folder):
    client = tunery.Client(home=folder / ".tunery")
    result = client.result("day-two")
    failed = [each for each in result.trials if each.state == "Failed"]
    searched = [each for each in result.trials[:-1] if each.state == "Succeeded"]

    assert [each["metadata"]["name"] for each in client.experiments()] == ["day-two"]
    assert {each.params["opt"] for each in failed} == {"adamw"}
    assert all(each.replaced_by for each in failed)
    assert len({tuple(sorted(each.params.items())) for each in searched}) == len(searched) == 45
    assert (result.trials[-1].metrics, result.trials[-1].excluded) == ({"loss": 0.01}, True)
    assert result.best.params == OPTIMUM
    assert sorted(set(result.to_dataframe()["revision"])) == [1, 2, 3, 4]
    assert set(result.importance()) == set(OPTIMUM)


def test_from_the_command_line(tmp_path):
    (tmp_path / "train.py").write_text(*blocks(SHELL, "python"))
    (tmp_path / "search.yaml").write_text(*blocks(SHELL, "yaml"))
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    script = "".join(blocks(SHELL, "sh"))

    done = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=env, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout[done.stdout.rindex("{") :]) == OPTIMUM
    assert_one_history(tmp_path)


def test_from_a_notebook(tmp_path):
    notebook = nbformat.v4.new_notebook(
        cells=list(map(nbformat.v4.new_code_cell, blocks(NOTEBOOK, "python")))
    )

    NotebookClient(notebook, resources={"metadata": {"path": str(tmp_path)}}).execute()

    assert notebook.cells[-1].outputs[-1].text.strip() == str(OPTIMUM)
    assert_one_history(tmp_path)
