from dataclasses import replace

import pytest

from tests.support.cluster_trials import FROM_FILE, container, job, one_trial
from tests.support.kubernetes_objects import RUNNING, TIME, config, exited, experiment_and_trial, pod
from tunery.backends.kubernetes.objects.pods import HALT
from tunery.backends.kubernetes.objects.primary_pod import PrimaryPodRecord, choose
from tunery.backends.kubernetes.operator.links import Links
from tunery.backends.kubernetes.operator.workloads.collectors import PodCollectors
from tunery.backends.kubernetes.operator.workloads.pod_additions import SIDECAR
from tunery.backends.kubernetes.operator.workloads.workload_status import (
    WorkloadSnapshot,
    ending,
    why_attempts_are_mixed,
)
from tunery.controller.backend import Phase, Workload
from tunery.metrics.shipper import SuccessfulEnd
from tunery.metrics.sidecar.receipt import Receipt
from tunery.metrics.source import CollectionIssues, Point
from tunery.spec.model.status import Progress, TrialStatus

LATER = {"creationTimestamp": "2030-01-01T00:00:09Z"}
DELETED = {"deletionTimestamp": TIME}


def collectors():
    return PodCollectors(Links(config()), snapshot(pod()).trial)


def snapshot(primary, *conditions, **job_spec):
    _, trial = experiment_and_trial(one_trial("search", job(container("true"), **job_spec)))
    status = {"conditions": [each | {"status": "True"} for each in conditions]}
    return WorkloadSnapshot(trial, trial.spec.run_spec | {"status": status}, [primary], primary)


def test_a_one_pod_job_ends_with_its_primary_container():
    assert ending(snapshot(pod(states={"main": exited(0), "proxy": RUNNING}))).phase is Phase.SUCCEEDED
    assert ending(snapshot(pod(states={"main": exited(2), "proxy": RUNNING}))).exit_code == 2
    assert ending(snapshot(pod(states={"main": RUNNING, "proxy": exited(0)}))) is None


@pytest.mark.parametrize(("status", "reason"), [(66, "CheckpointMissing"), (1, "TrialFailed")])
def test_a_missing_checkpoint_is_known_by_the_exit_status_of_the_container_that_copies_it(status, reason):
    copier = {"name": "tunery-checkpoint", "state": exited(status)}
    failed = pod(phase="Failed", states={"main": {"waiting": {}}}, initContainerStatuses=[copier])
    assert ending(snapshot(failed, {"type": "Failed"})).reason == reason


def test_a_failure_is_not_final_while_the_job_may_retry():
    assert ending(snapshot(pod(phase="Failed", states={"main": exited(1)}), backoffLimit=2)) is None


def test_a_job_of_several_pods_ends_only_with_its_conditions():
    done = pod(phase="Succeeded", states={"main": exited(0)})
    assert ending(snapshot(done, completions=2)) is None
    assert ending(snapshot(done, {"type": "Complete"}, completions=2)).phase is Phase.SUCCEEDED


@pytest.mark.parametrize(
    "disruption",
    [
        {"metadata": DELETED},
        {"reason": "Evicted"},
        {"conditions": [{"type": "DisruptionTarget", "status": "True"}]},
    ],
)
def test_a_clean_exit_on_eviction_is_no_success(disruption):
    assert ending(snapshot(pod(states={"main": exited(0)}, **disruption))) is None


def test_a_job_that_counts_an_evicted_pod_as_complete_runs_again():
    """With `podReplacementPolicy: Failed`, it waits for the pod and goes by its exit status."""
    target = {"type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler"}
    evicted = pod(phase="Succeeded", states={"main": exited(0)}, conditions=[target])
    assert ending(snapshot(evicted, {"type": "Complete"})).phase is Phase.INTERRUPTED


@pytest.mark.parametrize(
    ("primary", "reason", "words"),
    [
        (pod(states={"main": exited(137, reason="OOMKilled")}), "BackoffLimitExceeded", "ran out of memory"),
        (pod(reason="Evicted", message="low on disk"), "BackoffLimitExceeded", "was evicted: low on disk"),
        (pod(metadata=DELETED), "DeadlineExceeded", "the Job failed: its own words; pod pod was deleted"),
    ],
)
def test_a_failure_is_told_by_its_cause(primary, reason, words):
    failed = {"type": "Failed", "reason": reason, "message": "its own words"}
    assert words in ending(snapshot(primary, failed)).message


@pytest.mark.parametrize(
    ("reason", "attempt", "phase"),
    [
        ("PreemptionByScheduler", 9, Phase.INTERRUPTED),
        ("TerminationByKubelet", 0, Phase.INTERRUPTED),
        ("TerminationByKubelet", 3, Phase.FAILED),
    ],
)
def test_an_eviction_is_not_the_trials_fault_unless_it_keeps_filling_its_node(reason, attempt, phase):
    target = {"type": "DisruptionTarget", "status": "True", "reason": reason}
    evicted = snapshot(pod(phase="Failed", conditions=[target]), {"type": "Failed"})
    trial = evicted.trial.model_copy(update={"status": TrialStatus(attempt=attempt)})
    assert ending(replace(evicted, trial=trial)).phase is phase


