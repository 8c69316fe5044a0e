"""Which template `tune(kube=True)` submits when a cluster has one from release 0.1.0."""

import json
import subprocess
import sys
import types

import pytest

from tests.support.stored import CLUSTER_SCRIPT, cluster_objects
from tunery.backends.environment import trial_environment
from tunery.backends.kubernetes.objects.parsing import read_trial
from tunery.sdk.function import pack_source
from tunery.sdk.function.template import function_template
from tunery.spec.model.parse import parse_experiment
from tunery.trial import function_file

CHOICES = {"shape": {"(2, 3)": (2, 3)}}


@pytest.fixture
def stored():
    return cluster_objects("Experiment", "function")[0]


@pytest.fixture
def submitted(stored, tmp_path, monkeypatch):
    """The template for the script, after these replacements in its text."""

    def template(*edits, image="localhost/python:3.11"):
        text = CLUSTER_SCRIPT.read_text()
        for old, new in edits:
            assert old in text
            text = text.replace(old, new)
        (file := tmp_path / f"search{len(list(tmp_path.iterdir()))}.py").write_text(text)
        monkeypatch.setitem(sys.modules, "search", script := types.ModuleType("search"))
        exec(compile(text, file, "exec"), vars(script))
        cluster = types.SimpleNamespace(experiment=lambda name: stored)
        where = {"name": "function", "client": cluster, "home": None, "kube": True, "image": image}
        made = function_template(script.train, CHOICES, "loss", {}, **where).template
        return made | {"env": [{"name": name, "value": value} for name, value in made["env"].items()]}

    return template


def is_kept(template, stored):
    return template.items() <= stored["spec"]["trialTemplate"].items()


def test_the_same_function_keeps_its_template_whatever_its_comments_and_layout(submitted, stored):
    assert is_kept(submitted(), stored)
    assert is_kept(submitted(("math.sqrt(depth) *", "(math.sqrt(  # A comment.\n depth)) *")), stored)


@pytest.mark.parametrize("edit", [("OFFSET = 0.5", "OFFSET = 0.6"), ("sqrt", "log"), ("step=1", "step=2")])
def test_other_code_or_settings_give_another_template(submitted, stored, edit):
    assert not is_kept(submitted(edit), stored)


def test_a_change_to_our_own_source_does_not_count(submitted, stored, monkeypatch):
    edit = ("sqrt", "log")
    stored["spec"]["trialTemplate"] = submitted(edit)
    monkeypatch.setattr(pack_source, "BOOTSTRAP", f"{pack_source.BOOTSTRAP}# A comment.\n")
    monkeypatch.setattr(pack_source, "_SENT_FROM_TRIAL", (*pack_source._SENT_FROM_TRIAL, "function_file"))

    assert is_kept(submitted(edit), stored)


def test_the_default_image_stays_when_the_callers_python_is_upgraded(submitted, stored):
    stored["spec"]["trialTemplate"]["image"] = "python:3.10"

    assert is_kept(submitted(image=None), stored)
    assert submitted(image="other:1")["image"] == "other:1"
    assert submitted(("sqrt", "log"), image=None)["image"] == f"python:{function_file.PYTHON}"


def test_a_template_that_gave_no_result_is_not_kept(submitted, stored):
    stored["status"] |= {"conditions": [{"type": "Failed", "status": "True"}], "trialsSucceeded": 0}

    assert not is_kept(submitted(), stored)


@pytest.mark.parametrize("text", ["!", "eJw=", "eJyLjgUAARUAuQ=="])
def test_a_variable_that_tune_did_not_write_is_another_function(submitted, stored, text):
    stored["spec"]["trialTemplate"]["env"][0]["value"] = text

    assert not is_kept(submitted(), stored)


def test_the_stored_template_runs_with_the_variables_that_a_trial_gets_now(stored):
    [trial] = [
        each for each in cluster_objects("Trial", "function") if "completionTime" not in each["status"]
    ]
    template = stored["spec"]["trialTemplate"]
    env = trial_environment(parse_experiment(stored), read_trial(trial), "") | {"GATE_SERVICE_HOST": "open"}
    env |= {each["name"]: each["value"] for each in template["env"]}
    command = [sys.executable, "-IS", *template["command"][1:]]
    done = subprocess.run(command, env=env, capture_output=True, text=True)

    reported = [json.loads(line.partition(" ")[2])["loss"] for line in done.stdout.splitlines()]
    assert reported == pytest.approx([2 * 3**0.5 + 1.5, 2 * 3**0.5 + 0.5]), done.stderr
