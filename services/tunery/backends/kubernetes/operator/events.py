"""Kubernetes Events: ours, for `kubectl describe`, and others', which alone report some start-up failures."""

import asyncio
import logging
from collections.abc import Sequence

from tunery.backends.kubernetes.api.http import Api
from tunery.backends.kubernetes.api.informer import Informer
from tunery.backends.kubernetes.api.resources import EVENTS, Object
from tunery.backends.kubernetes.objects.pods import Pod, pick
from tunery.controller.backend import WaitReason
from tunery.errors import TuneryError
from tunery.spec.model.status import Status
from tunery.timestamps import now_text

log = logging.getLogger(__name__)

_MAX_WAITING = 1000
_MAX_MESSAGE = 1024
_GOOD = ("Running", "Restarting", "Succeeded", "EarlyStopped")
_ORDINARY_WAITS = ("SuggestionStarting", "SuggestionPending", "Restarting", "Paused")
# A quota or an admission policy that refuses a pod, and what keeps a scheduled pod from starting.
_STARTUP_FAILURES = ("FailedCreate", "TrainJobResourcesCreationFailed", "FailedMount", "FailedAttachVolume")


class Recorder:
    """Writes Events when it gets to them, and drops them rather than hold anything up."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._waiting: asyncio.Queue[Object] = asyncio.Queue(_MAX_WAITING)

    def announce(self, subject: Object, before: Status, after: Status) -> None:
        """Record each condition that has become true, or true for another reason."""
        for condition in after.conditions:
            was = before.true_condition(condition.type)
            is_new = condition.status == "True" and (was is None or was.reason != condition.reason)
            if is_new and condition.type != "Created" and condition.reason not in _ORDINARY_WAITS:
                message = after.full_message(condition)
                self.record(subject, condition.reason, message, warning=condition.type not in _GOOD)

    def record(self, subject: Object, reason: str, message: str, *, warning: bool) -> None:
        metadata, now = subject["metadata"], now_text()
        event = {
            "metadata": {"generateName": f"{metadata['name']}-", "namespace": metadata["namespace"]},
            "involvedObject": pick(subject, ("apiVersion", "kind"))
            | pick(metadata, ("name", "namespace", "uid")),
            "type": "Warning" if warning else "Normal",
            "reason": reason,
            "message": message[:_MAX_MESSAGE],
            "source": {"component": "tunery"},
            "firstTimestamp": now,
            "lastTimestamp": now,
            "count": 1,
        }
        if not self._waiting.full():
            self._waiting.put_nowait(event)

    async def run(self) -> None:
        while True:
            event = await self._waiting.get()
            try:
                await self._api.create(EVENTS, event)
            except TuneryError as error:
                log.debug("an event was dropped", extra={"cause": str(error)})


class StartupWarnings:
    """The warnings that say why a pod does not exist, or does not start."""

    def __init__(self, api: Api, namespaces: Sequence[str]) -> None:
        self.informer = Informer(
            api,
            EVENTS,
            namespaces,
            trim=_trim,
            group_by=lambda event: str(event["uid"]),
            fields="type=Warning",
        )

    def of(self, subject: Object, since: str = "") -> WaitReason | None:
        """The newest one about this object."""
        events = self.informer.group(subject["metadata"]["namespace"], subject["metadata"]["uid"])
        latest = max(events, key=lambda event: event["time"], default=None)
        return WaitReason(latest["reason"], latest["message"]) if latest and latest["time"] >= since else None

    def before(self, pod: Pod) -> WaitReason | None:
        """What keeps a pod from running. The message goes on from the pod's name."""
        if pod.has_ended or pod.is_deleted:
            return None
        event = self.of(pod.raw) if pod.phase == "Pending" else None
        return pod.blocker() or (event and WaitReason(event.reason, f"cannot start: {event.message}"))


def refused_pod(message: str) -> WaitReason:
    """From the API's refusal of a pod, without the name that is new at each try."""
    cause = message.rpartition(" is forbidden: ")[2]
    return WaitReason(
        "QuotaExceeded" if " quota: " in f" {cause}" else "PodRefused", f"cannot be created: {cause}"
    )


def _trim(event: Object) -> Object | None:
    if not event.get("reason", "").startswith(_STARTUP_FAILURES):
        return None
    return {
        "uid": event["involvedObject"].get("uid", ""),
        "reason": event["reason"],
        "message": event.get("message", "")[:_MAX_MESSAGE],
        "time": event.get("lastTimestamp") or event["metadata"]["creationTimestamp"],
    }
