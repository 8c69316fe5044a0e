"""What a pod's status says, in values and in words."""

from typing import NamedTuple

from tunery.backends.kubernetes.api.resources import Object, is_deleting
from tunery.controller.backend import WaitReason
from tunery.excerpt import describe_exit

HALT = {"activeDeadlineSeconds": 1}
"""In a pod's spec, it has the kubelet stop the containers and keep their logs."""

_METADATA = (
    "name",
    "namespace",
    "uid",
    "resourceVersion",
    "labels",
    "ownerReferences",
    "creationTimestamp",
    "deletionTimestamp",
)
_CONTAINER_STATUS = ("name", "state", "lastState", "restartCount", "containerID")
_ORDINARY_WAITS = ("ContainerCreating", "PodInitializing")
_PULL_FAULTS = ("ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName")


def pick(source: Object, fields: tuple[str, ...]) -> Object:
    return {field: source[field] for field in fields if field in source}


def trim_metadata(found: Object) -> Object:
    return {"metadata": pick(found["metadata"], _METADATA)}


def trim_pod(pod: Object) -> Object:
    """Only what this package reads."""
    spec, status = pod["spec"], pod.get("status", {})
    containers = [
        pick(each, ("name", "image"))
        | {"memoryLimit": each.get("resources", {}).get("limits", {}).get("memory")}
        for each in (*spec["containers"], *spec.get("initContainers", ()))
    ]
    statuses = {
        field: [pick(each, _CONTAINER_STATUS) for each in status.get(field, ())]
        for field in ("initContainerStatuses", "containerStatuses")
    }
    conditions = [
        each for each in status.get("conditions", ()) if each["type"] in ("PodScheduled", "DisruptionTarget")
    ]
    return trim_metadata(pod) | {
        "spec": pick(spec, ("restartPolicy", "activeDeadlineSeconds")) | {"containers": containers},
        "status": pick(status, ("phase", "reason", "message", "podIP"))
        | statuses
        | {"conditions": conditions},
    }


def condition(found: Object, condition_type: str, status: str = "True") -> Object | None:
    """Of any object that has conditions."""
    conditions = (found.get("status") or {}).get("conditions")
    for each in conditions if isinstance(conditions, list) else ():
        if isinstance(each, dict) and (each.get("type"), each.get("status")) == (condition_type, status):
            return each
    return None


class Pod(NamedTuple):
    """A view of what `trim_pod` gave."""

    raw: Object

    @property
    def name(self) -> str:
        return str(self.raw["metadata"]["name"])

    @property
    def uid(self) -> str:
        return str(self.raw["metadata"]["uid"])

    @property
    def created(self) -> str:
        return str(self.raw["metadata"]["creationTimestamp"])

    @property
    def labels(self) -> dict[str, str]:
        return dict(self.raw["metadata"].get("labels", {}))

    @property
    def phase(self) -> str:
        return str(self.raw["status"].get("phase", "Pending"))

    @property
    def has_ended(self) -> bool:
        return self.phase in ("Succeeded", "Failed")

    @property
    def is_disrupted(self) -> bool:
        """It is being ended from outside, so an exit status of 0 does not mean that its work is done."""
        by_kubelet = "reason" in self.raw["status"] and not self.is_halted
        return self.is_deleted or by_kubelet or bool(condition(self.raw, "DisruptionTarget"))

    @property
    def is_deleted(self) -> bool:
        return is_deleting(self.raw)

    @property
    def is_halted(self) -> bool:
        return bool(self.raw["spec"].get("activeDeadlineSeconds") == HALT["activeDeadlineSeconds"])

    def container(self, name: str) -> Object:
        """Its spec; empty if the pod has no such container."""
        return next((each for each in self.raw["spec"]["containers"] if each["name"] == name), {})

    def status_of(self, container: str) -> Object:
        return next((each for each in self._statuses if each["name"] == container), {})

    def state(self, container: str, state: str) -> Object | None:
        """The details, if the container is in this state: waiting, running or terminated."""
        details: Object | None = self.status_of(container).get("state", {}).get(state)
        return details

    def has_succeeded(self, container: str) -> bool:
        """The container exited with 0, and not because it was told to stop."""
        ended = self.state(container, "terminated") or {}
        return ended.get("exitCode") == 0 and not (self.is_disrupted or self.is_halted)

    def last_exit(self, container: str) -> Object | None:
        earlier: Object | None = self.status_of(container).get("lastState", {}).get("terminated")
        return self.state(container, "terminated") or earlier

    def running_containers(self) -> list[str]:
        """Ordinary ones: native sidecars end by themselves."""
        return [
            each["name"] for each in self.raw["status"]["containerStatuses"] if "running" in each["state"]
        ]

    @property
    def _statuses(self) -> list[Object]:
        return [*self.raw["status"]["initContainerStatuses"], *self.raw["status"]["containerStatuses"]]

    def blocker(self) -> WaitReason | None:
        """What keeps it from running. The message goes on from the pod's name."""
        if unscheduled := condition(self.raw, "PodScheduled", "False"):
            why = unscheduled.get("message", "").partition(" preemption: ")[0]
            return WaitReason(unscheduled.get("reason", "Unschedulable"), f"cannot be scheduled: {why}")
        for name in (each["name"] for each in self._statuses):
            waiting = self.state(name, "waiting") or {}
            reason, said = waiting.get("reason", ""), waiting.get("message", "")
            if reason in _PULL_FAULTS:
                image = self.container(name).get("image")
                return WaitReason("ImagePullFailed", f"cannot pull the image {image}: {said or reason}")
            if reason in ("CrashLoopBackOff", "RunContainerError") and (crash := self.crash(name)):
                return crash
            if reason and reason not in _ORDINARY_WAITS:
                return WaitReason(reason, f"cannot start its container {name}: {said or reason}")
        return None

    def crash(self, container: str) -> WaitReason | None:
        """How the container last failed, if it ever did."""
        ended = self.last_exit(container)
        if not ended or not ended["exitCode"]:
            return None
        said = " ".join(ended.get("message", "").split())[-500:]
        if ended.get("reason") == "OOMKilled":
            limit = self.container(container).get("memoryLimit")
            bound = f" at its limit of {limit}" if limit else ""
            return WaitReason(
                "OOMKilled", f"ran out of memory: its container {container} was OOM-killed{bound}"
            )
        if ended.get("reason") in ("StartError", "ContainerCannotRun"):
            return WaitReason("StartError", f"cannot start its container {container}: {said}")
        words = f"failed: its container {container} ended with {describe_exit(ended['exitCode'])}"
        return WaitReason("ContainerFailed", f"{words}: {said}" if said else words)

    def failure(self, primary: str) -> str:
        """Why it failed, going on from its name; empty if nothing in it did."""
        status = self.raw["status"]
        disruption = condition(self.raw, "DisruptionTarget")
        if disruption or status.get("reason") == "Evicted":
            return f"was evicted: {status.get('message') or (disruption or {}).get('message', '')}"
        if self.is_deleted:
            return "was deleted"
        crashes = (self.crash(name) for name in (primary, *(each["name"] for each in self._statuses)))
        crash = next(filter(None, crashes), None)
        return crash.message if crash else f"failed: {status['message']}" if status.get("message") else ""
