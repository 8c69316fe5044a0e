"""Ending a workload: deleting it, or stopping a retained one's containers and keeping their logs."""

from contextlib import suppress

from tunery.backends.kubernetes.api.http import Api
from tunery.backends.kubernetes.api.informer import Informer
from tunery.backends.kubernetes.api.overlay import overlay
from tunery.backends.kubernetes.api.resources import PODS, STOP_LABEL, Object, label
from tunery.backends.kubernetes.objects.pods import HALT, Pod
from tunery.backends.kubernetes.operator.workloads.manifest import clean_up_patch
from tunery.backends.kubernetes.operator.workloads.pod_additions import SIDECAR
from tunery.backends.kubernetes.operator.workloads.train_jobs import is_train_job
from tunery.backends.kubernetes.operator.workloads.workload_status import WorkloadSnapshot
from tunery.errors import InvalidInput, NotFound
from tunery.spec.model.workload_kinds import mapping_at, pod_templates

_USUAL_GRACE_SECONDS = 30


class Terminator:
    def __init__(self, api: Api) -> None:
        self._api = api

    async def end(self, snapshot: WorkloadSnapshot, informer: Informer, *, keep: bool) -> None:
        """Stop a workload that has no result yet. Only a Job with one running pod can be kept."""
        has_begun = snapshot.primary and (snapshot.primary.phase == "Running" or snapshot.primary.is_halted)
        if keep and has_begun and _can_be_halted(snapshot):
            await self._halt(snapshot, informer)
        else:
            await self.delete(snapshot, informer)

    async def ask(self, pods: list[Pod]) -> None:
        """The label reaches the trial as its stop file."""
        for pod in pods:
            if not label(pod.raw, STOP_LABEL):
                patch = {"metadata": {"labels": {STOP_LABEL: "early"}}}
                with suppress(NotFound):
                    await self._api.patch(PODS, pod.raw["metadata"]["namespace"], pod.name, patch)

    async def retain(self, snapshot: WorkloadSnapshot, informer: Informer) -> None:
        """A container that never exits would hold the pod's resources for as long as the Job is kept."""
        if snapshot.is_one_pod_job and any(pod.running_containers() for pod in snapshot.pods):
            await (
                self._halt(snapshot, informer)
                if _can_be_halted(snapshot)
                else self.delete(snapshot, informer)
            )
        patch = clean_up_patch(snapshot.trial)
        if overlay(snapshot.workload, patch) != snapshot.workload:
            await self._patch(snapshot, informer, patch)

    async def delete(self, snapshot: WorkloadSnapshot, informer: Informer) -> None:
        """In the foreground, so that the workload is there for as long as any of its pods is."""
        if snapshot.is_deleted:
            return
        metadata = snapshot.workload["metadata"]
        namespace, name = metadata["namespace"], metadata["name"]
        if is_train_job(snapshot.trial.spec.run_spec) and not snapshot.spec.get("suspend"):
            # Trainer makes a JobSet anew for a TrainJob that is being deleted. A suspended one has no pods.
            with suppress(InvalidInput):
                await self._patch(snapshot, informer, {"spec": {"suspend": True}})
        kept = await self._api.delete(
            informer.resource, namespace, name, uid=metadata["uid"], propagation="Foreground"
        )
        if kept:
            informer.wrote(kept)
        if not _states_grace_period(snapshot):
            # The longer period that was set for the sidecar's sake is not for the trial to use up.
            for pod in snapshot.pods:
                if pod.container(SIDECAR) and pod.running_containers():
                    await self._api.delete(
                        PODS, namespace, pod.name, uid=pod.uid, grace_seconds=_USUAL_GRACE_SECONDS
                    )

    async def halt_pod(self, snapshot: WorkloadSnapshot) -> None:
        if snapshot.primary and snapshot.is_one_pod_job:
            await self._halt_pod(snapshot.primary)

    async def _halt(self, snapshot: WorkloadSnapshot, informer: Informer) -> None:
        if snapshot.spec.get("backoffLimit") != 0:
            await self._patch(snapshot, informer, {"spec": {"backoffLimit": 0}})
        for pod in snapshot.pods:
            await self._halt_pod(pod)

    async def _halt_pod(self, pod: Pod) -> None:
        if not (pod.is_halted or pod.has_ended):
            with suppress(NotFound):
                await self._api.patch(PODS, pod.raw["metadata"]["namespace"], pod.name, {"spec": HALT})

    async def _patch(self, snapshot: WorkloadSnapshot, informer: Informer, patch: Object) -> None:
        metadata = snapshot.workload["metadata"]
        with suppress(NotFound):
            informer.wrote(
                await self._api.patch(informer.resource, metadata["namespace"], metadata["name"], patch)
            )


def _can_be_halted(snapshot: WorkloadSnapshot) -> bool:
    """With these fields, the Job could replace a halted pod whatever its backoffLimit."""
    return snapshot.is_one_pod_job and not {"podFailurePolicy", "backoffLimitPerIndex"} & snapshot.spec.keys()


def _states_grace_period(snapshot: WorkloadSnapshot) -> bool:
    templates = pod_templates(snapshot.trial.spec.run_spec)
    return any("terminationGracePeriodSeconds" in mapping_at(each.template, "spec") for each in templates)
