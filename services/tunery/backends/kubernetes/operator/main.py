"""The operator: the shared controller on the Kubernetes backend, for as long as it holds the Lease."""

import asyncio
import logging
import signal
from dataclasses import replace
from functools import partial

import prometheus_client as prometheus

from tunery.backends.kubernetes.api.election import Election
from tunery.backends.kubernetes.api.http import Api, connect
from tunery.backends.kubernetes.api.resources import EXPERIMENTS, SUGGESTIONS, TRIALS, Object
from tunery.backends.kubernetes.api.tasks import Background, first_to_end
from tunery.backends.kubernetes.objects.katib_controller import refuse_beside_katib
from tunery.backends.kubernetes.objects.ownership import operator_of
from tunery.backends.kubernetes.operator import set_aside
from tunery.backends.kubernetes.operator.claims import Claims
from tunery.backends.kubernetes.operator.config import OperatorConfig
from tunery.backends.kubernetes.operator.documents import ClusterDocuments, trial_key
from tunery.backends.kubernetes.operator.events import Recorder, StartupWarnings
from tunery.backends.kubernetes.operator.links import Links
from tunery.backends.kubernetes.operator.monitoring import (
    LifecycleMetrics,
    ReconcileMetrics,
    WaitingMetrics,
    serve_http,
)
from tunery.backends.kubernetes.operator.purges import PendingPurges
from tunery.backends.kubernetes.operator.restoring import Restorer
from tunery.backends.kubernetes.operator.suggestion.services import ClusterServices
from tunery.backends.kubernetes.operator.workloads.lifecycle import ClusterWorkloads
from tunery.controller.backend import Backend, ExperimentKey, TrialKey
from tunery.controller.clock import Clock
from tunery.controller.loop import Controller
from tunery.controller.queue import KeyedQueue
from tunery.errors import Refused, TemporaryError
from tunery.rpc.address import Address
from tunery_proto.observations_pb2_grpc import ObservationsStub

log = logging.getLogger(__name__)

_LOOK_FOR_KATIB_SECONDS = 15.0


