"""Algorithms described for the user, from the models that validate their settings."""

import inspect
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from tunery_algorithms.faults import InvalidSearch
from tunery_algorithms.registry import algorithm_names, load_algorithm
from tunery_algorithms.settings import Settings
from tunery_algorithms.stopping.registry import load_stopper, stopper_names

Kind = Literal["search", "early-stopping"]

_TYPES = {"integer": "whole number", "number": "number", "boolean": "true or false", "string": "text"}
_BOUNDS = {"minimum": ">=", "exclusiveMinimum": ">", "maximum": "<=", "exclusiveMaximum": "<"}


@dataclass(frozen=True)
class SettingEntry:
    name: str
    takes: str
    required: bool
    default: str | None
    """As a manifest would spell it."""
    description: str


@dataclass(frozen=True)
class AlgorithmEntry:
    name: str
    kind: Kind
    summary: str
    settings: tuple[SettingEntry, ...]


def catalog() -> Iterator[AlgorithmEntry]:
    """Every algorithm. One that cannot be loaded has the cause for its summary."""
    for name in algorithm_names():
        try:
            yield _entry(name, "search", load_algorithm(name))
        except InvalidSearch as invalid:
            yield AlgorithmEntry(name, "search", invalid.faults[0].message, ())
    for name in stopper_names():
        yield _entry(name, "early-stopping", load_stopper(name))


def _entry(name: str, kind: Kind, algorithm: Any) -> AlgorithmEntry:
    summary = inspect.cleandoc(algorithm.__doc__ or "").partition("\n")[0]
    return AlgorithmEntry(name, kind, summary, tuple(_settings(algorithm.settings_model)))


def _settings(model: type[Settings]) -> Iterator[SettingEntry]:
    schema = model.model_json_schema()
    for name in model.public_names():
        field = schema["properties"][name]
        default = field.get("default")
        yield SettingEntry(
            name=name,
            takes=_takes(field, schema.get("$defs", {})),
            required=name in schema.get("required", ()),
            default=None if default is None else _spelled(default),
            description=field.get("description", ""),
        )


def _takes(field: Mapping[str, Any], definitions: Mapping[str, Any]) -> str:
    if "$ref" in field:
        return _takes(definitions[field["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in field:
        return " or ".join(_takes(each, definitions) for each in field["anyOf"] if each.get("type") != "null")
    if "enum" in field or "const" in field:
        return ", ".join(map(_spelled, field.get("enum") or [field["const"]]))
    bounds = " and ".join(f"{sign} {_spelled(field[key])}" for key, sign in _BOUNDS.items() if key in field)
    return f"{_TYPES.get(field.get('type', ''), 'text')} {bounds}".rstrip()


def _spelled(value: object) -> str:
    if isinstance(value, float):
        return f"{value:g}" if float(f"{value:g}") == value else repr(value)
    return str(value).lower() if isinstance(value, bool) else str(value)
