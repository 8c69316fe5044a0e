"""Turns what pydantic found into faults that name the field, the value and the way out."""

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, get_args

from tunery.spec.model.document import STORE_FIELDS, Document, field_names
from tunery.spec.model.scalars import folded, shown
from tunery_algorithms.faults import Fault

Location = tuple[int | str, ...]

_POD_FIELDS = frozenset(
    {"tolerations", "nodeSelector", "affinity", "imagePullSecrets", "serviceAccountName", "priorityClassName"}
)
_OF_V1ALPHA3 = {
    "goTemplate": "write the workload under trialSpec, with ${trialParameters.NAME} placeholders",
    "retainHistoricalData": "remove it",
}
_OTHER_NAMES = {
    "metricName": "objectiveMetricName",
    "values": "list",
    "choices": "list",
    "low": "min",
    "high": "max",
    "type": "parameterType",
}
_SHAPES = {"model_type": "a mapping", "dict_type": "a mapping", "list_type": "a list", "string_type": "text"}


def path_of(location: Sequence[int | str]) -> str:
    parts = (f"[{part}]" if isinstance(part, int) else f".{part[:255]}" for part in location)
    return "".join(parts).removeprefix(".")


def _model_in(annotation: object) -> type[Document] | None:
    if isinstance(annotation, type) and not get_args(annotation):
        return annotation if issubclass(annotation, Document) else None
    return next(filter(None, map(_model_in, get_args(annotation))), None)


def _inner_model(model: type[Document], field: str) -> type[Document] | None:
    attribute = field_names(model).get(field)
    return _model_in(model.model_fields[attribute].annotation) if attribute else None


def _fields_at(root: type[Document], location: Location) -> list[str]:
    model: type[Document] | None = root
    for part in location:
        model = _inner_model(model, part) if model and isinstance(part, str) else model
    return [name for name in field_names(model) if name not in STORE_FIELDS] if model else []


def _homes(model: type[Document], field: str, path: str = "") -> Iterator[str]:
    """The places that have a field of this name."""
    for name in field_names(model):
        if name == field:
            yield path.removeprefix(".") or "the top level"
        elif name != "status" and (inner := _inner_model(model, name)):
            yield from _homes(inner, field, f"{path}.{name}")


def intended_field(root: type[Document], location: Location) -> str | None:
    """The field that an unknown one is a misspelling of."""
    written = str(location[-1])[:80]
    known = _fields_at(root, location[:-1])
    if _OTHER_NAMES.get(written) in known:
        return _OTHER_NAMES[written]
    by_folded = {folded(name): name for name in known}
    word = folded(written)
    close = difflib.get_close_matches(word, by_folded, n=1, cutoff=0.65)
    if not close and not any(_homes(root, written)):
        close = [name for name in by_folded if len(word) > 3 and word in name]
    return by_folded[close[0]] if len(close) == 1 else None


def _unknown_field(root: type[Document], location: Location) -> str:
    written = str(location[-1])
    if written in _POD_FIELDS and location[0] == "spec":
        return (
            f"is not a field here: for the suggestion pod set spec.suggestion.podTemplate.spec.{written}, "
            f"and for trials set {written} in the pod template under spec.trialTemplate.trialSpec"
        )
    if written in _OF_V1ALPHA3:
        return f"belongs to Katib's v1alpha3: {_OF_V1ALPHA3[written]}"
    if written == "args" and location[-2:-1] == ("trialTemplate",):
        return "is not a field here: add the arguments to command"
    if re.fullmatch(r"\d+([eE][-+]?\d+)?", written):
        return "is not a field: if it follows a decimal comma, write the number with a point"
    if joined := re.match(r"(\w+) ?[:= ]\s*(\S.*)", written):
        return f"is not a field: write `{joined[1]}: {joined[2][:60]}`, with a colon and a space"
    if intended := intended_field(root, location):
        return f"unknown field (did you mean {intended}?)"
    if 1 <= len(homes := list(_homes(root, written))) <= 2:
        return f"is not a field here: it belongs in {homes[0]}; check its indentation"
    return f"unknown field; the fields here are {', '.join(_fields_at(root, location[:-1]))}"


def explain(root: type[Document], error: Mapping[str, Any]) -> Fault:
    kind, location, value = error["type"], error["loc"], error["input"]
    context = error.get("ctx", {})
    if kind == "extra_forbidden":
        message = _unknown_field(root, location)
    elif kind == "missing":
        inside = ", ".join(_fields_at(root, location))
        message = f"is missing: add it; its fields are {inside}" if inside else "is missing: add it"
    elif kind == "value_error":
        message = str(context["error"])
    elif kind in _SHAPES:
        message = f"expected {_SHAPES[kind]}, got {shown(value)}{_shape_hint(root, error)}"
    elif kind == "greater_than_equal":
        message = f"must be at least {context['ge']}, got {shown(value)}"
    elif kind == "less_than_equal":
        message = f"must be at most {context['le']:,}, got {shown(value)}"
    elif kind == "too_short":
        message = "must not be empty"
    elif kind in ("too_long", "string_too_long"):
        unit = "characters" if isinstance(value, str) else "entries"
        message = f"has {len(value):,} {unit}; the limit is {context['max_length']:,}"
    else:
        message = f"{error['msg'].replace('Input should be', 'expected')}, got {shown(value)}"
    return Fault(path_of(location), message)


def _shape_hint(root: type[Document], error: Mapping[str, Any]) -> str:
    fields = ", ".join(_fields_at(root, error["loc"]))
    if error["type"] != "list_type":
        return f": its fields are {fields}" if fields else ""
    if fields:
        return f": begin each entry with `-`; an entry's fields are {fields}"
    return ": put it in brackets, as in [a, b]"
