"""Experiments and trials as the pages get them, without their templates, which may hold secrets.

Names that users chose are never keys, since JavaScript gives some keys a meaning of their own.
"""

import hashlib
import math
from collections.abc import Mapping
from typing import Any

from tunery.dashboard.networks import layer_choices, network_of
from tunery.display.confirmation import conclusion, finalist_row
from tunery.display.experiments import inactive_stopping, state
from tunery.display.trials import short_status_note, status_note
from tunery.inputs import digests
from tunery.results.scoring import TrialSummary, broken_constraints
from tunery.results.status import best_metrics, is_partial_in
from tunery.spec.model.experiment import Experiment, Parameter
from tunery.spec.model.search_options import ParameterCondition
from tunery.spec.model.status import Confirmation, ExperimentStatus, Status
from tunery.spec.model.trial import PARENT_LABEL, Trial
from tunery.spec.search.grid import planned_trials
from tunery.timestamps import parse_time
from tunery_algorithms.schedulers.pbt import GENERATION_LABEL
from tunery_algorithms.space.dimensions import Listed
from tunery_algorithms.text import any_number, finite_number

View = dict[str, Any]

_MAX_CELL = 200


def _seconds(time: str | None) -> float | None:
    try:
        return parse_time(time).timestamp() if time else None
    except ValueError:
        return None


def _span(status: Status) -> View:
    return {"start": _seconds(status.start_time), "end": _seconds(status.completion_time)}


def _clock(status: ExperimentStatus) -> View:
    """A span as long as the time that the experiment has run, which the page can keep counting."""
    start = _seconds(status.start_time)
    return {"start": start and start + (status.idle_seconds or 0), "end": _seconds(status.clock_stopped_at)}


def experiment_summary(experiment: Experiment, namespace: str) -> View:
    spec, status = experiment.spec, experiment.status
    waiting, ending = status.true_condition("Waiting"), status.true_condition(status.outcome or "")
    best = status.current_optimal_trial
    best_value = best_metrics(experiment).get(spec.objective.objective_metric_name, "")
    return {
        "name": experiment.metadata.name,
        "namespace": namespace,
        "state": state(experiment),
        "waiting": waiting.message if waiting else "",
        "ending": ending.message if ending else "",
        "algorithm": spec.algorithm.algorithm_name,
        "objectives": [
            {"metric": term.metric_name, "type": term.type, "goal": term.goal}
            for term in spec.objective.terms
        ],
        "best": best.best_trial_name if best else "",
        "bestValue": best_value[:_MAX_CELL],
        "bestNumber": finite_number(best_value),
        "budget": planned_trials(experiment),
        "counts": {
            "Succeeded": status.trials_succeeded,
            "EarlyStopped": status.trials_early_stopped,
            "Failed": status.trials_failed,
            "MetricsUnavailable": status.trial_metrics_unavailable,
            "Killed": status.trials_killed,
            "Running": status.trials_running,
            "Created": status.trials_pending,
        },
        "created": _seconds(experiment.metadata.creation_timestamp),
        **_span(status),
        "clock": _clock(status),
    }


def _when(condition: ParameterCondition) -> str:
    if condition.values:
        return f"{condition.when} is {' or '.join(condition.values)}"
    bounds = (("at least", condition.min), ("at most", condition.max))
    return f"{condition.when} is {' and '.join(f'{word} {bound}' for word, bound in bounds if bound)}"


def _declared(parameter: Parameter, conditions: list[ParameterCondition]) -> View:
    space, ordered = parameter.feasible_space, parameter.parameter_type == "discrete"
    needs = " and ".join(_when(each) for each in conditions if each.parameter == parameter.name)
    return {
        "name": parameter.name,
        "type": parameter.parameter_type,
        "min": finite_number(space.min or ""),
        "max": finite_number(space.max or ""),
        "values": space.values and Listed(parameter.name, space.values, ordered=ordered).values,
        "log": space.distribution in ("logUniform", "logNormal"),
        "condition": needs and f"when {needs}",
    }


def experiment_view(experiment: Experiment, namespace: str) -> View:
    spec = experiment.spec
    return experiment_summary(experiment, namespace) | {
        "parameters": [_declared(each, spec.parameter_conditions or []) for each in spec.parameters],
        "constraints": [str(each) for each in spec.objective.constraints or ()],
        "stepCounters": spec.objective.step_counters,
        "refunded": experiment.status.budget_refunded or 0,
        "stopping": spec.early_stopping.algorithm_name if spec.early_stopping else "",
        "inactiveStopping": inactive_stopping(experiment),
        "parallel": spec.parallel_trial_count,
        "resource": experiment.resource_name,
        "inherits": bool(experiment.checkpoint_dir),
        "revision": experiment.revision,
        "revisions": _revisions(experiment),
        "confirmation": _confirmation(experiment.status.confirmation),
    }


