import pytest

from tests.controller.documents import experiment, trial
from tunery.controller.backend import Phase, Workload
from tunery.controller.rules import trial_rules as rules
from tunery.controller.rules.trial_rules import Step
from tunery.spec.model.status import Stop, TrialStatus


def test_the_time_limit_does_not_count_the_time_for_which_a_trial_is_queued_again():
    limited, status, ended_at = experiment(max_trial_duration="10m"), trial(0).status, None
    for minute in range(60):
        is_queued = minute < 2 or 6 <= minute < 30 or 33 <= minute < 40
        workload, now = (
            Workload(Phase.PENDING if is_queued else Phase.RUNNING),
            f"2030-01-01T00:{minute:02}:00Z",
        )
        if stop := rules.reason_to_stop(limited, status, workload, now):
            ended_at = minute, stop.reason
            break
        status = rules.observed(status, workload, now)
    assert (ended_at, status.queued_seconds) == ((44, "TrialTimedOut"), 31 * 60)


KILLED = Stop(outcome="Killed", reason="TrialKilled", message="the experiment has ended")


@pytest.mark.parametrize(
    ("stop", "phase", "step"),
    [
        (None, Phase.INTERRUPTED, Step.RUN_AGAIN),
        (rules.stopped_early("it is behind"), Phase.INTERRUPTED, Step.RUN_AGAIN),
        (rules.stopped_early("it is behind"), Phase.FAILED, Step.CONCLUDE),
        (KILLED, Phase.INTERRUPTED, Step.CONCLUDE),
    ],
)
def test_a_trial_that_lost_output_is_never_scored_and_runs_again_if_a_result_is_wanted(stop, phase, step):
    status, workload = TrialStatus(stop=stop), Workload(phase, has_lost_output=True)

    assert rules.next_step(experiment(), status, workload) is step
    assert not rules.is_scored(status, workload)
