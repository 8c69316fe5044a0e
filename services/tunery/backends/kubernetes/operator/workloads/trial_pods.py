"""Finding a workload's pods by their owners.

Pods that another operator makes may lack our labels. They are found among their namespace's unlabelled
pods, which are watched only while such a workload runs there, and are then given the labels.
"""

import asyncio
import json
import time
from contextlib import suppress
from dataclasses import dataclass, field

from tunery.backends.kubernetes.api.http import Api
from tunery.backends.kubernetes.api.informer import Changed, Informer
from tunery.backends.kubernetes.api.resources import JOBS, PODS, TRIAL_LABEL, Object, Resource, label, owners
from tunery.backends.kubernetes.api.tasks import Background
from tunery.backends.kubernetes.objects.pods import Pod, pick, trim_metadata, trim_pod
from tunery.errors import Forbidden, NotFound
from tunery.spec.model.trial import EXPERIMENT_LABEL

_UNLABELLED = f"!{TRIAL_LABEL}"
_NEVER_IN_A_TRIAL = ("ReplicaSet", "DaemonSet", "Node")
_MAX_DEPTH = 4
_MAX_OWNERS_KEPT = 10_000
_ASK_AGAIN_SECONDS = 60.0


@dataclass
class _OrphanPods:
    informer: Informer
    task: asyncio.Task[None]
    wanted_by: set[str] = field(default_factory=set)


class TrialPods:
    def __init__(
        self,
        api: Api,
        namespaces: list[str],
        background: Background,
        changed: Changed,
    ) -> None:
        self._api = api
        self._background = background
        self._lineage = _Lineage(api)
        self._strays: dict[str, _OrphanPods] = {}
        self.informer = Informer(
            api,
            PODS,
            namespaces,
            changed,
            trim=trim_pod,
            group_by=lambda pod: label(pod, TRIAL_LABEL),
            labels=TRIAL_LABEL,
        )

    async def of(self, workload: Object) -> list[Pod]:
        """Its labelled pods. A label alone proves nothing: anyone can copy it."""
        metadata = workload["metadata"]
        return [
            Pod(pod)
            for pod in self.informer.group(metadata["namespace"], metadata["name"])
            if await self._lineage.leads_to(workload, owners(pod))
        ]

    async def adopt(self, workload: Object, resource: Resource) -> None:
        """Label the pods that have appeared without labels. Call `forget` once the trial has ended."""
        if resource == JOBS:
            return
        namespace = workload["metadata"]["namespace"]
        if namespace not in self._strays:
            informer = Informer(
                self._api,
                PODS,
                [namespace],
                trim=trim_metadata,
                group_by=_owners_as_text,
                labels=_UNLABELLED,
                metadata_only=True,
            )
            self._strays[namespace] = _OrphanPods(informer, self._background.start(informer.run()))
        strays = self._strays[namespace]
        strays.wanted_by.add(workload["metadata"]["name"])
        await strays.informer.filled()
        for _, group in strays.informer.groups():
            if await self._lineage.leads_to(workload, json.loads(group)):
                for name in strays.informer.names(namespace, group):
                    await self._label(workload, name)

    async def refresh(self, workload: Object, resource: Resource) -> None:
        """Ask the API itself: the watch of a workload can be ahead of the watch of its pods."""
        namespace, name = workload["metadata"]["namespace"], workload["metadata"]["name"]
        if resource != JOBS:
            for pod in await self._api.items(PODS, namespace, labels=_UNLABELLED, metadata_only=True):
                if await self._lineage.leads_to(workload, owners(pod)):
                    await self._label(workload, pod["metadata"]["name"])
        for pod in await self._api.items(PODS, namespace, labels=f"{TRIAL_LABEL}={name}"):
            self.informer.wrote(pod)

    def forget(self, namespace: str, trial_name: str) -> None:
        if strays := self._strays.get(namespace):
            strays.wanted_by.discard(trial_name)
            if not strays.wanted_by:
                self._strays.pop(namespace).task.cancel()

    async def _label(self, workload: Object, pod_name: str) -> None:
        namespace = workload["metadata"]["namespace"]
        if self.informer.get(namespace, pod_name):
            return
        patch = {
            "metadata": {"labels": pick(workload["metadata"]["labels"], (TRIAL_LABEL, EXPERIMENT_LABEL))}
        }
        with suppress(NotFound):
            self.informer.wrote(await self._api.patch(PODS, namespace, pod_name, patch))


def _owners_as_text(pod: Object) -> str:
    return json.dumps(owners(pod)) if owners(pod) else ""


class _Lineage:
    """Who owns the objects between a workload and its pods, such as a TrainJob's JobSet and its Jobs."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._resources: dict[tuple[str, str], Resource] = {}
        self._owners: dict[str, tuple[list[Object], float]] = {}

    async def leads_to(self, workload: Object, references: list[Object], depth: int = 1) -> bool:
        if any(each["uid"] == workload["metadata"]["uid"] for each in references):
            return True
        if depth < _MAX_DEPTH:
            for reference in references:
                above = await self._owners_of(workload["metadata"]["namespace"], reference)
                if await self.leads_to(workload, above, depth + 1):
                    return True
        return False

    async def _owners_of(self, namespace: str, reference: Object) -> list[Object]:
        uid, kind = reference["uid"], (reference["apiVersion"], reference["kind"])
        known, good_until = self._owners.get(uid, ([], 0.0))
        if time.monotonic() < good_until or reference["kind"] in _NEVER_IN_A_TRIAL:
            return known
        good_until = time.monotonic() + _ASK_AGAIN_SECONDS
        with suppress(Forbidden, NotFound):
            if resource := self._resources.get(kind) or await self._api.discover(*kind):
                self._resources[kind] = resource
                found = await self._api.get(resource, namespace, reference["name"])
                known = owners(found) if found["metadata"]["uid"] == uid else []
                good_until = float("inf")
        if len(self._owners) >= _MAX_OWNERS_KEPT:
            del self._owners[next(iter(self._owners))]
        self._owners[uid] = known, good_until
        return known
