"""Manifests to start from, and short ways to load a changed one."""

import json
from pathlib import Path

import pytest

from tunery.spec.manifest import parse_manifest
from tunery.spec.model.problems import InvalidManifest

FOLDER = Path(__file__).resolve().parents[1] / "spec" / "manifests"
SHORT, PYTORCH, CONFIG_MAP, WORKFLOW = (
    (FOLDER / f"{name}.yaml").read_text(encoding="utf-8")
    for name in ("short", "pytorch", "config-map", "workflow")
)


def edited(text, old, new):
    assert old in text, f"the manifest has no {old!r}"
    return text.replace(old, new, 1)


def load(content):
    return parse_manifest(content if isinstance(content, bytes) else content.encode(), "m.yaml")


def experiment(content):
    return load(content).choose().experiment


def problems(content):
    with pytest.raises(InvalidManifest) as refusal:
        load(content)
    return refusal.value.lines


def problem(content):
    [only] = problems(content)
    return only


def with_template(template, **spec):
    """A manifest whose one parameter is called x."""
    parameter = {"name": "x", "parameterType": "categorical", "feasibleSpace": {"list": ["a", "b"]}}
    objective = {"type": "minimize", "objectiveMetricName": "loss"}
    defaults = {"objective": objective, "parameters": [parameter], "maxTrialCount": 2}
    return json.dumps(
        {
            "apiVersion": "kubeflow.org/v1beta1",
            "kind": "Experiment",
            "metadata": {"name": "demo"},
            "spec": defaults | {"trialTemplate": template} | spec,
        }
    )


def job(*containers, **pod):
    template = {"spec": {"containers": list(containers), **pod}}
    return {"apiVersion": "batch/v1", "kind": "Job", "spec": {"template": template}}
