"""Reports what a framework has logged.

This file's text is sent to clusters with that of `reporting`.
"""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

from .context import is_trial
from .reporting import MAX_METRICS, plain_value, report

_curves: set[str] = set()


def report_training(logs: Mapping[str, object], **position: float | None) -> None:
    """`position` is the step, and the epoch if there is one."""
    values = {name: value for name, value in _scalars(logs).items() if name not in position}
    _curves.update(values)
    _report(values, {name: value for name, value in position.items() if value is not None})


def report_outside_training(logs: Mapping[str, object]) -> None:
    """It adds nothing to a curve: under the same name, this is often an earlier model or the test set."""
    left_out = {*_curves, "step", "epoch"}
    _report({name: value for name, value in _scalars(logs).items() if name not in left_out}, {})


def _scalars(logs: Mapping[str, object]) -> dict[str, object]:
    values: dict[str, object] = {}
    for name, value in logs.items() if is_trial() else ():
        if not isinstance(value, str):
            with suppress(TypeError):
                values[name] = plain_value(name, value)
    return values


def _report(values: Mapping[str, object], position: Mapping[str, object]) -> None:
    items, size = list(values.items()), MAX_METRICS - len(position)
    for start in range(0, len(items), size):
        report({**position, **dict(items[start : start + size])})
