"""A sweep's `parameters`: a tree of constants, lists and distributions."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from tunery.errors import InvalidInput
from tunery.spec.model.scalars import shown
from tunery_algorithms.text import did_you_mean

_PLAIN = ("uniform", "log_uniform", "log_uniform_values", "normal", "log_normal", "beta")
_RANGES = (
    *_PLAIN,
    *(f"q_{each}" for each in _PLAIN),
    "int_uniform",
    "inv_log_uniform",
    "inv_log_uniform_values",
)
_FIELDS = {"distribution", "value", "values", "probabilities", "min", "max", "q", "mu", "sigma", "a", "b"}


@dataclass(frozen=True)
class Constant:
    value: Any


@dataclass(frozen=True)
class Choices:
    name: str
    values: list[Any]


@dataclass(frozen=True)
class Interval:
    name: str
    parameter_type: str
    space: dict[str, Any]


Node = Constant | Choices | Interval | dict[str, "Node"]


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300


def number_at(fields: Mapping[str, Any], key: str, path: str, default: float | None = None) -> float:
    if not is_number(value := fields.get(key, default)):
        raise InvalidInput(f"{path}.{key}: expected a number, got {shown(value)}")
    return float(value)


def read_parameters(fields: object, notes: list[str], *, is_grid: bool, prefix: str = "") -> dict[str, Node]:
    """By name, which is the order in which an agent gets them."""
    if not isinstance(fields, dict) or not fields:
        path = f"parameters.{prefix}parameters" if prefix else "parameters"
        raise InvalidInput(f"{path}: expected a mapping such as {{lr: {{min: 0.01, max: 0.1}}}}")
    return {key: _node(f"{prefix}{key}", fields[key], notes, is_grid=is_grid) for key in sorted(fields)}


def _node(name: str, fields: object, notes: list[str], *, is_grid: bool) -> Node:
    path = f"parameters.{name}"
    if not isinstance(fields, dict):
        raise InvalidInput(
            f"{path}: expected a mapping with value, values, or min and max, got {shown(fields)}"
        )
    if "parameters" in fields:
        return read_parameters(fields["parameters"], notes, is_grid=is_grid, prefix=f"{name}.")
    for key in sorted(fields.keys() - _FIELDS):
        notes.append(f"{path}.{key} is not a field of a sweep's parameter{did_you_mean(key, _FIELDS)}")
    if "value" in fields:
        return Constant(fields["value"])
    if "values" in fields:
        if not isinstance(values := fields["values"], list) or not values:
            raise InvalidInput(f"{path}.values: expected a list of at least one value, got {shown(values)}")
        if "probabilities" in fields:
            notes.append(f"{path}.probabilities: each value is as likely as the others here")
        # Otherwise a flag that is never on would not be known for a flag.
        return Constant(False) if all(each is False for each in values) else Choices(name, values)
    try:
        return _interval(name, fields, notes, is_grid=is_grid)
    except ArithmeticError:
        raise InvalidInput(
            f"{path}: its values are too large. The bounds of log_uniform are exponents, and those of "
            "log_uniform_values are the values"
        ) from None


def _interval(name: str, fields: dict[str, Any], notes: list[str], *, is_grid: bool) -> Interval:
    path = f"parameters.{name}"
    are_whole = all(isinstance(fields.get(key), int) for key in ("min", "max"))
    written = str(fields.get("distribution") or ("int_uniform" if are_whole else "uniform"))
    if written not in _RANGES:
        hint = did_you_mean(written, _RANGES) or f": use one of {', '.join(_RANGES)}"
        raise InvalidInput(f"{path}.distribution: {shown(written)} is not known{hint}")
    kind = written.removeprefix("q_")
    low, high = _bounds(kind, fields, path, notes)
    if low > high:
        raise InvalidInput(f"{path}: its lowest value, {low:g}, is above its highest, {high:g}")
    shape = "logNormal" if kind == "log_normal" else "logUniform" if "log" in kind else kind
    space = {"distribution": shape} if shape in ("logNormal", "logUniform", "normal") else {}
    if kind == written:
        if kind == "int_uniform":
            return Interval(name, "int", {"min": math.ceil(low), "max": math.floor(high)})
        return Interval(name, "double", {"min": low, "max": high, **space})

    step = Decimal(repr(number_at(fields, "q", path, 1)))
    if step <= 0:
        raise InvalidInput(f"{path}.q: expected a number above 0, got {step}")
    first, last = Decimal(repr(low)), Decimal(repr(high))
    if is_grid:
        # A sweep's grid starts at min, and ends before max.
        last = first + max(math.ceil((last - first) / step) - 1, 0) * step
    else:
        first, last = (round(each / step) * step for each in (first, last))
    if "log" in kind and first <= 0:
        first, last = step, max(last, step)
        notes.append(f"{path}: the values that were rounded to 0 are left out")
    number = int if all(each == int(each) for each in (first, step)) else float
    bounds = {"min": number(first), "max": number(last), "step": number(step)}
    return Interval(name, "int" if number is int else "double", {**bounds, **space})


def _bounds(kind: str, fields: dict[str, Any], path: str, notes: list[str]) -> tuple[float, float]:
    if kind == "beta":
        if (number_at(fields, "a", path, 1), number_at(fields, "b", path, 1)) != (1, 1):
            notes.append(f"{path}: there is no beta distribution here, so it is uniform from 0 to 1")
        return 0, 1
    if "normal" in kind:
        middle, reach = number_at(fields, "mu", path, 0), 3 * number_at(fields, "sigma", path, 1)
        notes.append(f"{path}: its distribution is cut off at three deviations")
        low, high = _rounded(middle - reach), _rounded(middle + reach)
    else:
        low, high = number_at(fields, "min", path), number_at(fields, "max", path)
    if kind == "inv_log_uniform":
        low, high = -high, -low
    if "log" in kind and not kind.endswith("_values"):
        return _rounded(math.exp(low)), _rounded(math.exp(high))
    return low, high


def _rounded(number: float) -> float:
    return float(f"{number:.10g}")