def _revisions(experiment: Experiment) -> list[View]:
    """Only the changes to parameters and inputs are told, since the others may quote the template."""
    starts = tuple(f"{each.name}: " for each in experiment.spec.parameters)
    return [
        {
            "number": note.revision,
            "supersedes": note.supersedes,
            "changes": [line for line in (note.summary or "").splitlines() if line.startswith(starts)],
            "inputs": _changed_inputs(experiment, note.revision),
        }
        for note in experiment.notes_after(1)
    ]


def _changed_inputs(experiment: Experiment, revision: int) -> list[str]:
    """From the record of changes, since only the last revision's note keeps its summary."""
    messages = (each.message for each in experiment.status.changes or ())
    told = next((each for each in messages if each.startswith(f"revision {revision}: ")), "")
    return [line for name in digests.recorded(experiment) or () if (line := f"{name} has changed") in told]


def _confirmation(confirmation: Confirmation | None) -> View | None:
    if confirmation is None:
        return None
    return {
        "finalists": [finalist_row(each) for each in confirmation.finalists],
        "winner": confirmation.winner,
        "conclusion": conclusion(confirmation),
    }


class Columns:
    """The names that a row's values go by. A name keeps its place, so that old rows stay right."""

    def __init__(self, names: list[str]) -> None:
        self.names = dict.fromkeys(names)

    def cells(self, values: Mapping[str, str]) -> list[str | None]:
        self.names.update(dict.fromkeys(values))
        return [values[name][:_MAX_CELL] if name in values else None for name in self.names]


def _lineage(experiment: Experiment, trial: Trial) -> View:
    """Under Hyperband, the trials of one `point` differ only in their resource: each promotes the last."""
    if resource := experiment.resource_name:
        point = sorted(each for each in trial.parameters.items() if each[0] != resource)
        return {"point": hashlib.sha256(ascii(point).encode()).hexdigest()[:12]}
    if not (labels := trial.spec.labels):
        return {}
    return {"parent": labels.get(PARENT_LABEL), "generation": finite_number(labels.get(GENERATION_LABEL, ""))}


def trial_row(
    experiment: Experiment, trial: Trial, summary: TrialSummary, parameters: Columns, metrics: Columns
) -> View:
    """Only a trial that may be the best has a `rank`, and a `tier` unless that is all zeros."""
    rank, wish = summary.rank, trial.spec.wish
    marks = {
        "Excluded": trial.status.excluded,
        "Superseded": trial.status.superseded,
        "Replaced": trial.status.replaced_by,
        "Repeat": trial.repeats,
    }
    has_result, diverged = trial.has_result, rank.tier.diverged if rank else trial.diverged
    row = {
        "name": trial.name,
        "index": trial.index,
        "state": trial.status.state,
        "parameters": parameters.cells(layer_choices(trial) or summary.parameters),
        "metrics": metrics.cells(summary.metrics),
        "hasResult": has_result or None,
        "marks": [mark for mark, holds in marks.items() if holds] or None,
        "revision": trial.spec.revision,
        "wish": wish and ("repeat" if wish.repeats else "rerun" if wish.replaces else "enqueued"),
        # A result in text has an infinite loss, which JSON cannot hold and no plot shows.
        "rank": rank.losses if rank and math.isfinite(rank.losses[0]) else None,
        "tier": list(map(float, rank.tier)) if rank and any(rank.tier) else None,
        "note": short_status_note(trial)[:_MAX_CELL],
        "infeasible": (not rank and bool(broken_constraints(trial))) or None,
        "diverged": diverged or None,
        "partial": (not rank and is_partial_in(experiment, trial)) or None,
        "bestStep": trial.best_step,
        **_span(trial.status),
        **_lineage(experiment, trial),
    }
    return {key: value for key, value in row.items() if value not in (None, "")}


def trial_view(trial: Trial) -> View:
    """What the trial's row leaves out or cuts short."""
    observed = trial.status.observation.metrics if trial.status.observation else []
    return {
        "notFinite": [
            [each.name, each.latest[:_MAX_CELL]]
            for each in observed
            if any_number(each.latest) is not None and finite_number(each.latest) is None
        ],
        "parameters": list(trial.parameters.items()),
        "metrics": [
            (name, value)
            for name, value in trial.metrics.items()
            if not trial.spec.objective.repeats_step(name, value, trial.best_step)
        ],
        "statusNote": status_note(trial),
        "attempt": trial.status.attempt + 1,
        "exitCode": trial.status.exit_code,
        "network": network_of(trial),
    }
