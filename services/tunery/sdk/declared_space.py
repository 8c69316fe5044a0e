"""A space that was written in Python, as a manifest's parameters."""

import numbers
import re
from collections.abc import Iterator, Mapping, Sequence, Set, ValuesView
from typing import Any

from tunery.errors import InvalidInput
from tunery.sdk import distributions
from tunery.sdk.space import Choice, Range, choice, integer
from tunery.spec.search.values import choice_text, choices_annotations, nesting_annotations, typed_value

Space = Mapping[str, Any]
"""By name: a range, choices, a distribution of SciPy's, a constant, or a dict of more of those."""

_OTHER_TUNERS = ("optuna", "hyperopt", "ray", "skopt", "ConfigSpace", "nevergrad", "keras_tuner")
_DEEPEST = 20


class DeclaredSpace:
    """A space as a manifest's `parameters`, and the way back from a trial's text to the user's objects."""

    def __init__(self, dimensions: Space) -> None:
        if not isinstance(dimensions, Mapping):
            raise InvalidInput('the space must be a dict, such as {"lr": tunery.log_uniform(1e-4, 1)}')
        self.choices: dict[str, dict[str, Any]] = {}
        self.paths: dict[str, list[str | int]] = {}
        """The keys that lead to each parameter of an inner dict, by its dotted name."""
        self.parameters = []
        for path, value in _leaves(dimensions, []):
            name = ".".join(map(str, path))
            dimension = _dimension(name, value)
            if isinstance(dimension, Choice) and _holds_a_dimension(dimension.values):
                raise InvalidInput(
                    f"{name}: a list holds choices that are passed as they are, so a range inside it "
                    "would not be searched. Give each range a key of its own in a dict"
                )
            self.parameters.append(self._parameter(name, dimension))
            if len(path) > 1:
                self.paths[name] = path

    def _parameter(self, name: str, dimension: Range | Choice) -> dict[str, Any]:
        feasible: dict[str, object]
        if isinstance(dimension, Range):
            bounds = {"min": dimension.low, "max": dimension.high, "step": dimension.step}
            feasible = {key: str(value) for key, value in bounds.items() if value is not None}
            kind, feasible["distribution"] = dimension.parameter_type, dimension.distribution
        elif dimension.ordered:
            kind, feasible = "discrete", {"list": [str(each) for each in dimension.values]}
            typed = [(typed_value(str(each), kind), each) for each in dimension.values]
            # JSON has no infinity, fraction or enumeration.
            if any(type(value) is not type(each) for value, each in typed):
                self.choices[name] = {str(value): each for value, each in typed}
        else:
            self.choices[name] = _by_text(dimension.values)
            kind, feasible = "categorical", {"list": list(self.choices[name])}
        parameter = {"name": name, "parameterType": kind, "feasibleSpace": feasible}
        if dimension.default is not (None if isinstance(dimension, Range) else ...):
            parameter["default"] = self.text(name, dimension.default)
        return parameter

    @property
    def annotations(self) -> dict[str, str]:
        """For the experiment's metadata, so that another process can give the choices back."""
        return choices_annotations(self.choices) | nesting_annotations(self.paths)

    def is_categorical(self, name: str) -> bool:
        return any(
            each["name"] == name and each["parameterType"] == "categorical" for each in self.parameters
        )

    def text(self, name: str, value: object) -> str:
        """A parameter's value as the manifest spells it."""
        return choice_text(self.choices.get(name, {}), value)

    def named(self, path: str) -> str:
        """A path in the manifest, such as `spec.parameters[0].feasibleSpace.min`, as `lr.min`."""
        found = re.match(r"spec\.parameters\[(\d+)\](\.feasibleSpace)?", path)
        if not found or int(found[1]) >= len(self.parameters):
            return path
        return f"{self.parameters[int(found[1])]['name']}{path[found.end() :]}"


def _leaves(space: Mapping[Any, Any], outer: list[str | int]) -> Iterator[tuple[list[str | int], object]]:
    where = ".".join(map(str, outer[: _DEEPEST // 4])) or "the space"
    if len(outer) > _DEEPEST:
        raise InvalidInput(f"{where}: dicts are nested more than {_DEEPEST} deep, or one holds itself")
    for key, value in space.items():
        if not isinstance(key, str) and not (outer and type(key) is int):
            raise InvalidInput(
                f"{where}: a key must be text, got {key!r:.40}. A dict that is one value goes in a list"
            )
        if isinstance(value, Mapping) and value:
            yield from _leaves(value, [*outer, key])
        else:
            yield [*outer, key], value


def _dimension(name: str, value: Any) -> Range | Choice:
    if isinstance(value, Range | Choice):
        return value
    if isinstance(value, range) and value:
        ends = value[0], value[-1]
        return integer(min(ends), max(ends), step=abs(value.step))
    if isinstance(value, list | range) or getattr(value, "ndim", None) == 1:
        return choice(value)
    if distributions.is_distribution(value):
        return distributions.as_dimension(name, value)
    # A pair could mean a range, two choices or one value, so it is not guessed at.
    is_unclear = isinstance(value, tuple | Set | ValuesView | Iterator)
    if is_unclear or type(value).__module__.partition(".")[0] in _OTHER_TUNERS:
        raise InvalidInput(
            f"{name}: expected a list of choices, or a range such as tunery.uniform(0, 1) or "
            f"tunery.integer(1, 8), got {value!r:.80}. To pass it as it is, put it in a list"
        )
    return choice([value])


def _holds_a_dimension(value: object, depth: int = 4) -> bool:
    if depth and isinstance(value, list | tuple | dict):
        inner = value.values() if isinstance(value, dict) else value
        return any(_holds_a_dimension(each, depth - 1) for each in inner)
    return isinstance(value, Range | Choice)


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
