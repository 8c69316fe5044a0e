"""Parameters in the shape of a space of nested dicts. Its text is sent to clusters with `worker`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

Paths = Mapping[str, Sequence[Any]]
"""The keys that lead to each parameter of an inner dict, by its dotted name."""


def nested(values: Mapping[str, Any], paths: Paths) -> dict[str, Any]:
    """A dict whose parameters are all inactive is there too, and empty."""
    tree: dict[str, Any] = {}
    for name in {**values, **paths}:
        *outer, last = paths.get(name, [name])
        branch = tree
        for key in outer:
            branch = branch.setdefault(key, {})
        if name in values:
            branch[last] = values[name]
    return tree


def flattened(params: Mapping[Any, Any], paths: Paths, outer: str = "") -> dict[str, Any]:
    """A point by dotted names, whether it was written so or as nested dicts."""
    values: dict[str, Any] = {}
    for key, value in params.items():
        name = f"{outer}{key}"
        if isinstance(value, Mapping) and any(each.startswith(f"{name}.") for each in paths):
            values.update(flattened(value, paths, f"{name}."))
        else:
            values[name] = value
    return values
