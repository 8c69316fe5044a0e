"""What an experiment's status says of its trials."""

from tunery.controller.backend import WaitReason
from tunery.controller.rules import conditions
from tunery.controller.rules.experiment_rules import suggestion_count, wished_count
from tunery.controller.rules.ledger import Ledger
from tunery.results.status import front_record
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.status import (
    ExperimentStatus,
    NamedValue,
    Observation,
    OptimalTrial,
)
from tunery.spec.model.trial import Trial

MAX_LISTED_TRIALS = 50
"""Each list of names in the status holds only the newest, so that the status does not grow."""

_COUNT_FIELDS = {
    "Created": ("trials_pending", "pending_trial_list"),
    "Running": ("trials_running", "running_trial_list"),
    "Succeeded": ("trials_succeeded", "succeeded_trial_list"),
    "Failed": ("trials_failed", "failed_trial_list"),
    "Killed": ("trials_killed", "killed_trial_list"),
    "EarlyStopped": ("trials_early_stopped", "early_stopped_trial_list"),
    "MetricsUnavailable": ("trial_metrics_unavailable", "metrics_unavailable_trial_list"),
}


def with_trial_counts(
    experiment: Experiment, ledger: Ledger, best: Trial | None, now: str
) -> ExperimentStatus:
    """The status with the ledger's counts and its best trials."""
    status, objective = experiment.status, experiment.spec.objective
    update: dict[str, object] = {
        "trials": len(ledger),
        "suggestion_count": suggestion_count(status, ledger),
        "wished_count": wished_count(status, ledger) or None,
        "trials_interrupted": len(ledger.interrupted()) or None,
        "trials_excluded": ledger.excluded or None,
        "trials_superseded": ledger.superseded or None,
        "budget_refunded": ledger.budget_refunded or None,
        "trials_replaced": ledger.replaced or None,
    }
    for state, (count, names) in _COUNT_FIELDS.items():
        update[count] = ledger.count(state)
        update[names] = ledger.newest(state, MAX_LISTED_TRIALS)
    update["current_optimal_trial"] = best and OptimalTrial(
        best_trial_name=best.name,
        parameter_assignments=[NamedValue(name=name, value=text) for name, text in best.parameters.items()],
        observation=best.status.observation or Observation(),
        result=best.status.result,
    )
    update["trials_infeasible"] = ledger.infeasible if objective.constraints else None
    update["trials_diverged"] = ledger.diverged or None
    update["pareto_front"] = (
        front_record(objective, ledger.front) if objective.additional_objectives else None
    )
    status = status.model_copy(update=update)
    notice = _early_stopping_notice(experiment, ledger)
    status = conditions.set_side_condition(status, "EarlyStoppingInactive", notice, now)
    if len(ledger) and status.state == "Created":
        status = conditions.enter(status, "Running", "ExperimentRunning", "the experiment is running", now)
    return status


def _early_stopping_notice(experiment: Experiment, ledger: Ledger) -> WaitReason | None:
    """Why early stopping is on and cannot act."""
    if (cause := ledger.why_not_stoppable()) is None:
        return None
    name = experiment.spec.objective.objective_metric_name
    if cause == "PointsArrivedLate":
        why = (
            f"the values of {name} arrive only as a trial ends. Its output is probably buffered: flush each "
            "line, set PYTHONUNBUFFERED=1, or call tunery.report"
        )
    else:
        why = (
            f"trials end with too few evaluations of {name} to be judged. Report it after each epoch, as "
            "the callbacks in tunery.callbacks do; or lower start_step, if you set it"
        )
    return WaitReason(cause, f"early stopping cannot act, because {why}")
