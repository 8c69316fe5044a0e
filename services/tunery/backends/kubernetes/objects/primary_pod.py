"""Which of a workload's pods is the primary one now, and which attempt it is."""

import json
from typing import NamedTuple

from tunery.backends.kubernetes.api.resources import ATTEMPT_ANNOTATION, Object
from tunery.backends.kubernetes.objects.pods import Pod
from tunery.spec.model.trial import Trial
from tunery.spec.model.workload_kinds import mapping_at, narrowed_to_one_pod

_ANNOTATION = "tunery/primary-pod"


def primary_labels(trial: Trial) -> dict[str, str]:
    """What a pod must carry to be the primary one."""
    is_indexed = (trial.spec.run_spec.get("spec") or {}).get("completionMode") == "Indexed"
    first = {"batch.kubernetes.io/job-completion-index": "0"} if is_indexed else {}
    return narrowed_to_one_pod(trial.spec.run_spec, trial.spec.primary_pod_labels or first)


def is_superseded(workload: Object, trial: Trial) -> bool:
    """It is left from an earlier attempt, and the trial is to be run again."""
    started_for = mapping_at(workload, "metadata", "annotations").get(ATTEMPT_ANNOTATION)
    return not trial.status.launched and (started_for or "0") != str(trial.status.attempt)


class PrimaryPodRecord(NamedTuple):
    """Kept on the workload: pods get deleted, so counting them would not give the same number twice."""

    uid: str
    created: str
    first_attempt: int
    """Each restart of the container within the pod is one more."""
    found_late: bool = False
    """It replaced a pod, and was found only once it ran, or while that pod still did."""

    @classmethod
    def recorded_on(cls, workload: Object) -> "PrimaryPodRecord | None":
        try:
            uid, created, first_attempt, *found_late = json.loads(
                workload["metadata"]["annotations"][_ANNOTATION]
            )
            return cls(str(uid), str(created), int(first_attempt), any(found_late))
        except (KeyError, TypeError, ValueError):
            return None

    def as_patch(self) -> Object:
        return {"metadata": {"annotations": {_ANNOTATION: json.dumps(self)}}}


def primary_container(trial: Trial, pod: Pod) -> str:
    return trial.spec.primary_container_name or pod.raw["spec"]["containers"][0]["name"]


def choose(trial: Trial, pods: list[Pod], recorded: PrimaryPodRecord | None) -> PrimaryPodRecord | None:
    """The recorded pod stays the primary one until it has failed or gone, and another has taken its place."""
    wanted = primary_labels(trial).items()
    candidates = [
        pod for pod in pods if wanted <= pod.labels.items() and pod.container(primary_container(trial, pod))
    ]
    unended = {pod.uid for pod in candidates if _is_lost(pod) and not pod.has_ended}
    attempt = trial.status.attempt
    if recorded:
        if any(pod.uid == recorded.uid and not _is_lost(pod) for pod in candidates):
            return recorded
        attempt = max(attempt, recorded.first_attempt) + 1
        # Creation times are whole seconds, so a successor may seem no younger.
        candidates = [
            pod
            for pod in candidates
            if pod.created > recorded.created or (pod.created == recorded.created and not _is_lost(pod))
        ]
    candidates.sort(key=lambda pod: (pod.created, not _is_lost(pod), pod.name))
    for missed, pod in enumerate(candidates):
        if not _is_lost(pod) or pod is candidates[-1]:
            has_run = pod.status_of(primary_container(trial, pod)).get("containerID")
            found_late = bool((recorded or missed) and (has_run or unended - {pod.uid}))
            return PrimaryPodRecord(pod.uid, pod.created, attempt + missed, found_late)
    return recorded


def _is_lost(pod: Pod) -> bool:
    return pod.phase == "Failed" or (pod.is_deleted and pod.phase != "Succeeded")
