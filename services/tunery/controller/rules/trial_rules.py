"""The decisions about a trial, as pure functions of its document and its workload."""

from enum import Enum, auto

from tunery.controller.backend import Phase, WaitReason, Workload
from tunery.controller.rules import conditions
from tunery.metrics.source import CollectionIssues
from tunery.spec.model import durations
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.status import INTERRUPTION, Stop, TrialStatus
from tunery.spec.model.wishes import Wish
from tunery.timestamps import seconds_between

KILL = Stop(outcome="Killed", reason="TrialKilledByUser", message="the user killed it")
_BLOCKED_SECONDS = 600.0
_MOST_ATTEMPTS_AFTER_OUTAGES = 3


class Step(Enum):
    START = auto()
    FOLLOW = auto()
    """Store its points as they come."""
    STOP = auto()
    RUN_AGAIN = auto()
    CONCLUDE = auto()
    """Store the rest of its points, then record how it ended."""


def next_step(experiment: Experiment, status: TrialStatus, workload: Workload) -> Step:
    if workload.phase in (Phase.PENDING, Phase.RUNNING):
        return Step.STOP if status.stop else Step.FOLLOW
    # A trial that is stopped early is owed a result.
    is_owed_a_result = status.stop and status.stop.outcome == "EarlyStopped" and workload.has_lost_output
    if status.stop and not (is_owed_a_result and workload.phase is Phase.INTERRUPTED):
        return Step.CONCLUDE
    retries_left = (experiment.spec.max_trial_retries or 0) - (status.retries or 0)
    retry = workload.phase is Phase.FAILED and retries_left > 0 and not experiment.status.outcome
    if retry or workload.phase is Phase.INTERRUPTED:
        return Step.RUN_AGAIN
    # A workload that was started and is gone now was deleted by someone. Starting it would run it twice.
    never_started = workload.phase is Phase.ABSENT and not status.launched and status.state == "Created"
    return Step.START if never_started else Step.CONCLUDE


def created(now: str) -> TrialStatus:
    return conditions.enter(TrialStatus(), "Created", "TrialCreated", "the trial is recorded", now)


def reason_to_stop(
    experiment: Experiment,
    status: TrialStatus,
    workload: Workload,
    now: str,
    *,
    is_killed: bool = False,
    search_is_over: bool = False,
) -> Stop | None:
    """Why an unfinished trial must not go on. A workload that has ended keeps its own result."""
    if is_killed and workload.phase is not Phase.SUCCEEDED:
        return KILL
    if workload.phase in (Phase.SUCCEEDED, Phase.FAILED):
        return None
    if experiment.status.outcome or search_is_over:
        return INTERRUPTION
    limit = experiment.spec.max_trial_duration
    # Times are whole seconds, so only a larger difference proves that the limit has passed.
    if limit and workload.phase is Phase.RUNNING and _seconds_run(status, now) > durations.seconds(limit):
        return Stop(
            outcome="Failed", reason="TrialTimedOut", message=f"it ran past maxTrialDuration, {limit}"
        )
    patience = min(_BLOCKED_SECONDS, durations.seconds(limit) if limit else _BLOCKED_SECONDS)
    if workload.wait_reason and workload.blocked_seconds > patience:
        message = f"it could not start in {patience:g} s: {workload.wait_reason.message}"
        return Stop(outcome="Failed", reason="TrialNeverStarted", message=message)
    return None


def _seconds_run(status: TrialStatus, now: str) -> float:
    return seconds_between(status.start_time or now, now) - _seconds_queued(status, now)


def _seconds_queued(status: TrialStatus, now: str) -> int:
    """Since it first ran, as when a queue has preempted it."""
    is_queued = status.start_time and status.state == "Created"
    queued = status.true_condition("Created") if is_queued else None
    since = queued.last_transition_time if queued else None
    return (status.queued_seconds or 0) + round(seconds_between(since or now, now))


def stopped_early(cause: str, *, stops_itself: bool = False) -> Stop:
    return Stop(
        outcome="EarlyStopped", reason="TrialEarlyStopped", message=cause, is_request=stops_itself or None
    )


def stopping(status: TrialStatus, stop: Stop) -> TrialStatus:
    """The first decision gives the outcome. A second one ends the wait for a trial that was only asked."""
    if status.stop:
        stop = status.stop.model_copy(update={"is_request": None})
    return status.model_copy(update={"stop": stop})


