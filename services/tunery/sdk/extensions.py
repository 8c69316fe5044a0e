"""Constraints, conditions and initial points, from Python values to a manifest's fields."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tunery.errors import InvalidInput
from tunery.sdk.declared_space import DeclaredSpace
from tunery.trial.nesting import flattened

Constraints = Mapping[str, tuple[float | None, float | None]]
Conditions = Mapping[str, Mapping[str, Any]]
Params = Mapping[str, Any]


def expect(fits: bool, argument: str, example: str, value: object) -> None:
    if not fits:
        raise InvalidInput(f"{argument}: expected something like {example}, got {value!r:.80}")


def _bounds(pair: Sequence[object]) -> dict[str, str]:
    return {key: str(value) for key, value in zip(("min", "max"), pair, strict=True) if value is not None}


def constraint_fields(constraints: Constraints | None) -> list[dict[str, Any]]:
    example = '{"latency": (None, 20)}, with the lowest and the highest feasible value'
    expect(isinstance(constraints, Mapping | None), "constraints", example, constraints)
    fields = []
    for name, pair in (constraints or {}).items():
        expect(isinstance(pair, tuple | list) and len(pair) == 2, "constraints", example, {name: pair})
        fields.append({"metricName": name, **_bounds(pair)})
    return fields


def condition_fields(space: DeclaredSpace, conditions: Conditions | None) -> list[dict[str, Any]]:
    example = '{"momentum": {"optimizer": ["sgd"]}}, or (low, high) in place of the list'
    expect(isinstance(conditions, Mapping | None), "conditions", example, conditions)
    fields = []
    for name, condition in (conditions or {}).items():
        expect(
            isinstance(condition, Mapping) and len(condition) == 1, "conditions", example, {name: condition}
        )
        [(parent, values)] = condition.items()
        field: dict[str, Any] = {"parameter": name, "when": parent}
        if isinstance(values, tuple) and not space.is_categorical(parent):
            expect(len(values) == 2, "conditions", example, {name: condition})
            fields.append(field | _bounds(values))
        else:
            listed = values if isinstance(values, list | tuple | range) else [values]
            fields.append(field | {"in": [space.text(parent, each) for each in listed]})
    return fields


def point_fields(space: DeclaredSpace, points: Iterable[Params] | None) -> list[dict[str, str]]:
    expect(isinstance(points, Iterable | None), "initial_points", '[{"lr": 0.01}]', points)
    listed = list(points or ())
    expect(all(isinstance(each, Mapping) for each in listed), "initial_points", '[{"lr": 0.01}]', points)
    return [_texts(space, flattened(point, space.paths)) for point in listed]


def _texts(space: DeclaredSpace, params: Params) -> dict[str, str]:
    return {name: space.text(name, value) for name, value in params.items()}
