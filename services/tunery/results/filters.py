"""A condition on one of a trial's values, such as `lr<0.001` or `opt=adam`, and the names that it may use."""

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Self

from tunery.errors import InvalidInput
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.scalars import as_decimal, folded, refuse_decimal_comma, shown
from tunery.spec.model.status import OUTCOMES
from tunery.spec.model.trial import Trial
from tunery.timestamps import seconds_between
from tunery_algorithms.text import any_number, did_you_mean

STATES = (*OUTCOMES, "Running", "Created")
_FILTER = re.compile(r"(.+?)(<=|>=|!=|==|<|>|=)(.*)", re.DOTALL)
_ORDERS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def _duration(trial: Trial) -> float | None:
    start, end = trial.status.start_time, trial.status.completion_time
    return seconds_between(start, end) if start and end else None


_ABOUT_A_TRIAL: dict[str, Callable[[Trial], object]] = {
    "number": lambda trial: trial.index + 1 or None,
    "state": lambda trial: trial.status.state,
    "revision": lambda trial: trial.revision,
    "best_step": lambda trial: trial.best_step,
    "duration": _duration,
}


def exact_number(text: str | None) -> Decimal | None:
    """As written, so that neither a long seed nor `0.1` is rounded. None for text and for nan."""
    if text is None or (rough := any_number(text)) is None:
        return None
    number = as_decimal(text.strip())
    number = Decimal(rough) if number is None else number
    return None if number.is_nan() else number


@dataclass(frozen=True, slots=True)
class Column:
    kind: str
    """parameter, metric or trial."""
    name: str

    def text(self, trial: Trial) -> str | None:
        if self.kind != "trial":
            return (trial.parameters if self.kind == "parameter" else trial.metrics).get(self.name)
        value = _ABOUT_A_TRIAL[self.name](trial)
        return None if value is None else str(value)


class Columns:
    """The user's names come before ours. `parameter:`, `metric:` or `trial:` says which is meant."""

    def __init__(self, experiment: Experiment, trials: Sequence[Trial]) -> None:
        spec, self._trials = experiment.spec, trials
        self.choices = {
            each.name: set(each.feasible_space.values or ())
            for each in spec.parameters
            if each.parameter_type == "categorical"
        }
        """With those that only an earlier revision had."""
        self._names = {
            "parameter": {each.name for each in spec.parameters},
            "metric": set(spec.objective.metric_names),
            "trial": set(_ABOUT_A_TRIAL),
        }
        for trial in trials:
            self._names["metric"].update(trial.metrics)
            for name, text in trial.parameters.items():
                self._names["parameter"].add(name)
                if name in self.choices:
                    self.choices[name].add(text)

    def has(self, column: Column, text: str) -> bool:
        return any(column.text(trial) == text for trial in self._trials)

    def named(self, name: str) -> Column:
        """Raises InvalidInput."""
        kinds = [kind for kind, names in self._names.items() if name in names]
        if kinds[:2] == ["parameter", "metric"]:
            raise InvalidInput(f"{name} is a parameter and a metric: write parameter:{name} or metric:{name}")
        if kinds:
            return Column(kinds[0], name)
        kind, _, rest = name.partition(":")
        if rest in self._names.get(kind, ()):
            return Column(kind, rest)
        known = [each for names in self._names.values() for each in sorted(names)]
        hint = did_you_mean(name, known) or f": use one of {', '.join(known)[:300]}"
        raise InvalidInput(f"no trial has a value named {shown(name)}{hint}")


def state_named(text: str) -> str:
    """In any case. Raises InvalidInput."""
    if state := {folded(each): each for each in STATES}.get(folded(text)):
        return state
    raise InvalidInput(f"{shown(text)} is not a state: use one of {', '.join(STATES)}")


@dataclass(frozen=True, slots=True)
class Filter:
    """A trial that lacks the value, such as an inactive parameter, never matches."""

    column: Column
    comparison: str
    text: str
    number: Decimal | None
    """None if the value is compared as text."""

    @classmethod
    def parse(cls, written: str, columns: Columns) -> Self:
        """Raises InvalidInput."""
        try:
            return cls._parse(written, columns)
        except (InvalidInput, ValueError) as error:
            raise InvalidInput(f"the filter {shown(written)}: {error}") from None

    @classmethod
    def _parse(cls, written: str, columns: Columns) -> Self:
        if not (found := _FILTER.fullmatch(written)):
            raise InvalidInput(
                "expected a name, one of = != < <= > >=, and a value. In a shell, quote it: 'lr<0.001'"
            )
        column, comparison = columns.named(found[1].strip()), found[2].replace("==", "=")
        text = found[3].strip()
        choices = columns.choices.get(column.name) if column.kind == "parameter" else None
        if comparison not in _ORDERS:
            if column == Column("trial", "state"):
                return cls(column, comparison, state_named(text), None)
            # The choices `010` and `10` differ.
            if exact := [each for each in (found[3], text) if each in (choices or ())]:
                return cls(column, comparison, exact[0], None)
        number = exact_number(text)
        if comparison not in _ORDERS and choices is not None:
            if number is None or number not in map(exact_number, choices):
                listed = sorted(choices)
                hint = did_you_mean(text, listed) or f": use one of {', '.join(listed)[:300]}"
                raise InvalidInput(f"{column.name} is never {shown(text)}{hint}")
        elif number is None and (comparison in _ORDERS or not columns.has(column, text)):
            refuse_decimal_comma(text)
            raise InvalidInput(f"expected a number after {comparison}, got {shown(text)}")
        return cls(column, comparison, text, number)

    def matches(self, trial: Trial) -> bool:
        if (text := self.column.text(trial)) is None:
            return False
        if self.comparison in _ORDERS:
            number = exact_number(text)
            return number is not None and _ORDERS[self.comparison](number, self.number)
        is_equal = text == self.text if self.number is None else exact_number(text) == self.number
        return is_equal == (self.comparison == "=")
