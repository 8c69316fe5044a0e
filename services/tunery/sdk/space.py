"""The dimensions of a search space, written in Python. A trial imports this if its function uses one."""

import numbers
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from tunery.errors import InvalidInput


@dataclass(frozen=True)
class Range:
    parameter_type: str
    distribution: str
    low: float
    high: float
    step: float | None = None
    default: float | None = None


@dataclass(frozen=True)
class Choice:
    values: tuple[Any, ...]
    ordered: bool
    default: Any = ...
    """An ellipsis if there is none, since None may be one of the values."""


def uniform(low: float, high: float, *, step: float | None = None, default: float | None = None) -> Range:
    """A float from `low` to `high`, both included."""
    return Range("double", "uniform", low, high, step, default)


def log_uniform(low: float, high: float, *, step: float | None = None, default: float | None = None) -> Range:
    """A float for which each power of ten is as likely as the next, as suits a learning rate."""
    return Range("double", "logUniform", low, high, step, default)


def normal(low: float, high: float, *, step: float | None = None, default: float | None = None) -> Range:
    """A float from `low` to `high`, most likely near their middle."""
    return Range("double", "normal", low, high, step, default)


def log_normal(low: float, high: float, *, step: float | None = None, default: float | None = None) -> Range:
    """A float from `low` to `high`, most likely near their geometric mean."""
    return Range("double", "logNormal", low, high, step, default)


def integer(
    low: int, high: int, *, step: int | None = None, log: bool = False, default: int | None = None
) -> Range:
    """An int from `low` to `high`, both included."""
    return Range("int", "logUniform" if log else "uniform", low, high, step, default)


def choice(values: Iterable[Any], *, ordered: bool | None = None, default: Any = ...) -> Choice:
    """One of the values, which may be any objects; a plain list means the same.

    Numbers are taken to be ordered, so that neighbours behave alike, unless `ordered` is False.
    """
    listed = tuple(each.item() if getattr(each, "shape", None) == () else each for each in values)
    numeric = all(isinstance(each, numbers.Real) and not isinstance(each, bool) for each in listed)
    if ordered and not numeric:
        raise InvalidInput(f"only numbers can be ordered, got {listed!r:.80}")
    return Choice(listed, numeric if ordered is None else ordered, default)
