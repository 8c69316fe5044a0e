import pytest

from tunery.controller.backend import Phase, Workload
from tunery.controller.rules import resumption
from tunery.controller.rules.resumption import Reach
from tunery.spec.model.status import Progress, Stop, TrialStatus

KILLED = Stop(outcome="Killed", reason="TrialKilled", message="")


@pytest.mark.parametrize(
    ("reach", "checkpoint", "stalls"),
    [
        (Reach(4, "later"), "old", 0),
        (Reach(3, "later"), "new", 3),
        (Reach(1, "later"), None, 3),
        (Reach(3, "then"), "new", 0),
        (Reach(3, "then"), "old", 3),
    ],
)
def test_progress_is_a_further_step_or_else_a_new_checkpoint(reach, checkpoint, stalls):
    before = Progress(steps=3, last_step_time="then", checkpoint="old", stalls=2)
    after = resumption.after_interruption(before, 7, reach, checkpoint)
    assert (after.stalls, after.steps, after.first_attempt) == (stalls, max(reach.steps, 3), 0)


@pytest.mark.parametrize(("checkpoint", "first_attempt"), [("", 8), ("saved", 0), (None, 0)])
def test_a_trial_with_neither_steps_nor_a_checkpoint_begins_a_new_curve(checkpoint, first_attempt):
    assert resumption.after_interruption(Progress(), 7, Reach(), checkpoint).first_attempt == first_attempt


@pytest.mark.parametrize(
    ("workload", "stop", "goes_on"),
    [
        (Workload(Phase.INTERRUPTED), None, True),
        (Workload(Phase.FAILED), KILLED, True),
        (Workload(Phase.FAILED), None, False),
        (Workload(Phase.INTERRUPTED, is_retry=True), None, False),
        (Workload(Phase.INTERRUPTED, has_lost_output=True), KILLED, False),
    ],
)
def test_only_an_interruption_is_gone_on_from(workload, stop, goes_on):
    status = resumption.without_lost_work(TrialStatus(progress=Progress(), stop=stop), workload)
    assert (status.progress is not None) == goes_on