class Operator:
    def __init__(self, api: Api, config: OperatorConfig, registry: prometheus.CollectorRegistry) -> None:
        namespaces = config.watch_namespaces
        self._is_leading = False
        self._background = Background()
        self._recorder = Recorder(api)
        self._experiments, self._trials = (
            LifecycleMetrics(registry, "experiment"),
            LifecycleMetrics(registry, "trial"),
        )
        self._waiting = {noun: WaitingMetrics(registry, noun) for noun in ("experiment", "trial")}
        startup_warnings = StartupWarnings(api, namespaces)
        links = Links(config)
        self._channel = links.channel(links.db_manager)
        db_manager = ObservationsStub(self._channel)
        documents = self._documents = ClusterDocuments(
            api, config, self._recorder, self._on_experiment, self._on_trial
        )
        self._workloads = ClusterWorkloads(
            api, config, documents, startup_warnings, self._background, db_manager, self._wake_trial
        )
        services = ClusterServices(
            api, config, documents, startup_warnings, lambda key: self._controller.wake(key)
        )
        self._purges = PendingPurges(
            api, config, db_manager, lambda name: bool(documents.stored_trials.namesakes(name))
        )
        reconciles = ReconcileMetrics(registry)
        self._backend = Backend(
            documents,
            self._workloads,
            services,
            owns_points=documents.owns_points,
            purges=self._purges,
            reconciled=reconciles.record,
            open_channel=links.channel,
        )
        self._moves: KeyedQueue[ExperimentKey] = KeyedQueue(partial(set_aside.move_trials, api), Clock())
        self._restorer = Restorer(api, config.db_manager, documents)
        self._restores = KeyedQueue(self._restorer.reconcile, Clock(), partial(reconciles.record, "restores"))
        claims = Claims(api, config.db_manager, documents)
        self._claims = KeyedQueue(claims.reconcile, Clock(), partial(reconciles.record, "claims"))
        prometheus.Gauge(
            "tunery_operator_leading", "1 in the replica that acts.", registry=registry
        ).set_function(lambda: self._is_leading and not self.why_not_ready())
        prometheus.Gauge(
            "tunery_pending_purges", "Deleted trials whose points are still stored.", registry=registry
        ).set_function(lambda: len(self._purges.names))
        self._informers = (
            documents.experiments,
            documents.stored_trials,
            self._workloads.pods.informer,
            startup_warnings.informer,
            *services.informers,
        )

    def why_not_ready(self) -> str:
        unlisted = [each.resource.plural for each in self._informers if not each.is_filled]
        return f"not listed yet: {', '.join(unlisted)}" if self._is_leading and unlisted else ""

    async def run(self, last_active: str | None = None) -> None:
        """Until cancelled. `last_active` is when the operator before this one last ran."""
        self._controller: Controller = Controller(replace(self._backend, last_active=last_active))
        self._is_leading = True
        try:
            await first_to_end(
                self._control(),
                self._recorder.run(),
                self._moves.run(),
                *(each.run() for each in self._informers),
            )
        finally:
            await self._background.aclose()
            await self._channel.close()

    async def _control(self) -> None:
        # To the controller, an object that is not in a cache does not exist.
        while self.why_not_ready():
            await asyncio.sleep(0.05)
        log.info("ready")
        await first_to_end(
            self._controller.run(), self._claims.run(), self._restores.run(), self._purges.run()
        )

    def _on_experiment(self, before: Object | None, after: Object | None) -> None:
        self._experiments.changed(before, after, is_live=self._documents.experiments.is_filled)
        metadata = (after or before or {})["metadata"]
        key = ExperimentKey(metadata["namespace"], metadata["name"])
        self._waiting["experiment"].changed(before, after)
        self._controller.wake(key)
        self._claims.wake(key)
        if _identity(before) != _identity(after):
            for name in self._documents.stored_trials.names(*key):
                self._controller.wake(TrialKey(key, name))
                self._restores.wake(TrialKey(key, name))
        if set_aside.aside_name(after):
            self._moves.wake(key)

    def _on_trial(self, before: Object | None, after: Object | None) -> None:
        self._trials.changed(before, after, is_live=self._documents.stored_trials.is_filled)
        self._waiting["trial"].changed(before, after)
        if self._restorer.has_work(before, after):
            self._restores.wake(trial_key(after or before or {}))
        for key in {trial_key(found) for found in (before, after) if found}:
            self._controller.wake(key)
            if after is None:
                self._workloads.forget(key.experiment.namespace, key.name)

    def _wake_trial(self, namespace: str, name: str) -> None:
        if found := self._documents.stored_trials.get(namespace, name):
            self._controller.wake(trial_key(found))


def _identity(experiment: Object | None) -> tuple[str, str | None] | None:
    """Its trials are hidden from the controller until it exists and is claimed."""
    return (experiment["metadata"]["uid"], operator_of(experiment)) if experiment else None


async def operate(config: OperatorConfig, listen: Address, context: str | None) -> None:
    """Until SIGTERM or SIGINT. Raises TuneryError if the lease is lost, or Katib's controller is found."""
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    registry = prometheus.CollectorRegistry()
    prometheus.ProcessCollector(registry=registry)
    # The lease has a connection of its own, so that its renewal never queues behind other calls.
    async with connect(context) as api, connect(context) as lease_api:
        await _check_crds(api)
        await refuse_beside_katib(api, config.namespace)
        operator, election = Operator(api, config, registry), Election(lease_api, config.namespace)
        async with serve_http(listen, registry, lambda: str(election.error or operator.why_not_ready())):
            await first_to_end(
                election.lead(lambda: operator.run(election.last_led_at)),
                _watch_for_katib(api, config.namespace),
                stop.wait(),
            )


async def _check_crds(api: Api) -> None:
    for resource in (EXPERIMENTS, TRIALS, SUGGESTIONS):
        if not await api.discover(resource.api_version, resource.kind):
            raise Refused(
                f"the cluster has no kind {resource.kind} in {resource.api_version}: install the chart's CRDs"
            )


async def _watch_for_katib(api: Api, namespace: str) -> None:
    while True:
        await asyncio.sleep(_LOOK_FOR_KATIB_SECONDS)
        try:
            await refuse_beside_katib(api, namespace)
        except TemporaryError as error:
            log.debug("cannot look for Katib's controller", extra={"cause": str(error)})
