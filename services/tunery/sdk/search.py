"""The arguments that `tune` and `Optimizer` share, as a checked Experiment."""

from collections.abc import Mapping
from typing import Any

from tunery.errors import InvalidInput
from tunery.sdk.space import Space
from tunery.spec.experiment import Experiment
from tunery.spec.parse import parse_experiment
from tunery.spec.problems import InvalidDocument
from tunery.spec.validation import check_experiment


def objective(minimize: str | None, maximize: str | None) -> dict[str, Any]:
    if (minimize is None) == (maximize is None):
        raise InvalidInput('name the metric in one of minimize="loss" and maximize="accuracy"')
    return {
        "type": "maximize" if minimize is None else "minimize",
        "objectiveMetricName": minimize or maximize,
    }


def algorithm(name: str, settings: Mapping[str, object] | None, seed: int | None = None) -> dict[str, Any]:
    stated = {**({} if seed is None else {"random_state": seed}), **(settings or {})}
    listed = [{"name": key, "value": str(value)} for key, value in stated.items()]
    return {"algorithmName": name, "algorithmSettings": listed}


def checked_experiment(name: str, space: Space, spec: Mapping[str, Any]) -> tuple[dict[str, Any], Experiment]:
    """The manifest and its meaning. Fields that are None are left out."""
    stated = {key: value for key, value in spec.items() if value is not None}
    document = {
        "apiVersion": "kubeflow.org/v1beta1",
        "kind": "Experiment",
        "metadata": {"name": name},
        "spec": {"parameters": space.parameters} | stated,
    }
    try:
        experiment = parse_experiment(document)
        if faults := check_experiment(experiment):
            raise InvalidDocument(faults)
    except InvalidInput as error:
        raise InvalidInput(space.in_words(str(error))) from None
    return document, experiment
