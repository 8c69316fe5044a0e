"""The clock of `maxDuration`. It stands still while the experiment is paused, over, or only waiting."""

from tunery.controller.rules.conditions import WAITING
from tunery.spec.model import durations
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.status import ExperimentStatus
from tunery.timestamps import seconds_between


def seconds_left(experiment: Experiment, now: str) -> float | None:
    limit = experiment.spec.max_duration
    return None if limit is None else durations.seconds(limit) - experiment.status.running_seconds(now)


def with_idle_time(experiment: Experiment, now: str) -> ExperimentStatus:
    """The status of an experiment that goes on, with its clock stopped or started as its state says."""
    status = experiment.status
    is_only_waiting = status.true_condition(WAITING) and not status.trials_running
    since = status.clock_stopped_at
    if status.start_time and (experiment.spec.desired_state == "Paused" or is_only_waiting):
        return status.model_copy(update={"idle_since": since or now})
    if since is None:
        return status
    seconds = (status.idle_seconds or 0) + round(seconds_between(since, now))
    return status.model_copy(update={"idle_since": None, "idle_seconds": seconds})


def after_outage(status: ExperimentStatus, last_active: str | None, now: str) -> ExperimentStatus:
    """Stop the clock at the time when the last controller was last known to run, by its own clock."""
    if not (last_active and status.start_time) or status.outcome or status.idle_since:
        return status
    changed = (each.last_update_time or "" for each in status.conditions)
    return status.model_copy(update={"idle_since": min(max(last_active, status.start_time, *changed), now)})
