"""Keeps each running experiment's suggestion pod up, and says why when it is not."""

import re
from collections.abc import Callable
from contextlib import suppress

from tunery.backends.kubernetes.api.http import STRICT, AlreadyExists, Api
from tunery.backends.kubernetes.api.informer import Informer
from tunery.backends.kubernetes.api.resources import (
    DEPLOYMENTS,
    NETWORK_POLICIES,
    PODS,
    SERVICES,
    SUGGESTION_LABEL,
    Object,
    Resource,
    label,
)
from tunery.backends.kubernetes.objects.pods import Pod, condition, pick, trim_metadata, trim_pod
from tunery.backends.kubernetes.objects.ports import SUGGESTION_PORTS
from tunery.backends.kubernetes.operator.config import OperatorConfig
from tunery.backends.kubernetes.operator.documents import ClusterDocuments
from tunery.backends.kubernetes.operator.events import StartupWarnings, refused_pod
from tunery.backends.kubernetes.operator.links import Links
from tunery.backends.kubernetes.operator.suggestion.pod import REVISION_LABEL, SuggestionPod
from tunery.backends.kubernetes.operator.suggestion.resource import SuggestionObjects
from tunery.backends.kubernetes.operator.volume import ensure_claim
from tunery.controller.backend import ExperimentKey, WaitReason
from tunery.errors import InvalidInput, TemporaryError
from tunery.spec.checks.suggestion_pod import EARLY_STOPPING, SUGGESTION, TEMPLATE_PATH
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.status import ServiceAddresses

_WAYS_OUT = {
    "Unschedulable": f"set tolerations, nodeSelector or resources in {TEMPLATE_PATH}.spec",
    "OOMKilled": f"raise that container's resources.limits.memory in {TEMPLATE_PATH}",
    "QuotaExceeded": f"raise the quota, or set the containers' resources in {TEMPLATE_PATH}",
}


