"""What a search found, as Python values."""

import json
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any

from tunery.errors import NotFound, PermanentError
from tunery.results.baseline import baseline, gain, unfit
from tunery.results.importance import parameter_importance
from tunery.results.scoring import TrialSummary
from tunery.results.status import is_partial_in, summary_in
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.trial import Trial
from tunery.spec.search.values import Choices, merged_choices, python_values, stored_choices, stored_paths
from tunery.spec.search.warm_start import Inheritance, inheritance
from tunery.timestamps import parse_time
from tunery.trial.nesting import Paths, flattened, nested
from tunery_algorithms.scoring.front import Front
from tunery_algorithms.text import any_number

if TYPE_CHECKING:
    import pandas

    from tunery.spec.model.status import Status

_WITHOUT_RESULT = ("Failed", "MetricsUnavailable", "Killed")

FilesIn = Callable[[Experiment, str], str | None]


@dataclass(frozen=True)
class TrialResult:
    name: str
    state: str
    params: dict[str, Any]
    metrics: dict[str, Any]
    """Each metric's value at the trial's result: a number, text, or a list or dict that it returned."""
    message: str = ""
    """Why it is in this state."""
    best_step: int | float | None = None
    """The step of the evaluation that `metrics` come from."""
    diverged: bool = False
    """Its objective ended in nan or infinity, so it ranks behind every trial that did not."""
    partial: bool = False
    """It was stopped early, before its value was final, so it cannot be the best."""
    files: str | None = field(default=None, compare=False)
    """Where its files are: on this machine, its folder."""
    excluded: bool = False
    """It is not ranked: it was excluded or replaced by a rerun, or it repeats a finalist."""
    replaced_by: str | None = None
    repeat_of: str | None = None
    """The finalist that it repeats."""
    rerun_of: str | None = None
    number: int | None = None
    """Its place among its experiment's trials, from 1."""
    revision: int = 1
    start_time: datetime | None = None
    completion_time: datetime | None = None


@dataclass(frozen=True)
class Result:
    name: str
    state: str
    message: str
    trials: list[TrialResult] = field(repr=False)
    best_name: str | None = None
    _front_names: Sequence[str] = field(default=(), repr=False)
    _search: tuple[Experiment, Sequence[TrialSummary]] | None = field(default=None, repr=False, compare=False)
    _inheritance: Inheritance = field(default=Inheritance(), repr=False, compare=False)
    _paths: Paths = field(default_factory=dict, repr=False, compare=False)
    gain_over_default: float | None = None
    """By how much the best trial's first objective is better than that of the trial that ran the defaults.

    None if there is no such trial with a result, or if it was stopped early or broke a constraint.
    """

    @property
    def best(self) -> TrialResult:
        """Raises NotFound while no trial has a usable result."""
        for trial in self.trials:
            if trial.name == self.best_name:
                return trial
        raise NotFound(f"no trial of {self.name} has a usable result")

    @property
    def pareto_front(self) -> list[TrialResult]:
        """The feasible trials that no other one beats in every objective, by the first objective."""
        by_name = {trial.name: trial for trial in self.trials}
        return [by_name[name] for name in self._front_names]

    def importance(self, metric: str | None = None) -> dict[str, float]:
        """Each parameter's share in the variation of a metric, by default the first objective."""
        if self._search is None:
            raise NotFound(f"this result of {self.name} does not know its search space")
        return parameter_importance(*self._search, metric).shares

    def _repr_html_(self) -> str | None:
        from tunery.sdk.result_html import result_html

        return result_html(self, *self._search) if self._search else None

    def to_dataframe(self) -> "pandas.DataFrame":
        """A row for each trial: its state, its result, its parameters, and then when and how it ran."""
        try:
            import pandas
        except ImportError:
            raise ImportError("a DataFrame needs pandas: pip install pandas") from None
        metric_names = {name for trial in self.trials for name in trial.metrics}

        def row(trial: TrialResult) -> dict[str, Any]:
            about = {
                "best_step": trial.best_step,
                "diverged": trial.diverged,
                "excluded": trial.excluded,
                "partial": trial.partial,
            }
            own = {"state", *about}
            metrics = {_column("metric", name, own): value for name, value in trial.metrics.items()}
            taken = own | metric_names
            params = {
                _column("parameter", name, taken): value
                for name, value in flattened(trial.params, self._paths).items()
            }
            return {"state": trial.state, **metrics, **about, **params}

        names = pandas.Index([trial.name for trial in self.trials], name="trial")
        rows = [row(trial) for trial in self.trials]
        frame = pandas.DataFrame(rows, index=names)
        # Among numbers, a choice of None would become NaN, like a parameter that the trial did not have.
        for name in {name for cells in rows for name, value in cells.items() if value is None} - {
            "best_step"
        }:
            frame[name] = pandas.Series([cells.get(name, math.nan) for cells in rows], names, dtype=object)

        def each(attribute: str) -> "pandas.Series[Any]":
            return pandas.Series([getattr(trial, attribute) for trial in self.trials], index=names)

        start, end = (pandas.to_datetime(each(name), utc=True) for name in ("start_time", "completion_time"))
        about_the_run = {
            "number": each("number"),
            "revision": each("revision"),
            "start_time": start,
            "completion_time": end,
            "duration": (end - start).dt.total_seconds(),
            "rerun_of": each("rerun_of"),
            "replaced_by": each("replaced_by"),
            "repeat_of": each("repeat_of"),
            "message": [trial.message * (trial.state in _WITHOUT_RESULT) for trial in self.trials],
        }
        taken = set(frame.columns)
        return frame.assign(**{_column("trial", name, taken): cells for name, cells in about_the_run.items()})


