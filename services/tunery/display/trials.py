"""Trials as text."""

import csv
import math
from collections.abc import Sequence
from typing import TextIO

from tunery.display.text import brief, elapsed, table
from tunery.spec.experiment import Experiment
from tunery.spec.trial import Trial

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def _metric_names(experiment: Experiment, trials: Sequence[Trial]) -> list[str]:
    observed = (
        each.name for trial in trials if trial.status.observation for each in trial.status.observation.metrics
    )
    return list(dict.fromkeys([*experiment.spec.objective.metric_names, *observed]))


def _parameter_names(trials: Sequence[Trial]) -> list[str]:
    return list({each.name: None for trial in trials for each in trial.spec.parameter_assignments})


def _values(trial: Trial, metric_names: Sequence[str], parameter_names: Sequence[str]) -> list[str]:
    metrics, parameters = trial.metrics, trial.parameters
    return [
        *(metrics.get(name, "") for name in metric_names),
        *(parameters.get(n, "") for n in parameter_names),
    ]


def remark(trial: Trial) -> str:
    """What a user should know about the trial besides its state and values; it may have many lines."""
    status = trial.status
    told = ("Waiting", "Failed", "MetricsUnavailable", "Killed", "EarlyStopped")
    conditions = (status.holding(each) for each in (*told, "MetricsIncomplete", "MetricsSkipped"))
    return "; ".join(condition.message for condition in conditions if condition)


def first_line(message: str) -> str:
    """A failure's message in one line: its cause, and the last thing that the trial said."""
    cause, _, output = message.partition("; its last output:\n")
    last = output.rpartition("\n")[2].strip()[:120]
    return f"{cause}: {last}" if last else cause.partition("\n")[0]


def trial_table(experiment: Experiment, trials: Sequence[Trial]) -> str:
    metric_names, parameter_names = _metric_names(experiment, trials), _parameter_names(trials)
    best = experiment.status.current_optimal_trial
    rows = [["TRIAL", "STATE", "TIME", *metric_names, *parameter_names, ""]]
    for trial in trials:
        notes = ["best" if best and best.best_trial_name == trial.name else "", first_line(remark(trial))]
        values = map(brief, _values(trial, metric_names, parameter_names))
        rows.append(
            [trial.name, trial.status.state, elapsed(trial.status), *values, "; ".join(filter(None, notes))]
        )
    return table(rows)


def write_csv(file: TextIO, experiment: Experiment, trials: Sequence[Trial]) -> None:
    metric_names, parameter_names = _metric_names(experiment, trials), _parameter_names(trials)
    header = ["trial", "state", "start_time", "completion_time"]
    for prefix, names in (("metric:", metric_names), ("parameter:", parameter_names)):
        for name in names:
            header.append(prefix + name if name in header else name)
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(_inert, header))
    for trial in trials:
        status = trial.status
        row = [trial.name, status.state, status.start_time or "", status.completion_time or ""]
        writer.writerow(map(_inert, (*row, *_values(trial, metric_names, parameter_names))))


def _inert(cell: str) -> str:
    """A spreadsheet runs a cell that begins like a formula. An apostrophe makes it text."""
    if not cell.startswith(_FORMULA_STARTS) and not cell.lstrip().startswith(_FORMULA_STARTS):
        return cell
    try:
        if math.isfinite(float(cell)) and "_" not in cell:
            return cell
    except ValueError:
        pass
    return f"'{cell}"