JOB_FAILED = {"type": "Failed", "reason": "BackoffLimitExceeded"}


@pytest.mark.parametrize(
    "lost",
    [
        snapshot(pod(phase="Failed", states={"main": exited(255, reason="Unknown")}), JOB_FAILED),
        snapshot(pod(phase="Failed", reason="NodeLost"), JOB_FAILED),
        replace(snapshot(pod(metadata=DELETED), JOB_FAILED), pods=[]),
        replace(snapshot(pod(), JOB_FAILED), pods=[], primary=None),
    ],
    ids=["restarted", "marked", "removed", "removed unseen"],
)
def test_a_trial_whose_node_is_lost_runs_again_and_in_the_end_counts_as_killed(lost):
    assert ending(lost).phase is Phase.INTERRUPTED
    trial = lost.trial.model_copy(update={"status": TrialStatus(attempt=3)})
    assert ending(replace(lost, trial=trial)).phase is Phase.ABSENT


def test_a_pod_that_broke_its_own_limit_or_that_its_job_removed_was_not_lost():
    unknown = {"main": exited(137, reason="ContainerStatusUnknown")}
    assert ending(snapshot(pod(states=unknown, reason="Evicted"), JOB_FAILED)).phase is Phase.FAILED
    restarting = job(container("true"), pod={"restartPolicy": "OnFailure"})["spec"]["template"]
    removed = replace(snapshot(pod(), JOB_FAILED), pods=[], primary=None)
    removed.spec["template"] = restarting
    assert ending(removed).phase is Phase.FAILED


PUSH = {"collector": {"kind": "Push"}}


@pytest.mark.parametrize(
    ("collector", "restarts", "record", "failed_pods", "words"),
    [
        ({}, 1, PrimaryPodRecord("pod", TIME, 1, found_late=True), 1, ""),
        (FROM_FILE, 0, PrimaryPodRecord("pod", TIME, 1, found_late=True), 1, ""),
        (FROM_FILE, 1, PrimaryPodRecord("pod", TIME, 0), 0, "restarted inside pod"),
        (PUSH, 1, PrimaryPodRecord("pod", TIME, 0), 0, "restarted inside pod"),
        (PUSH, 0, PrimaryPodRecord("pod", TIME, 0), 0, ""),
        (PUSH, 0, PrimaryPodRecord("pod", TIME, 1), 1, ""),
        (PUSH, 0, PrimaryPodRecord("pod", TIME, 1, found_late=True), 1, "the pod that it replaced"),
        (PUSH, 0, PrimaryPodRecord("pod", TIME, 0), 1, "the pod that it replaced"),
    ],
)
def test_attempts_that_cannot_be_told_apart_are_a_gap(collector, restarts, record, failed_pods, words):
    _, trial = experiment_and_trial(
        one_trial("search", job(container("true")), metricsCollectorSpec=collector)
    )
    primary = pod()
    primary.status_of("main")["restartCount"] = restarts
    workload = trial.spec.run_spec | record.as_patch() | {"status": {"failed": failed_pods}}
    gap = why_attempts_are_mixed(WorkloadSnapshot(trial, workload, [primary], primary))
    assert words in gap
    assert bool(words) == bool(gap)


class TestAttempts:
    trial = snapshot(pod()).trial
    first = PrimaryPodRecord("a", TIME, 0)

    def test_the_primary_pod_stays_so_while_it_lives(self):
        assert choose(self.trial, [pod("a"), pod("b", metadata=LATER)], self.first) == self.first

    @pytest.mark.parametrize("remains", [[], [pod("a", "Failed")], [pod("a", metadata=DELETED)]])
    def test_a_successor_is_the_next_attempt_whether_or_not_the_old_pod_is_left(self, remains):
        chosen = choose(self.trial, [*remains, pod("b", metadata=LATER)], self.first)
        assert (chosen.uid, chosen.first_attempt) == ("b", 1)

    def test_a_successor_is_found_in_time_only_between_the_end_of_one_run_and_the_next(self):
        pending = pod("b", "Pending", metadata=LATER, containerStatuses=[])
        assert not choose(self.trial, [pod("a", "Failed"), pending], self.first).found_late
        assert choose(self.trial, [pod("a", metadata=DELETED), pending], self.first).found_late
        assert choose(self.trial, [pod("a", "Failed"), pod("b", metadata=LATER)], self.first).found_late
        assert not choose(self.trial, [pod("a")], None).found_late

    def test_the_record_of_release_0_1_is_read(self):
        annotations = {"tunery/primary-pod": f'["a", "{TIME}", 0]'}
        assert PrimaryPodRecord.recorded_on({"metadata": {"annotations": annotations}}) == self.first

    def test_pods_that_failed_unseen_are_counted(self):
        assert choose(self.trial, [pod("c", metadata=LATER), pod("a", "Failed")], None).first_attempt == 1

    def test_two_failed_pods_of_the_same_second_do_not_take_turns(self):
        assert choose(self.trial, [pod("a", "Failed"), pod("b", "Failed")], self.first) == self.first


