"""The backends' conformance suite, on Kubernetes."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from tests.backends.conformance.client_contract import ClientContract
from tests.backends.conformance.controller_contract import ControllerContract
from tests.support.cluster import TUNERY_IMAGE
from tests.support.waiting import eventually
from tunery.backends.client import Observer
from tunery.backends.kubernetes.api.http import connect
from tunery.backends.kubernetes.api.resources import EXPERIMENTS, JOBS, PODS, TRIAL_LABEL
from tunery.backends.kubernetes.api.tasks import Background
from tunery.backends.kubernetes.client.lookup import as_experiment
from tunery.backends.kubernetes.client.submission import submit
from tunery.backends.kubernetes.operator.config import OperatorConfig
from tunery.backends.kubernetes.operator.documents import ClusterDocuments
from tunery.backends.kubernetes.operator.events import Recorder, StartupWarnings
from tunery.backends.kubernetes.operator.suggestion.services import ClusterServices
from tunery.backends.kubernetes.operator.workloads.lifecycle import ClusterWorkloads
from tunery.controller.backend import Backend


def _ignore(*_):
    pass


class NoOutputKept:
    """There is no DB manager before the release."""

    async def SaveOutput(self, *_, **__):
        pass


class ClusterHost:
    def __init__(self, api, namespace):
        self._api, self._namespace = api, namespace
        self._config = OperatorConfig(
            namespace=namespace,
            watch_namespaces=[namespace],
            db_manager="db-manager:6789",
            image=TUNERY_IMAGE,
        )

    async def submit(self, submission):
        name = (await submit(self._api, self._namespace, submission, Observer()))["metadata"]["name"]
        claim = {"status": {"operator": self._config.db_manager}}
        return as_experiment(
            await self._api.patch(EXPERIMENTS, self._namespace, name, claim, subresource="status")
        )

    @asynccontextmanager
    async def backend(self):
        api, config, background = self._api, self._config, Background()
        warnings = StartupWarnings(api, config.watch_namespaces)
        documents = ClusterDocuments(api, config, Recorder(api), _ignore, _ignore)
        workloads = ClusterWorkloads(api, config, documents, warnings, background, NoOutputKept(), _ignore)
        services = ClusterServices(api, config, documents, warnings, _ignore)
        informers = [
            documents.experiments,
            documents.stored_trials,
            workloads.pods.informer,
            *services.informers,
        ]
        try:
            for informer in informers:
                background.start(informer.run())
            await eventually(lambda: all(each.is_filled for each in informers), "the caches to fill")
            yield Backend(documents, workloads, services)
        finally:
            await background.aclose()

    async def edit(self, key, max_trial_count):
        await self._api.patch(EXPERIMENTS, *key, {"spec": {"maxTrialCount": max_trial_count}})

    async def delete(self, key):
        await self._api.delete(EXPERIMENTS, *key)

    async def has_workload(self, trial):
        labels = f"{TRIAL_LABEL}={trial.name}"
        kinds = (self._api.items(kind, self._namespace, labels=labels) for kind in (JOBS, PODS))
        return any(await asyncio.gather(*kinds))


@pytest.mark.node
class TestForTheController(ControllerContract):
    """It needs no release, and so runs before any operator does."""

    @pytest.fixture
    async def host(self, crds, namespace):
        async with connect(None) as api:
            yield ClusterHost(api, namespace.name)


class TestForTheUser(ClientContract):
    @pytest.fixture(scope="class")
    @classmethod
    def place(cls, cluster, release):
        with cluster.namespace() as namespace:
            yield {"kube": True, "namespace": namespace.name}
