"""Trials as text."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple, TextIO

from tunery.display.text import brief, elapsed, printable, table
from tunery.results.scoring import broken_constraints, missing_objectives
from tunery.results.status import is_partial_in, lacks_final_value
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.status import INPUTS_CHANGED, Condition
from tunery.spec.model.trial import Trial
from tunery_algorithms.text import finite_number

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_NOT_FINAL = "partial: it cannot win, since it was stopped before it returned its value"


class _Row(NamedTuple):
    """What is shown of a trial. It takes a tenth of a Trial's memory, and all must be seen for the header."""

    first: Sequence[str]
    metrics: dict[str, str]
    about_result: Sequence[str]
    parameters: dict[str, str]
    last: Sequence[str] = ()


class _Sheet:
    def __init__(self, experiment: Experiment) -> None:
        self.metric_names = dict.fromkeys(experiment.spec.objective.metric_names)
        self.parameter_names: dict[str, None] = {}
        self._rows: list[_Row] = []

    def add(
        self, trial: Trial, first: Sequence[str], *, marks: Sequence[str] = (), last: Sequence[str] = ()
    ) -> None:
        step = "" if trial.best_step is None else str(trial.best_step)
        row = _Row(first, trial.metrics, (step, *marks), trial.parameters, last)
        if trial.status.observation:
            self.metric_names |= {each.name: None for each in trial.status.observation.metrics}
        self.parameter_names |= dict.fromkeys(row.parameters)
        self._rows.append(row)

    def rows(self, shown: Callable[[str], str] = str) -> Iterator[list[str]]:
        for row in self._rows:
            metrics = (shown(row.metrics.get(name, "")) for name in self.metric_names)
            parameters = (shown(row.parameters.get(name, "")) for name in self.parameter_names)
            yield [*row.first, *metrics, *row.about_result, *parameters, *row.last]


def status_note(trial: Trial) -> str:
    """What a user should know about the trial besides its state and values; it may have many lines."""
    return _status_note(trial, trial.status.full_message)


def _status_note(trial: Trial, message_of: Callable[[Condition], str]) -> str:
    status = trial.status
    told = ["Waiting", "Failed", "MetricsUnavailable", "Killed", "EarlyStopped"]
    # A loss or a skip that cost the trial its result has been told with that.
    cause = (unavailable := status.true_condition("MetricsUnavailable")) and unavailable.reason
    told += ["MetricsIncomplete"] * (cause != "OutputLost") + ["MetricsSkipped"] * (cause != "MetricsSkipped")
    conditions = filter(None, map(status.true_condition, told))
    again = ["it runs again if that goes on"] * status.is_interrupted
    return "; ".join([*_steering(trial), *_disqualifications(trial), *map(message_of, conditions), *again])


def _steering(trial: Trial) -> Iterator[str]:
    if trial.status.excluded:
        changed = trial.status.true_condition(INPUTS_CHANGED)
        yield f"excluded: {changed.message}" if changed else "excluded"
    if trial.status.superseded:
        yield "superseded by a revision"
    if trial.status.replaced_by:
        yield f"replaced by {trial.status.replaced_by}"
    if wish := trial.spec.wish:
        if wish.repeats:
            yield f"repeat of {wish.repeats} with seed {wish.seed}"
        else:
            yield f"rerun of {wish.replaces}" if wish.replaces else "enqueued"


def _disqualifications(trial: Trial) -> Iterator[str]:
    """Why a trial with a result cannot be among the best."""
    if trial.diverged:
        yield "diverged: it ended in nan or infinity"
    if trial.is_partial:
        yield "partial: it cannot win, since training on might have made its result worse"
    for constraint in broken_constraints(trial):
        reported = constraint.metric_name in trial.metrics
        yield f"infeasible: needs {constraint}" + ("" if reported else ", which it did not report")
    for name in missing_objectives(trial):
        yield f"it has no number for the objective {name}"


def short_status_note(trial: Trial) -> str:
    """The status note in one line: its first, which has the cause, and the trial's last output."""
    first, *rest = _status_note(trial, lambda condition: condition.message).split("\n")
    # A trial that 0.1.0 stored has its output in the further lines of its message.
    last = (trial.status.last_output or "\n".join(rest)).rpartition("\n")[2].strip()[:120]
    return f"{first.removesuffix(':')}: {last}" if last else first


def trial_table(experiment: Experiment, trials: Iterable[Trial], members: Iterable[Trial] = ()) -> str:
    """`members` are the experiment's whole front, of which `trials` may hold only some."""
    best, front = experiment.status.current_optimal_trial, set()
    if experiment.spec.objective.additional_objectives:
        front = {each.name for each in members}
    sheet, is_revised = _Sheet(experiment), experiment.revision > 1
    objective = experiment.spec.objective
    redundant = set(objective.step_counters)
    for trial in trials:
        redundant -= {
            name
            for name in redundant & trial.metrics.keys()
            if not objective.repeats_step(name, trial.metrics[name], trial.best_step)
        }
        notes = [
            "best" if best and best.best_trial_name == trial.name else "",
            "front" if trial.name in front else "",
            _NOT_FINAL * (lacks_final_value(experiment, trial) and not trial.is_partial),
            short_status_note(trial),
        ]
        first = (trial.name, trial.status.state, elapsed(trial.status), *[str(trial.revision)] * is_revised)
        sheet.add(trial, first, last=["; ".join(filter(None, notes))])
    for name in redundant:
        sheet.metric_names.pop(name, None)
    own = ["TRIAL", "STATE", "TIME", *["REVISION"] * is_revised]
    header = [*own, *sheet.metric_names, "best_step", *sheet.parameter_names, ""]
    return table(chain([header], sheet.rows(brief)))


def write_csv(file: TextIO, experiment: Experiment, trials: Iterable[Trial]) -> None:
    sheet = _Sheet(experiment)
    for trial in trials:
        status = trial.status
        first = (trial.name, status.state, status.start_time or "", status.completion_time or "")
        sheet.add(
            trial,
            first,
            marks=[
                str(mark).lower()
                for mark in (trial.diverged, not trial.counts, is_partial_in(experiment, trial))
            ],
        )
    own, about_result = (
        ["trial", "state", "start_time", "completion_time"],
        ["best_step", "diverged", "excluded", "partial"],
    )
    metrics = [f"metric:{name}" if name in (*own, *about_result) else name for name in sheet.metric_names]
    header = [*own, *metrics, *about_result]
    header += [f"parameter:{name}" if name in header else name for name in sheet.parameter_names]
    writer = csv.writer(file, lineterminator="\n")
    writer.writerows(map(printable, map(_inert, row)) for row in chain([header], sheet.rows()))


def _inert(cell: str) -> str:
    """A spreadsheet runs a cell that begins like a formula. An apostrophe makes it text."""
    if not cell.startswith(_FORMULA_STARTS) and not cell.lstrip().startswith(_FORMULA_STARTS):
        return cell
    return f"'{cell}" if finite_number(cell) is None else cell
