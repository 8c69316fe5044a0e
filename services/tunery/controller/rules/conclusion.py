"""How an ended trial is recorded: its outcome, and whether its points give it a result."""

from collections.abc import Collection, Iterator, Sequence
from typing import Literal, NamedTuple

from tunery.controller.backend import Phase, WaitReason, Workload
from tunery.controller.rules import conditions
from tunery.metrics.formats.line_format import quote
from tunery.metrics.formats.series import BARE
from tunery.metrics.missing_objective import missing_objective
from tunery.metrics.source import CollectionIssues
from tunery.results.trial_result import Scored
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.objective import Objective
from tunery.spec.model.status import Result, Stop, TrialStatus
from tunery.spec.model.trial import Trial
from tunery.spec.search.definition import algorithm_definition
from tunery_algorithms.stopping.registry import first_evaluation_judged
from tunery_algorithms.text import any_number, finite_number

AMBIGUOUS = "MetricAmbiguous"

_REPORTS_ITSELF = {
    "Push": "with the collector kind Push, the trial must call ReportObservationLog",
    "Custom": "a Custom collector must call ReportObservationLog",
}


class Measured(NamedTuple):
    """What is known about the points of a trial that `is_scored`."""

    scored: Scored
    issues: CollectionIssues
    reported: Collection[str] = ()
    """The metrics that it reported or returned, and which are therefore not read from its output."""
    names_seen: Sequence[str] = ()
    """Names in its output that look like metrics, to explain an objective that never came."""
    arrived_late: bool = False
    curve: Sequence[float] = ()


def lacks_an_objective(objective: Objective, result: Result) -> bool:
    return not {term.metric_name for term in objective.terms} <= {each.name for each in result.metrics}


def concluded(
    experiment: Experiment, trial: Trial, workload: Workload, measured: Measured | None, now: str
) -> TrialStatus:
    """The final status."""
    status, stop = trial.status, trial.status.stop
    if measured is None:
        ending = stop or _unscored_ending(workload)
    else:
        objective, observation = trial.spec.objective, measured.scored.observation
        refusal = next(reasons_for_no_result(experiment, objective, measured, was_stopped=bool(stop)), None)
        result = _recorded(experiment, objective, measured, is_usable=refusal is None)
        status = status.model_copy(update={"observation": observation, "result": result})
        ending = refusal or stop or _success(objective, result)
        if not refusal and observation.diverged(objective):
            message = "its objective ended in nan or infinity, so it ranks behind every trial that did not"
            status = conditions.set_side_condition(status, "Diverged", WaitReason("Diverged", message), now)
    status = conditions.enter(status, ending.outcome, ending.reason, ending.message, now)
    # The workload may have ended long before a restarted controller learns of it.
    ended_at = workload.ended_at or now
    return status.model_copy(
        update={
            "exit_code": workload.exit_code,
            "last_output": None if stop else workload.last_output or None,
            "completion_time": ended_at,
            "start_time": status.start_time and min(status.start_time, ended_at),
        }
    )


def _unscored_ending(workload: Workload) -> Stop:
    if workload.phase is Phase.ABSENT:
        message = workload.message or "its workload was deleted before it finished"
        return Stop(outcome="Killed", reason="TrialKilled", message=message)
    return Stop(outcome="Failed", reason=workload.reason, message=workload.message)


def _success(objective: Objective, result: Result) -> Stop:
    name = objective.objective_metric_name
    value = next(each.value for each in result.metrics if each.name == name)
    is_not_finite = any_number(value) is not None and finite_number(value) is None
    caveat = ", which cannot be the best" if is_not_finite else ""
    return Stop(outcome="Succeeded", reason="TrialSucceeded", message=f"{name} is {value}{caveat}")


def _recorded(experiment: Experiment, objective: Objective, measured: Measured, *, is_usable: bool) -> Result:
    result = measured.scored.result
    if not is_usable:
        # Nothing may take the values that happened to be read for the trial's.
        return Result(evaluations=result.evaluations)
    update = {
        "reported": objective.objective_metric_name in measured.reported or None,
        "curve": list(map(repr, measured.curve)) or None,
        "why_not_stoppable": _why_not_stoppable(experiment, measured),
    }
    return result.model_copy(update=update)


def _why_not_stoppable(
    experiment: Experiment, measured: Measured
) -> Literal["TooFewEvaluations", "PointsArrivedLate"] | None:
    if (stopping := experiment.spec.early_stopping) is None:
        return None
    first = first_evaluation_judged(algorithm_definition(stopping)) or 1
    # A trial that has ended cannot be stopped, so it needs an evaluation after the one that is judged.
    if measured.scored.result.evaluations <= first:
        return "TooFewEvaluations"
    return "PointsArrivedLate" if measured.arrived_late else None


def _no_result(message: str, reason: str = "MetricsUnavailable") -> Stop:
    return Stop(outcome="MetricsUnavailable", reason=reason, message=message)


def reasons_for_no_result(
    experiment: Experiment, objective: Objective, measured: Measured, *, was_stopped: bool
) -> Iterator[Stop]:
    """The most telling one first."""
    issues, (_, result, summary) = measured.issues, measured.scored
    # Training and evaluation count the same steps, so `epoch` is one metric under whatever label.
    steps = objective.step_counters
    for name, full_names in issues.series:
        if name not in measured.reported and name not in steps:
            listed = ", ".join(map(quote, full_names))
            message = f"{quote(name)} matches several series: {listed}; name the one that you mean"
            if any(each.startswith(BARE) for each in full_names):
                message += " (`bare` selects the values that have no other label)"
            yield _no_result(message, AMBIGUOUS)

    values = {each.name: each.value for each in result.metrics}
    for name in objective.judged_metric_names:
        if summary.returned(name):
            continue
        only_last = _only_last_counts(objective, name)
        might = f"might have been the value of {quote(name)} that stands for the trial"
        # A trial is stopped early only while nothing is skipped, so here the stop itself has cut a line.
        if not was_stopped and name in (issues.ends_unreadable if only_last else issues.unreadable):
            yield _no_result(f"a skipped number {might}: {issues.first_skip}", "MetricsSkipped")
        if issues.gap and not (only_last and issues.gap_is_past):
            yield _no_result(f"a lost point {might}: {issues.gap}", "OutputLost")
        garbled = summary.metrics[name].garbled
        if garbled and not only_last and any_number(values[name]) is not None:
            yield _no_result(f"{quote(garbled)} is not a number, and {might}", "MetricsSkipped")

    for name in (term.metric_name for term in objective.terms):
        if name not in values:
            note = issues.note or _REPORTS_ITSELF.get(experiment.spec.metrics_collector_spec.kind, "")
            yield _no_result(missing_objective(name, measured.names_seen, note))
        # DARTS searches inside its one trial, whose result is the architecture that it found.
        elif any_number(values[name]) is None and experiment.spec.algorithm.algorithm_name != "darts":
            yield _no_result(f"the objective {quote(name)} is the text {quote(values[name])}; give a number")


def _only_last_counts(objective: Objective, name: str) -> bool:
    if stated := objective.stated_strategy(name):
        return stated == "latest"
    first = objective.objective_metric_name
    return bool(objective.additional_objectives) or objective.strategy(first) == "latest"
