"""Whether a `resumable` trial's next attempt goes on from its last, starts clean, or is not worth making."""

from typing import NamedTuple

from tunery.controller.backend import Phase, Workload
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.status import Progress, Stop, TrialStatus

MOST_STALLS = 5


class Reach(NamedTuple):
    """How far a curve has come, by its points that have a step."""

    steps: int = 0
    last_time: str = ""


def begun(experiment: Experiment, status: TrialStatus) -> TrialStatus:
    """The status of a trial whose attempt is about to start."""
    progress = status.progress or Progress(first_attempt=status.attempt)
    return status.model_copy(
        update={"progress": progress if experiment.spec.trial_template.resumable else None}
    )


def without_lost_work(status: TrialStatus, workload: Workload) -> TrialStatus:
    """Nothing goes on from a failure of the trial's own, nor from a curve that has a gap."""
    has_failed = workload.is_retry or (workload.phase is Phase.FAILED and not status.stop)
    return status.model_copy(update={"progress": None}) if has_failed or workload.has_lost_output else status


def after_interruption(progress: Progress, attempt: int, reach: Reach, checkpoint: str | None) -> Progress:
    """Steps tell whether it came further. Only an attempt that gave none is judged by its checkpoint."""
    gave_steps = reach.last_time != progress.last_step_time
    has_saved = bool(checkpoint) and checkpoint != progress.checkpoint
    has_advanced = reach.steps > progress.steps if gave_steps else has_saved
    # With nothing to go on from it will begin again, and no step would show what it repeats.
    begins_again = checkpoint == "" and not reach.steps
    return Progress(
        first_attempt=attempt + 1 if begins_again else progress.first_attempt,
        steps=max(reach.steps, progress.steps),
        last_step_time=reach.last_time,
        checkpoint=checkpoint or progress.checkpoint,
        stalls=0 if has_advanced else progress.stalls + 1,
    )


def reason_to_give_up(progress: Progress, workload: Workload) -> Stop | None:
    if progress.stalls < MOST_STALLS:
        return None
    message = (
        f"it was interrupted {progress.stalls} times in a row without progress, last because "
        f"{workload.message}. Have it save to TUNERY_CHECKPOINT_DIR more often, and load what it finds there"
    )
    return Stop(outcome="Failed", reason="TrialMadeNoProgress", message=message)
