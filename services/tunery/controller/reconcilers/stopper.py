"""Keeps an experiment's early-stopping rules fresh. The trials apply them."""

from collections.abc import Callable

from tunery.controller.backend import Backend, ExperimentKey, WaitReason, wait_reason_for
from tunery.controller.cache import ExperimentCaches, ServiceState
from tunery.controller.remote import wire
from tunery.errors import TemporaryError
from tunery.rpc.channel import CALL_TIMEOUT
from tunery.rpc.status import calling
from tunery_proto import api_pb2 as api

_POLLS_BETWEEN_REFRESHES = 4


class Stopper:
    def __init__(
        self, backend: Backend, caches: ExperimentCaches, wake: Callable[[ExperimentKey], None]
    ) -> None:
        self._backend = backend
        self._caches = caches
        self._wake = wake

    async def reconcile(self, key: ExperimentKey) -> float | None:
        cache = self._caches.get(key)
        if not (cache and cache.addresses and cache.addresses.early_stopping and cache.ledger.active):
            return None
        addresses, service_state = cache.addresses, cache.service_state
        experiment = await self._backend.documents.experiment(key)
        if experiment is None:
            return None
        request = api.GetEarlyStoppingRulesRequest(
            experiment=wire.experiment_message(experiment),
            db_manager_address=addresses.db_manager or await self._backend.services.db_manager(),
            accepts_sufficient_rules=True,
        )
        try:
            channel = await cache.channels.to("stopping", addresses.early_stopping or "")
            with calling("the early-stopping service", reason="EarlyStoppingUnavailable"):
                reply = await cache.to_stopping.rules(channel, request, CALL_TIMEOUT)
            try:
                service_state.rules = [wire.rule_document(rule) for rule in reply.early_stopping_rules]
            except ValueError:
                raise TemporaryError(
                    "the early-stopping service sent a rule that cannot be applied"
                ) from None
        except Exception as error:
            self._set_wait_reason(key, service_state, wait_reason_for(error))
            raise
        self._set_wait_reason(key, service_state, None)
        # Rules may depend on the curves of running trials too.
        return self._backend.poll_seconds * _POLLS_BETWEEN_REFRESHES

    def _set_wait_reason(
        self, key: ExperimentKey, service_state: ServiceState, wait_reason: WaitReason | None
    ) -> None:
        if service_state.stopping_wait != wait_reason:
            service_state.stopping_wait = wait_reason
            self._wake(key)