@pytest.mark.parametrize(
    ("ended", "gap"),
    [
        (exited(0, message=Receipt(stored=True).termination_message()), ""),
        (
            exited(137, message=Receipt(stored=False, error="it is unavailable").termination_message()),
            "it is unavailable",
        ),
        (exited(137, reason="OOMKilled"), "did not confirm that it had stored every point: pod pod ran out"),
    ],
)
async def test_a_sidecar_that_ended_undrained_is_a_gap(ended, gap):
    done = snapshot(pod(phase="Succeeded", states={"main": exited(0), SIDECAR: ended}))
    result = await collectors().await_points(done, Workload(Phase.SUCCEEDED))
    assert result.phase is Phase.SUCCEEDED
    assert gap in result.issues.gap
    assert bool(gap) == bool(result.issues.gap)
    assert not result.issues.gap_is_past


@pytest.mark.parametrize(("code", "points", "skipped"), [(0, [Point(TIME, "loss", "3", 7)], 0), (143, [], 1)])
async def test_a_sidecars_last_points_count_only_if_the_trial_succeeded(code, points, skipped):
    end = SuccessfulEnd([Point(TIME, "loss", "3", 7)], CollectionIssues())
    message = Receipt(True, attempt=2, issues=CollectionIssues(1), if_succeeded=end).termination_message()
    done = snapshot(
        pod(phase="Succeeded", states={"main": exited(code), SIDECAR: exited(0, message=message)})
    )
    result = await collectors().await_points(done, Workload(Phase.SUCCEEDED))
    assert result.issues.skipped_lines == skipped
    assert [each.attempt for each in result.sources] == [2] * len(points)
    for each in result.sources:
        batch = await each.source.read("", final=True)
        assert (batch.points, (await each.source.read(batch.cursor, final=True)).points) == (points, [])


@pytest.mark.parametrize("ended_first", [True, False])
async def test_halting_a_pod_voids_its_last_points_only_if_the_trial_was_still_running(ended_first):
    end = SuccessfulEnd([Point(TIME, "loss", "3", 7)], CollectionIssues())
    drained = exited(0, message=Receipt(True, if_succeeded=end).termination_message())
    waiting, succeeded = collectors(), Workload(Phase.SUCCEEDED)
    if ended_first:
        slow = snapshot(pod(states={"main": exited(0), SIDECAR: RUNNING}))
        assert (await waiting.await_points(slow, succeeded)).phase is Phase.RUNNING

    halted = snapshot(pod(phase="Failed", states={"main": exited(0), SIDECAR: drained}, spec=HALT))

    assert bool((await waiting.await_points(halted, succeeded)).sources) is ended_first


async def test_a_trial_that_katib_started_waits_for_katibs_collector():
    collecting = snapshot(pod(states={"main": exited(0), "metrics-logger-and-collector": RUNNING}))
    assert (await collectors().await_points(collecting, Workload(Phase.SUCCEEDED))).phase is Phase.RUNNING


EVICTED = {"conditions": [{"type": "DisruptionTarget", "status": "True", "reason": "TerminationByKubelet"}]}


@pytest.mark.parametrize(
    ("primary", "condition", "phase"),
    [
        (pod(states={"main": exited(0)}, **EVICTED), {"type": "Complete"}, Phase.INTERRUPTED),
        (pod(states={"main": exited(143)}, **EVICTED), {"type": "Failed"}, Phase.INTERRUPTED),
        (pod(states={"main": exited(0)}, metadata=DELETED), {"type": "Complete"}, Phase.INTERRUPTED),
        (pod(reason="NodeLost"), {"type": "Failed"}, Phase.INTERRUPTED),
        (pod(metadata=DELETED), {"type": "Failed", "reason": "DeadlineExceeded"}, Phase.FAILED),
        (pod(states={"main": exited(1)}), {"type": "Failed"}, Phase.FAILED),
        (pod(states={"main": exited(0)}), {"type": "Complete"}, Phase.SUCCEEDED),
    ],
)
def test_a_resumable_trial_goes_on_however_often_and_however_cleanly_it_is_ended(primary, condition, phase):
    seen = snapshot(primary, condition)
    trial = seen.trial.model_copy(update={"status": TrialStatus(attempt=20, progress=Progress())})
    assert ending(replace(seen, trial=trial, workload=seen.workload | {"metadata": {}})).phase is phase
