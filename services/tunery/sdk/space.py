"""A search space, written in Python.

A trial imports this if its function uses a range, so the spec's models are imported only where needed.
"""

import numbers
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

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


Dimension = Range | Choice | list[Any] | range


class DeclaredSpace:
    """A space as a manifest's `parameters`, and the way back from a trial's text to the user's objects."""

    def __init__(self, dimensions: Mapping[str, Dimension]) -> None:
        if not isinstance(dimensions, Mapping):
            raise InvalidInput('the space must be a dict, such as {"lr": tunery.log_uniform(1e-4, 1)}')
        self.choices: dict[str, dict[str, Any]] = {}
        self.parameters = [self._parameter(name, dimension) for name, dimension in dimensions.items()]

    def _parameter(self, name: str, dimension: object) -> dict[str, Any]:
        from tunery.spec.search.values import typed_value

        if isinstance(dimension, range) and len(dimension):
            dimension = integer(min(dimension), max(dimension), step=abs(dimension.step))
        if isinstance(dimension, list) or getattr(dimension, "ndim", None) == 1:
            dimension = choice(cast(Iterable[Any], dimension))
        feasible: dict[str, object]
        if isinstance(dimension, Range):
            bounds = {"min": dimension.low, "max": dimension.high, "step": dimension.step}
            feasible = {key: str(value) for key, value in bounds.items() if value is not None}
            kind, feasible["distribution"] = dimension.parameter_type, dimension.distribution
        elif isinstance(dimension, Choice) and dimension.ordered:
            kind, feasible = "discrete", {"list": [str(each) for each in dimension.values]}
            typed = [(typed_value(str(each), kind), each) for each in dimension.values]
            # JSON has no infinity, fraction or enumeration.
            if any(type(value) is not type(each) for value, each in typed):
                self.choices[name] = {str(value): each for value, each in typed}
        elif isinstance(dimension, Choice):
            self.choices[name] = _by_text(dimension.values)
            kind, feasible = "categorical", {"list": list(self.choices[name])}
        else:
            # A pair could mean a range or two choices, so it is not guessed at.
            raise InvalidInput(
                f"{name}: expected a list of choices, or a range such as tunery.uniform(0, 1) or "
                f"tunery.integer(1, 8), got {dimension!r:.80}"
            )
        parameter = {"name": name, "parameterType": kind, "feasibleSpace": feasible}
        if dimension.default is not (None if isinstance(dimension, Range) else ...):
            parameter["default"] = self.text(name, dimension.default)
        return parameter

    @property
    def annotations(self) -> dict[str, str]:
        """For the experiment's metadata, so that another process can give the choices back."""
        from tunery.spec.search.values import choices_annotations

        return choices_annotations(self.choices)

    def is_categorical(self, name: str) -> bool:
        return any(
            each["name"] == name and each["parameterType"] == "categorical" for each in self.parameters
        )

    def text(self, name: str, value: object) -> str:
        """A parameter's value as the manifest spells it."""
        from tunery.spec.search.values import choice_text

        return choice_text(self.choices.get(name, {}), value)

    def named(self, path: str) -> str:
        """A path in the manifest, such as `spec.parameters[0].feasibleSpace.min`, as `lr.min`."""
        found = re.match(r"spec\.parameters\[(\d+)\](\.feasibleSpace)?", path)
        if not found or int(found[1]) >= len(self.parameters):
            return path
        return f"{self.parameters[int(found[1])]['name']}{path[found.end() :]}"


def _by_text(values: Sequence[Any]) -> dict[str, Any]:
    """Each value under a name that reads well and is the same in the next process."""
    named: dict[str, Any] = {}
    for index, value in enumerate(values):
        text = value if isinstance(value, str) and value.strip() else getattr(value, "__name__", repr(value))
        if " at 0x" in text or len(text) > 200 or not text.isprintable():
            text = f"{type(value).__name__}#{index}"
        if (text in named and type(named[text]) is not type(value)) or (
            text in named and named[text] is not value and not isinstance(value, str | numbers.Number)
        ):
            text = f"{text}#{index}"
        named[text] = value
    return named
