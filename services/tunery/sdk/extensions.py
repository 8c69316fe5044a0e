"""Constraints, conditions, initial points and warm starts, from Python values to a manifest's fields."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from tunery.errors import InvalidInput
from tunery.sdk.results import Result
from tunery.sdk.space import DeclaredSpace
from tunery.spec.files.results_csv import with_csv_results
from tunery.spec.model.experiment import Experiment
from tunery.spec.search.warm_start import Candidate, Selection, select

Constraints = Mapping[str, tuple[float | None, float | None]]
Conditions = Mapping[str, Mapping[str, Any]]
Params = Mapping[str, Any]
WarmStart = str | os.PathLike[str] | Result | Sequence[tuple[Params, Mapping[str, float]]]


def _expect(fits: bool, argument: str, example: str, value: object) -> None:
    if not fits:
        raise InvalidInput(f"{argument}: expected something like {example}, got {value!r:.80}")


def _bounds(pair: Sequence[object]) -> dict[str, str]:
    return {key: str(value) for key, value in zip(("min", "max"), pair, strict=True) if value is not None}


def constraint_fields(constraints: Constraints | None) -> list[dict[str, Any]]:
    example = '{"latency": (None, 20)}, with the lowest and the highest feasible value'
    _expect(isinstance(constraints, Mapping | None), "constraints", example, constraints)
    fields = []
    for name, pair in (constraints or {}).items():
        _expect(isinstance(pair, tuple | list) and len(pair) == 2, "constraints", example, {name: pair})
        fields.append({"metricName": name, **_bounds(pair)})
    return fields


def condition_fields(space: DeclaredSpace, conditions: Conditions | None) -> list[dict[str, Any]]:
    example = '{"momentum": {"optimizer": ["sgd"]}}, or (low, high) in place of the list'
    _expect(isinstance(conditions, Mapping | None), "conditions", example, conditions)
    fields = []
    for name, condition in (conditions or {}).items():
        _expect(
            isinstance(condition, Mapping) and len(condition) == 1, "conditions", example, {name: condition}
        )
        [(parent, values)] = condition.items()
        field: dict[str, Any] = {"parameter": name, "when": parent}
        if isinstance(values, tuple) and not space.is_categorical(parent):
            _expect(len(values) == 2, "conditions", example, {name: condition})
            fields.append(field | _bounds(values))
        else:
            listed = values if isinstance(values, list | tuple | range) else [values]
            fields.append(field | {"in": [space.text(parent, each) for each in listed]})
    return fields


def point_fields(space: DeclaredSpace, points: Iterable[Params] | None) -> list[dict[str, str]]:
    listed = list(points or ())
    _expect(all(isinstance(each, Mapping) for each in listed), "initial_points", '[{"lr": 0.01}]', points)
    return [_texts(space, point) for point in listed]


def _texts(space: DeclaredSpace, params: Params) -> dict[str, str]:
    return {name: space.text(name, value) for name, value in params.items()}


def warm_start_field(source: WarmStart | None, keep: Params | None) -> dict[str, Any] | None:
    """Results that are at hand are put in by `read_results`, once the search has been checked."""
    _expect(isinstance(keep, Mapping | None), "warm_start_keep", '{"batch_size": 32}', keep)
    if source is None:
        if keep:
            raise InvalidInput("warm_start_keep: selects among earlier results, so give warm_start too")
        return None
    stated = (keep or {}).items()
    fields = {
        "keep": {name: _earlier_text(value) for name, value in stated if value is not ...} or None,
        "ignore": [name for name, value in stated if value is ...] or None,
    }
    if isinstance(source, os.PathLike) or (isinstance(source, str) and ("." in source or os.sep in source)):
        return fields | {"csv": os.fspath(source)}
    return fields | ({"experiment": source} if isinstance(source, str) else {"csv": "warm_start"})


def _earlier_text(value: object) -> str:
    """As `tune` spelt the value of a parameter that this space lacks."""
    return getattr(value, "__name__", str(value))


def read_results(experiment: Experiment, space: DeclaredSpace, source: WarmStart | None) -> Selection:
    if source is None or isinstance(source, str | os.PathLike):
        return with_csv_results(experiment, Path())[1]
    if isinstance(source, Result):
        finished = (each for each in source.trials if each.state in ("Succeeded", "EarlyStopped"))
        source = [(each.params, each.metrics) for each in finished if not (each.diverged or each.partial)]
    example = 'a name, a CSV file, a Result, or [({"lr": 0.01}, {"loss": 0.3})]'
    _expect(isinstance(source, Iterable), "warm_start", example, source)
    searched = {each.name for each in experiment.spec.parameters}
    candidates: list[Candidate] = []
    for pair in source:
        fits = isinstance(pair, tuple | list) and [isinstance(each, Mapping) for each in pair] == [True, True]
        _expect(fits, "warm_start", example, pair)
        dropped = {name: _earlier_text(value) for name, value in pair[0].items() if name not in searched}
        metrics = {name: str(value) for name, value in pair[1].items()}
        candidates.append((_texts(space, pair[0]) | dropped, metrics))
    return select(experiment, candidates, "results", "warm_start")