def observed(status: TrialStatus, workload: Workload, now: str) -> TrialStatus:
    """The status of a trial whose workload is in this phase."""
    if workload.phase is Phase.ABSENT:
        return status
    if not status.launched or workload.attempt > status.attempt:
        status = status.model_copy(
            update={"launched": True, "attempt": max(status.attempt, workload.attempt)}
        )
    if workload.phase is Phase.PENDING and status.state == "Running":
        status = conditions.enter(status, "Created", "TrialPending", "its workload is queued again", now)
    elif workload.phase is not Phase.PENDING and status.state == "Created":
        times = {
            "start_time": status.start_time or now,
            "queued_seconds": _seconds_queued(status, now) or None,
        }
        status = conditions.enter(status, "Running", "TrialRunning", "the trial is running", now)
        status = status.model_copy(update=times)
    return status


def run_again(status: TrialStatus, workload: Workload, now: str) -> TrialStatus:
    """Back to Created, for a new attempt. Only its `progress` lets anything of the last one count."""
    failed = workload.phase is Phase.FAILED
    retries = (status.retries or 0) + 1 if failed else status.retries
    reason = "TrialRetried" if failed else "TrialInterrupted"
    return _next_attempt(status.model_copy(update={"retries": retries}), reason, workload.message, now)


def after_outage(
    status: TrialStatus, concluded: TrialStatus, issues: CollectionIssues, now: str
) -> TrialStatus:
    """A new attempt in place of a conclusion without a result, if an outage is what lost the points."""
    is_lost = issues.gap_is_outage and concluded.outcome == "MetricsUnavailable"
    # Output that is too much to follow is lost again each time.
    if not is_lost or status.attempt >= _MOST_ATTEMPTS_AFTER_OUTAGES:
        return concluded
    return _next_attempt(status.model_copy(update={"progress": None}), "TrialInterrupted", issues.gap, now)


def corrected(status: TrialStatus, now: str) -> TrialStatus:
    return _next_attempt(status, "TrialCorrected", "its template has been corrected", now)


def resumed(status: TrialStatus, now: str) -> TrialStatus:
    return _next_attempt(status, "TrialInterrupted", "the experiment goes on", now)


def _next_attempt(status: TrialStatus, reason: str, cause: str, now: str) -> TrialStatus:
    fresh = TrialStatus(
        attempt=status.attempt + 1,
        retries=status.retries,
        progress=status.progress,
        excluded=status.excluded,
        replaced_by=status.replaced_by,
        superseded=status.superseded,
        ran_with=status.ran_with,
    )
    return conditions.enter(fresh, "Created", reason, f"{cause}; it runs again", now)


def marked(status: TrialStatus, wish: Wish | None, replaced_by: str | None, now: str) -> TrialStatus:
    """With what a wish or a rerun says of it. An unfinished trial is killed through `reason_to_stop`."""
    if replaced_by:
        status = status.model_copy(update={"replaced_by": replaced_by})
    if wish and not wish.kill:
        return status.model_copy(update={"excluded": bool(wish.exclude) or None})
    if wish and status.is_interrupted:
        killed = conditions.enter(status, KILL.outcome, KILL.reason, KILL.message, now)
        return killed.model_copy(update={"stop": KILL, "completion_time": status.completion_time})
    return status


def with_collection_issues(status: TrialStatus, issues: CollectionIssues, now: str) -> TrialStatus:
    if issues.gap:
        status = conditions.set_side_condition(
            status, "MetricsIncomplete", WaitReason("OutputLost", issues.gap), now
        )
    if issues.skipped_lines:
        message = f"{issues.skipped_lines} skipped; the first: {issues.first_skip}"
        status = conditions.set_side_condition(
            status, "MetricsSkipped", WaitReason("LinesSkipped", message), now
        )
        status = status.model_copy(update={"skipped_lines": issues.skipped_lines})
    return status


def is_scored(status: TrialStatus, workload: Workload) -> bool:
    """Whether an ended trial gets an observation. One that failed or was killed keeps only its points."""
    if workload.has_lost_output:
        return False
    return status.stop.outcome == "EarlyStopped" if status.stop else workload.phase is Phase.SUCCEEDED
