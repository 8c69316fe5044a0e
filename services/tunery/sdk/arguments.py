"""The arguments that `tune` and `Optimizer` share, as a Submission."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tunery.errors import InvalidInput
from tunery.sdk import extensions
from tunery.sdk.declared_space import DeclaredSpace
from tunery.sdk.warm_start import WarmStart, read_results, warm_start_field
from tunery.spec.checks.validation import check_experiment
from tunery.spec.model.parse import parse_experiment
from tunery.spec.model.problems import InvalidDocument
from tunery.spec.submission import Submission, resolve
from tunery_algorithms.faults import Fault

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
    warm_start: WarmStart,
    warm_start_keep: extensions.Params | None,
) -> dict[str, Any]:
    return {
        "parameterConditions": extensions.condition_fields(space, conditions),
        "initialPoints": extensions.point_fields(space, initial_points),
        "warmStart": warm_start_field(warm_start, warm_start_keep),
    }


def algorithm(name: str, settings: Mapping[str, object] | None, seed: int | None = None) -> dict[str, Any]:
    extensions.expect(isinstance(settings, Mapping | None), "settings", '{"n_startup_trials": 5}', settings)
    stated = {**({} if seed is None else {"random_state": seed}), **(settings or {})}
    listed = [{"name": key, "value": str(value)} for key, value in stated.items()]
    return {"algorithmName": name, "algorithmSettings": listed}


def submission(
    name: str, space: DeclaredSpace, spec: Mapping[str, Any], warm_start: WarmStart = None
) -> Submission:
    """Fields of `spec` that are None are left out. Faults name parameters as the caller does."""
    stated = {key: value for key, value in spec.items() if value is not None}
    try:
        experiment = parse_experiment(
            {
                "metadata": {"name": name, "annotations": space.annotations},
                "spec": {"parameters": space.parameters} | stated,
            }
        )
        stated_start = experiment.spec.warm_start
        refusals: Sequence[Fault] = ()
        if stated_start and stated_start.csv:
            # Results are selected by the search space, so that must be sound first.
            if faults := check_experiment(experiment):
                raise InvalidDocument(faults)
            results, note, refusals = read_results(experiment, space, warm_start)
            if note:
                warnings.warn(note, stacklevel=3)
            read = stated_start.model_copy(update={"csv": None, "results": results})
            experiment = experiment.model_copy(
                update={"spec": experiment.spec.model_copy(update={"warm_start": read})}
            )
        resolved = resolve(experiment, Path())
        return replace(resolved, refusal=InvalidDocument(refusals)) if refusals else resolved
    except InvalidDocument as invalid:
        raise InvalidDocument(
            Fault(space.named(each.path), each.message) for each in invalid.faults
        ) from None


def trial_files(
    outputs: Sequence[str | os.PathLike[str]], *, resumable: bool, in_default_image: bool
) -> dict[str, Any]:
    """Fields of the trial template."""
    listed = outputs if isinstance(outputs, list | tuple) else [outputs]
    paths = [os.fspath(each) if isinstance(each, os.PathLike) else each for each in listed]
    fields = {
        "outputs": paths,
        "resumable": resumable,
        "workingDir": "/" if paths and in_default_image else None,
    }
    return {name: value for name, value in fields.items() if value}