class ClusterServices:
    def __init__(
        self,
        api: Api,
        config: OperatorConfig,
        documents: ClusterDocuments,
        startup_warnings: StartupWarnings,
        wake: Callable[[ExperimentKey], None],
    ) -> None:
        self._api = api
        self._config = config
        self._links = Links(config)
        self._documents = documents
        self._startup_warnings = startup_warnings

        def changed(before: Object | None, after: Object | None) -> None:
            found = after or before or {}
            wake(ExperimentKey(found["metadata"]["namespace"], _experiment_of(found)))

        def informer(resource: Resource, trim: Callable[[Object], Object]) -> Informer:
            scope = config.watch_namespaces
            return Informer(
                api, resource, scope, changed, trim=trim, group_by=_experiment_of, labels=SUGGESTION_LABEL
            )

        self._deployments = informer(DEPLOYMENTS, _trim_deployment)
        self._services = informer(SERVICES, trim_metadata)
        self._pods = informer(PODS, trim_pod)
        self._objects = SuggestionObjects(api, config.watch_namespaces)
        self.informers = (self._deployments, self._services, self._pods, self._objects.informer)

    async def db_manager(self) -> str:
        return self._links.db_manager

    async def ensure(self, experiment: Experiment) -> ServiceAddresses:
        await self._documents.accept(experiment)
        try:
            pod = SuggestionPod(self._config, experiment)
            deployment = await self._deploy(experiment, pod)
        except InvalidInput as error:
            if not experiment.status.trials:
                raise
            # The template may be edited again, so an experiment that has got somewhere is not failed for it.
            raise TemporaryError(str(error), reason="SuggestionInvalid") from None
        await self._have(self._services, pod.service())
        wait_reason = self._wait_reason(deployment)
        await self._objects.running(experiment, wait_reason)
        if wait_reason:
            raise TemporaryError(wait_reason.message, reason=wait_reason.reason)
        return ServiceAddresses(
            suggestion=pod.address(SUGGESTION),
            early_stopping=pod.address(EARLY_STOPPING),
            db_manager=self._config.db_manager if pod.stops_in_plain_text else self._links.db_manager,
        )

    async def release(self, experiment: Experiment) -> None:
        key, is_deleted = ExperimentKey.of(experiment), experiment.metadata.deletion_timestamp
        if experiment.spec.resume_policy == "LongRunning" and not is_deleted:
            if self._deployments.names(*key):
                await self._objects.running(experiment, None)
            return
        for informer in (self._deployments, self._services):
            for found in informer.group(*key):
                await self._delete(informer, found)
        if not is_deleted:
            await self._objects.ended(experiment)

    async def _deploy(self, experiment: Experiment, pod: SuggestionPod) -> Object:
        wanted = pod.deployment()
        if not self._current(self._deployments, wanted):
            await self._links.ensure_certificate(self._api, wanted["metadata"]["namespace"])
            if pod.needs_volume:
                await ensure_claim(self._api, self._config, experiment)
            if self._config.network_policies and (policy := pod.network_policy()):
                with suppress(AlreadyExists):
                    await self._api.create(NETWORK_POLICIES, policy)
        try:
            return await self._have(self._deployments, wanted)
        except InvalidInput as error:
            cause = re.split("is invalid: |strict decoding error: |as a Deployment: ", str(error))[-1]
            raise InvalidInput(f"{TEMPLATE_PATH}: {cause.replace('spec.template.', '')}") from None

    @staticmethod
    def _current(informer: Informer, wanted: Object) -> Object | None:
        found = informer.get(wanted["metadata"]["namespace"], wanted["metadata"]["name"])
        return found if found and label(found, REVISION_LABEL) == label(wanted, REVISION_LABEL) else None

    async def _have(self, informer: Informer, wanted: Object) -> Object:
        """The service keeps no state, so one that differs, such as Katib's, is simply replaced."""
        if found := self._current(informer, wanted):
            return found
        namespace, name = wanted["metadata"]["namespace"], wanted["metadata"]["name"]
        for outdated in informer.group(namespace, _experiment_of(wanted)):
            await self._delete(informer, outdated)
        try:
            created = await self._api.create(informer.resource, wanted, query=STRICT)
        except AlreadyExists:
            message = (
                f"another {informer.resource.kind} has the name {name}: delete it, or rename the experiment"
            )
            raise TemporaryError(message, reason="NameTaken") from None
        informer.wrote(created)
        return created

    async def _delete(self, informer: Informer, found: Object) -> None:
        metadata = found["metadata"]
        await self._api.delete(
            informer.resource, metadata["namespace"], metadata["name"], uid=metadata["uid"]
        )

    def _wait_reason(self, deployment: Object) -> WaitReason | None:
        if deployment.get("status", {}).get("readyReplicas"):
            return None
        cause = self._cause(deployment)
        if cause is None:
            return WaitReason("SuggestionStarting", "the suggestion pod is starting")
        way_out = f"; {_WAYS_OUT[cause.reason]}" if cause.reason in _WAYS_OUT else ""
        return WaitReason(
            f"Suggestion{cause.reason}", f"the suggestion pod {cause.message.rstrip('.')}{way_out}"
        )

    def _cause(self, deployment: Object) -> WaitReason | None:
        for found in self._pods.group(deployment["metadata"]["namespace"], _experiment_of(deployment)):
            pod = Pod(found)
            is_current = label(found, REVISION_LABEL) == label(deployment, REVISION_LABEL)
            if not is_current or pod.is_deleted or pod.has_ended:
                continue
            if cause := self._startup_warnings.before(pod) or next(
                filter(None, map(pod.crash, SUGGESTION_PORTS)), None
            ):
                return cause
        if refusal := condition(deployment, "ReplicaFailure"):
            return refused_pod(refusal.get("message", ""))
        if not deployment["spec"].get("replicas"):
            return WaitReason(
                "ScaledDown",
                f"is not running: its Deployment {deployment['metadata']['name']} has 0 replicas",
            )
        return None


def _experiment_of(found: Object) -> str:
    return label(found, SUGGESTION_LABEL)


def _trim_deployment(found: Object) -> Object:
    return trim_metadata(found) | {
        "spec": pick(found["spec"], ("replicas",)),
        "status": pick(found.get("status", {}), ("readyReplicas", "conditions")),
    }