def _column(kind: str, name: str, taken: set[str]) -> str:
    return f"{kind}:{name}" if name in taken else name


class TuningFailed(PermanentError):
    """The experiment failed. `result` holds what it found before that."""

    reason = "TuningFailed"

    def __init__(self, message: str, result: Result) -> None:
        super().__init__(message)
        self.result = result


def number_or_text(text: str) -> float | str:
    number = any_number(text)
    return text if number is None else number


def metric_value(text: str) -> Any:
    """As the trial gave it: a whole number is an int, and a list or a dict is one again."""
    if text.startswith(("[", "{")) or text.removeprefix("-").isdecimal():
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    return number_or_text(text)


def _message(status: "Status") -> str:
    return status.full_message(status.conditions[-1]) if status.conditions else ""


def _time(text: str | None) -> datetime | None:
    return parse_time(text) if text else None


def trial_result(experiment: Experiment, trial: Trial, choices: Choices, files: FilesIn) -> TrialResult:
    return TrialResult(
        trial.name,
        trial.status.state,
        nested(python_values(experiment, trial.parameters, choices), stored_paths(experiment)),
        {name: metric_value(text) for name, text in trial.metrics.items()},
        _message(trial.status),
        best_step=trial.best_step,
        diverged=trial.diverged,
        partial=is_partial_in(experiment, trial),
        files=files(experiment, trial.name),
        excluded=not trial.counts,
        replaced_by=trial.status.replaced_by,
        repeat_of=trial.repeats,
        rerun_of=trial.spec.wish.replaces if trial.spec.wish else None,
        number=trial.index + 1 or None,
        revision=trial.revision,
        start_time=_time(trial.status.start_time),
        completion_time=_time(trial.status.completion_time),
    )


def gain_over_default(
    experiment: Experiment,
    summaries: Sequence[TrialSummary],
    results: Sequence[TrialResult],
    best: str | None,
) -> float | None:
    first = baseline(experiment, summaries)
    if not first or unfit(experiment, first, next(each.state for each in results if each.name == first.name)):
        return None
    return gain(
        experiment, first.metrics, next((each.metrics for each in summaries if each.name == best), {})
    )


def result_of(experiment: Experiment, trials: Sequence[Trial], choices: Choices, files: FilesIn) -> Result:
    """`choices` are the caller's own objects, if it has them. The stored ones stand in for the rest."""
    choices = merged_choices(stored_choices(experiment), choices)
    status, best = experiment.status, experiment.status.current_optimal_trial
    results = [trial_result(experiment, trial, choices, files) for trial in trials]
    best_name = best.best_trial_name if best else None
    summaries = [summary_in(experiment, each) for each in trials]
    front = Front(each.rank for each in summaries).names
    return Result(
        experiment.metadata.name,
        status.state,
        _message(status),
        results,
        best_name,
        front,
        (experiment, summaries),
        inheritance(experiment),
        _paths=stored_paths(experiment),
        gain_over_default=gain_over_default(experiment, summaries, results, best_name),
    )
