"""How a workload stands, from its conditions and its pods. Pure functions."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from tunery.backends.kubernetes.api.resources import ATTEMPT_ANNOTATION, Object, is_deleting
from tunery.backends.kubernetes.objects.pods import Pod, condition
from tunery.backends.kubernetes.objects.primary_pod import PrimaryPodRecord, primary_container
from tunery.backends.kubernetes.operator.events import StartupWarnings, refused_pod
from tunery.backends.kubernetes.operator.workloads.trial_files import PREPARER
from tunery.controller.backend import Phase, WaitReason, Workload
from tunery.errors import CheckpointMissing
from tunery.spec.model.trial import Trial
from tunery.spec.model.workload_kinds import is_job, mapping_at
from tunery.spec.template.gjson import matches
from tunery.timestamps import parse_time

_USUAL_DELAY = timedelta(seconds=30)
_MAX_PRESSURE_EVICTIONS = 3
_MAX_LOST_NODES = 3
_POD_REASONS_OF_A_LOST_NODE = ("NodeLost", "NodeShutdown", "Shutdown", "Terminated")
_EXIT_REASONS_OF_A_LOST_NODE = ("Unknown", "ContainerStatusUnknown")


@dataclass(frozen=True)
class WorkloadSnapshot:
    trial: Trial
    workload: Object
    pods: list[Pod]
    primary: Pod | None
    """As it was last seen: it may be gone."""

    @property
    def container(self) -> str:
        return primary_container(self.trial, self.primary) if self.primary else ""

    @property
    def exit(self) -> Object | None:
        """How the primary container ended, if it has."""
        return self.primary.state(self.container, "terminated") if self.primary else None

    @property
    def spec(self) -> Object:
        return mapping_at(self.workload, "spec")

    @property
    def kind(self) -> str:
        return str(self.trial.spec.run_spec.get("kind"))

    @property
    def is_one_pod_job(self) -> bool:
        counts = (self.spec.get(field) or 1 for field in ("parallelism", "completions"))
        return is_job(self.trial.spec.run_spec) and max(counts) == 1

    @property
    def is_deleted(self) -> bool:
        return is_deleting(self.workload)

    @property
    def failed_in_a_live_pod(self) -> bool:
        """A Job does not notice such a failure while any other container runs."""
        return bool(
            self.is_one_pod_job
            and self.primary
            and not (self.primary.has_ended or self.primary.is_disrupted)
            and self.primary.raw["spec"].get("restartPolicy") == "Never"
            and self.exit
            and self.exit["exitCode"]
        )


def ending(snapshot: WorkloadSnapshot) -> Workload | None:
    """The result, if there is one. Collectors may still be at work."""
    spec, ended = snapshot.trial.spec, snapshot.exit or {}
    undisturbed = snapshot.primary is not None and not snapshot.primary.is_disrupted
    job_failed = is_job(spec.run_spec) and condition(snapshot.workload, "Failed")
    last_try = snapshot.spec.get("backoffLimit") == 0 and "podFailurePolicy" not in snapshot.spec
    if snapshot.is_one_pod_job and undisturbed and ended.get("exitCode") == 0:
        phase = Phase.SUCCEEDED
    elif (
        job_failed or _holds(spec.failure_condition, snapshot) or (last_try and snapshot.failed_in_a_live_pod)
    ):
        phase = Phase.INTERRUPTED if _was_evicted(snapshot) else Phase.FAILED
        if phase is Phase.FAILED and not snapshot.trial.status.progress and (loss := _lost_node(snapshot)):
            # It may itself be what brings nodes down, so in the end it counts as killed.
            runs_again = snapshot.trial.status.attempt < _MAX_LOST_NODES
            return Workload(Phase.INTERRUPTED if runs_again else Phase.ABSENT, message=loss)
    elif _holds(spec.success_condition, snapshot):
        # A Job is complete also if its program answered an eviction by exiting with 0, as Lightning does.
        phase = Phase.INTERRUPTED if snapshot.is_one_pod_job and _was_evicted(snapshot) else Phase.SUCCEEDED
    else:
        return None
    if snapshot.trial.status.progress and (cause := _interruption(snapshot, phase)):
        return Workload(Phase.INTERRUPTED, message=cause, checkpoint=_checkpoint(snapshot))
    return Workload(
        phase,
        message="" if phase is Phase.SUCCEEDED else _why_failed(snapshot),
        reason=CheckpointMissing.reason if _lacks_its_checkpoint(snapshot) else "TrialFailed",
        exit_code=ended.get("exitCode"),
        ended_at=ended.get("finishedAt") if snapshot.is_one_pod_job and undisturbed else None,
    )


def _interruption(snapshot: WorkloadSnapshot, phase: Phase) -> str:
    """Of a resumable trial, which may save and exit with 0, and whose progress limits how often it runs."""
    pod = snapshot.primary
    is_overdue = (condition(snapshot.workload, "Failed") or {}).get("reason") == "DeadlineExceeded"
    is_cut_short = phase is not Phase.SUCCEEDED or (pod is not None and pod.is_disrupted)
    if is_overdue or not is_cut_short:
        return ""
    if _was_evicted(snapshot):
        return "its pod was evicted or pre-empted"
    if snapshot.is_one_pod_job and pod and pod.is_deleted and not (pod.is_halted or snapshot.is_deleted):
        return f"pod {pod.name} was deleted"
    return _lost_node(snapshot)


def _lacks_its_checkpoint(snapshot: WorkloadSnapshot) -> bool:
    exits = (pod.last_exit(PREPARER) for pod in [*filter(None, [snapshot.primary]), *snapshot.pods])
    return any(each and each.get("exitCode") == CheckpointMissing.exit_status for each in exits)


def _checkpoint(snapshot: WorkloadSnapshot) -> str | None:
    """As the pod found it at its start, so progress is seen one attempt late."""
    prepared = snapshot.primary.state(PREPARER, "terminated") if snapshot.primary else None
    return (prepared and not prepared["exitCode"] and prepared.get("message")) or None


def _was_evicted(snapshot: WorkloadSnapshot) -> bool:
    """A pod that breaks its own limits is evicted without this condition."""
    pods = (
        [snapshot.primary]
        if snapshot.primary and snapshot.is_one_pod_job
        else [*filter(None, [snapshot.primary]), *snapshot.pods]
    )
    reasons = {found.get("reason") for pod in pods if (found := condition(pod.raw, "DisruptionTarget"))}
    if snapshot.trial.status.attempt >= _MAX_PRESSURE_EVICTIONS and not snapshot.trial.status.progress:
        # It may itself be what fills the node, and would then be run for ever.
        reasons.discard("TerminationByKubelet")
    return bool(reasons)


def _lost_node(snapshot: WorkloadSnapshot) -> str:
    """How a pod was lost with its node, if one was. A node that fails cannot mark its pods as disrupted."""
    for pod in [*filter(None, [snapshot.primary]), *([] if snapshot.is_one_pod_job else snapshot.pods)]:
        reason = pod.raw["status"].get("reason")
        ended = pod.state(primary_container(snapshot.trial, pod), "terminated") or {}
        is_unexplained = not reason and not pod.is_deleted
        if reason in _POD_REASONS_OF_A_LOST_NODE or (
            is_unexplained and ended.get("reason") in _EXIT_REASONS_OF_A_LOST_NODE
        ):
            return f"the node of pod {pod.name} was lost or restarted"
    # Under OnFailure, or past its deadline, a Job deletes its pod itself.
    keeps_failed_pods = (
        snapshot.is_one_pod_job
        and mapping_at(snapshot.spec, "template", "spec").get("restartPolicy") == "Never"
        and (condition(snapshot.workload, "Failed") or {}).get("reason") == "BackoffLimitExceeded"
    )
    if keeps_failed_pods and not snapshot.pods and not snapshot.exit:
        return "its pod disappeared without an exit status, as when its node is lost"
    return ""


def why_attempts_are_mixed(snapshot: WorkloadSnapshot) -> str:
    """Why the stored points may not be those of one run of the primary container; empty if they are.

    A log belongs to one run. A sidecar knows its pod, but not the runs in it. A pushed point names neither,
    so it belongs to the attempt that was open when it came.
    """
    collector, pod = snapshot.trial.spec.metrics_collector, snapshot.primary
    if collector.reads_output or pod is None:
        return ""
    if pod.status_of(snapshot.container).get("restartCount"):
        return (
            f"its container restarted inside pod {pod.name}, and the collector {collector.kind} cannot tell "
            "the points of the runs apart; with restartPolicy Never, each run gets a pod of its own"
        )
    record = PrimaryPodRecord.recorded_on(snapshot.workload)
    if collector.needs_sidecar or record is None:
        return ""
    started_for = mapping_at(snapshot.workload, "metadata", "annotations").get(ATTEMPT_ANNOTATION, "0")
    missed_a_pod = (
        snapshot.is_one_pod_job
        and mapping_at(snapshot.workload, "status").get("failed")
        and not (pod.phase == "Failed" or pod.is_deleted)
        and str(record.first_attempt) == started_for
    )
    if record.found_late or missed_a_pod:
        return f"the points of pod {pod.name} cannot be told from those of the pod that it replaced"
    return ""


def _holds(path: str | None, snapshot: WorkloadSnapshot) -> bool:
    return bool(path) and matches(path or "", snapshot.workload)


def _why_failed(snapshot: WorkloadSnapshot) -> str:
    pods = [*filter(None, [snapshot.primary]), *snapshot.pods]
    failures = (f"pod {pod.name} {why}" for pod in pods if (why := pod.failure(snapshot.container)))
    in_a_pod = next(failures, "")
    stated = (
        condition(snapshot.workload, "Failed")
        or condition(snapshot.workload, "Succeeded", "False")
        or mapping_at(snapshot.workload, "status")
    )
    if in_a_pod and (stated.get("reason") == "BackoffLimitExceeded" or not stated.get("message")):
        return in_a_pod
    cause = stated.get("message") or "its failureCondition matches"
    return "; ".join(filter(None, (f"the {snapshot.kind} failed: {cause}", in_a_pod)))


def progress(snapshot: WorkloadSnapshot, startup_warnings: StartupWarnings, now: datetime) -> Workload:
    """Of a workload that has no result yet."""
    if _is_suspended(snapshot) and not snapshot.is_deleted:
        queue = snapshot.workload["metadata"].get("labels", {}).get("kueue.x-k8s.io/queue-name")
        state = f"waits in the queue {queue}" if queue else "is suspended"
        return Workload(
            Phase.PENDING, wait_reason=WaitReason("WorkloadSuspended", f"its {snapshot.kind} {state}")
        )
    primary = snapshot.primary
    began = primary and (
        primary.state(snapshot.container, "running") or primary.last_exit(snapshot.container)
    )
    return Workload(
        Phase.RUNNING if began else Phase.PENDING, wait_reason=_wait_reason(snapshot, startup_warnings, now)
    )


def _is_suspended(snapshot: WorkloadSnapshot) -> bool:
    spec = snapshot.spec
    waits = spec.get("status") in ("PipelineRunPending", "TaskRunPending")
    return bool(waits or spec.get("suspend") or mapping_at(spec, "runPolicy").get("suspend"))


def _wait_reason(
    snapshot: WorkloadSnapshot, startup_warnings: StartupWarnings, now: datetime
) -> WaitReason | None:
    def is_overdue(time: str | None) -> bool:
        return bool(time) and now - parse_time(time or "") > _USUAL_DELAY

    metadata, kind = snapshot.workload["metadata"], snapshot.kind
    if snapshot.is_deleted:
        stuck = WaitReason(
            "WorkloadTerminating", f"its {kind} is being deleted, and its pods have not ended yet"
        )
        return stuck if is_overdue(metadata["deletionTimestamp"]) else None
    for pod in snapshot.pods:
        if blocker := startup_warnings.before(pod):
            return WaitReason(blocker.reason, f"pod {pod.name} {blocker.message}")
    live = [pod for pod in snapshot.pods if not pod.has_ended]
    # A refusal that is older than the newest pod has been overcome.
    refusal = startup_warnings.of(
        snapshot.workload, since=max((pod.created for pod in snapshot.pods), default="")
    )
    if refusal and not (live and snapshot.is_one_pod_job):
        reason, message = refused_pod(refusal.message)
        return WaitReason(reason, f"a pod of its {kind} {message}")
    if live:
        return None
    if snapshot.primary is None and not snapshot.pods:
        absent = WaitReason("NoPods", f"its {kind} has no pod yet: is the operator of that kind running?")
        return absent if is_overdue(metadata["creationTimestamp"]) else None
    if (
        snapshot.primary
        and snapshot.spec.get("backoffLimit")
        and (why := snapshot.primary.failure(snapshot.container))
    ):
        return WaitReason(
            "Retrying", f"pod {snapshot.primary.name} {why}; the Job's backoffLimit may allow another"
        )
    unjudged = f"its pods have ended, but its {kind} matches neither successCondition nor failureCondition"
    return WaitReason("NoVerdict", unjudged) if is_overdue((snapshot.exit or {}).get("finishedAt")) else None
