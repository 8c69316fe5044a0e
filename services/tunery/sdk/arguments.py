"""The arguments that `tune` and `Optimizer` share, as a checked Experiment."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tunery.errors import InvalidInput
from tunery.sdk import extensions
from tunery.sdk.space import DeclaredSpace
from tunery.spec.checks.validation import check_experiment
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.parse import parse_experiment
from tunery.spec.model.problems import InvalidDocument

Metrics = str | Sequence[str] | None
Goal = float | Mapping[str, float] | None


def objective(
    minimize: Metrics, maximize: Metrics, constraints: extensions.Constraints | None, goal: Goal = None
) -> dict[str, Any]:
    """The metrics to maximize come first. A lone goal is that of the first."""
    terms: list[dict[str, Any]] = [
        {"type": direction, "metricName": name}
        for direction, names in (("maximize", maximize), ("minimize", minimize))
        for name in (names if isinstance(names, list | tuple) else [] if names is None else [names])
    ]
    if not terms or not all(isinstance(term["metricName"], str) for term in terms):
        raise InvalidInput('name the metric in one of minimize="loss" and maximize="accuracy"')
    goals = dict(goal) if isinstance(goal, Mapping) else {str(terms[0]["metricName"]): goal}
    first, *others = (term | {"goal": goals.pop(str(term["metricName"]), None)} for term in terms)
    if goals:
        raise InvalidInput(f"goal: {', '.join(goals)} is neither minimized nor maximized")
    return {
        "type": first["type"],
        "objectiveMetricName": first["metricName"],
        "goal": first["goal"],
        "additionalObjectives": others,
        "constraints": extensions.constraint_fields(constraints),
    }


def start(
    space: DeclaredSpace,
    conditions: extensions.Conditions | None,
    initial_points: Iterable[extensions.Params] | None,
    warm_start: extensions.WarmStart | None,
) -> dict[str, Any]:
    return {
        "parameterConditions": extensions.condition_fields(space, conditions),
        "initialPoints": extensions.point_fields(space, initial_points),
        "warmStart": extensions.warm_start_field(warm_start),
    }


def algorithm(name: str, settings: Mapping[str, object] | None, seed: int | None = None) -> dict[str, Any]:
    stated = {**({} if seed is None else {"random_state": seed}), **(settings or {})}
    listed = [{"name": key, "value": str(value)} for key, value in stated.items()]
    return {"algorithmName": name, "algorithmSettings": listed}


def checked_experiment(
    name: str, space: DeclaredSpace, spec: Mapping[str, Any], warm_start: extensions.WarmStart | None = None
) -> tuple[dict[str, Any], Experiment]:
    """The manifest and its meaning. Fields that are None are left out."""
    stated = {key: value for key, value in spec.items() if value is not None}
    document: dict[str, Any] = {
        "apiVersion": "kubeflow.org/v1beta1",
        "kind": "Experiment",
        "metadata": {"name": name},
        "spec": {"parameters": space.parameters} | stated,
    }
    try:
        experiment = parse_experiment(document)
        if faults := check_experiment(experiment):
            raise InvalidDocument(faults)
        if experiment.spec.warm_start and experiment.spec.warm_start.csv:
            results, note = extensions.read_results(experiment, space, warm_start)
            if note:
                warnings.warn(note, stacklevel=3)
            read = {"csv": None, "results": [each.to_dict() for each in results]}
            document["spec"]["warmStart"] = document["spec"]["warmStart"] | read
            experiment = parse_experiment(document)
    except InvalidInput as error:
        raise InvalidInput(space.in_words(str(error))) from None
    return document, experiment
