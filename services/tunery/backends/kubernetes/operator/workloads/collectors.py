"""Waiting for containers that store a trial's points by themselves: our sidecar, and Custom collectors."""

import time
from dataclasses import replace

from tunery.backends.kubernetes.objects.pods import Pod
from tunery.backends.kubernetes.operator.links import Links, sidecar_host
from tunery.backends.kubernetes.operator.workloads.pod_additions import SIDECAR
from tunery.backends.kubernetes.operator.workloads.workload_status import WorkloadSnapshot
from tunery.controller.backend import AttemptSource, Phase, WaitReason, Workload
from tunery.errors import TuneryError
from tunery.metrics.sidecar.drain import SIDECAR_PORT, drain
from tunery.metrics.sidecar.receipt import LastPoints, Receipt
from tunery.spec.model.trial import Trial

# In a trial that Katib started.
_KATIB_COLLECTORS = ("metrics-logger-and-collector", "metrics-collector")
_PATIENCE_SECONDS = 300.0
_USUAL_SECONDS = 10.0


class PodCollectors:
    """Of one pod."""

    def __init__(self, links: Links, trial: Trial) -> None:
        self._links = links
        self._credentials = links.to_server(sidecar_host(trial.metadata.namespace or "", trial.name))
        self._receipt: Receipt | None = None
        self._waiting_since: float | None = None
        self._unreachable = ""
        self._has_succeeded = False
        """Remembered, since a pod that is then halted for its sidecar's sake no longer shows it."""

    @property
    def sidecar_is_unreachable(self) -> bool:
        """Only the end of its pod will make it drain."""
        return bool(self._unreachable) and self._waited() > _USUAL_SECONDS

    async def drain(self, pod: Pod, *, final: bool) -> Receipt | None:
        if pod.state(SIDECAR, "running") is None or "podIP" not in pod.raw["status"]:
            return None
        try:
            address = self._links.address(pod.raw["status"]["podIP"], SIDECAR_PORT)
            receipt = await drain(address, self._credentials, final=final)
        except TuneryError as error:
            self._unreachable = str(error)
            return None
        self._unreachable = ""
        return receipt

    async def await_points(self, snapshot: WorkloadSnapshot, result: Workload) -> Workload:
        """The result once they are done; until then, a workload that still runs."""
        pod = snapshot.primary
        if pod is None or not pod.status_of(snapshot.container).get("containerID"):
            return result
        self._waiting_since = self._waiting_since or time.monotonic()
        is_present = any(each.uid == pod.uid for each in snapshot.pods) and not pod.has_ended
        if pod.container(SIDECAR):
            return await self._after_sidecar(snapshot, pod, result, is_present=is_present)
        custom = snapshot.trial.spec.metrics_collector.collector.custom_collector or {}
        for name in filter(pod.container, (custom.get("name", ""), *_KATIB_COLLECTORS)):
            if name == snapshot.container or result.phase is not Phase.SUCCEEDED:
                continue
            if crash := pod.crash(name):
                return with_gap(result, f"pod {pod.name} {crash.message}")
            if pod.state(name, "terminated") is None:
                if not is_present or self._waited() > _PATIENCE_SECONDS:
                    return with_gap(result, f"the collector {name} did not finish")
                return self._waiting("CollectorRunning", f"its collector {name} has not exited yet")
        return result

    async def _after_sidecar(
        self, snapshot: WorkloadSnapshot, pod: Pod, result: Workload, *, is_present: bool
    ) -> Workload:
        self._has_succeeded |= pod.has_succeeded(snapshot.container)
        ended = pod.state(SIDECAR, "terminated")
        last_words = Receipt.parse(ended.get("message", "")) if ended else None
        receipt = self._receipt or last_words
        # While its pod lives, a sidecar that has ended undrained is started again.
        if is_present and not (receipt and receipt.stored):
            receipt = await self.drain(pod, final=snapshot.exit is not None)
            if receipt and not receipt.stored:
                self._waiting_since = time.monotonic()
                message = f"its sidecar cannot store the last points: {receipt.error}"
                return Workload(Phase.RUNNING, wait_reason=WaitReason("DBManagerUnavailable", message))
            if receipt is None and self._waited() < _PATIENCE_SECONDS:
                cause = self._unreachable or "it is not running"
                return self._waiting(
                    "SidecarDraining", f"its sidecar has not confirmed the last points: {cause}"
                )
        if receipt is None:
            crash = pod.crash(SIDECAR)
            cause = f": pod {pod.name} {crash.message}" if crash else ""
            gap = f"the sidecar did not confirm that it had stored every point{cause}"
            return with_gap(result, gap, is_outage=not crash)
        self._receipt = receipt
        result = replace(
            result, attempt=receipt.attempt or 0, issues=receipt.issues, names_seen=receipt.names_seen
        )
        if receipt.stored:
            if receipt.if_succeeded and self._has_succeeded:
                points, issues = receipt.if_succeeded
                last = AttemptSource(result.attempt, LastPoints(points), complete=True, succeeded=True)
                return replace(result, issues=issues, sources=[last])
            return result
        gap = f"the sidecar was ended before it could store every point: {receipt.error}"
        return with_gap(result, gap, is_outage=True)

    def _waited(self) -> float:
        return time.monotonic() - self._waiting_since if self._waiting_since else 0.0

    def _waiting(self, reason: str, message: str) -> Workload:
        return Workload(
            Phase.RUNNING,
            wait_reason=WaitReason(reason, message) if self._waited() > _USUAL_SECONDS else None,
        )


def with_gap(result: Workload, gap: str, *, is_outage: bool = False) -> Workload:
    return replace(result, issues=replace(result.issues, gap=gap, gap_is_past=False, gap_is_outage=is_outage))
