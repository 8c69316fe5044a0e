"""Keeps an experiment's early-stopping rules fresh. The trials apply them."""

from collections.abc import Callable

from tunery.controller.backend import Backend, ExperimentKey, Hold, hold_for
from tunery.controller.cache import Advice, Dossiers
from tunery.controller.remote import wire
from tunery.errors import TemporaryError
from tunery.rpc.channel import CALL_TIMEOUT
from tunery.rpc.status import calling
from tunery_proto import api_pb2 as api

_POLLS_BETWEEN_REFRESHES = 4


class Stopper:
    def __init__(self, backend: Backend, dossiers: Dossiers, wake: Callable[[ExperimentKey], None]) -> None:
        self._backend = backend
        self._dossiers = dossiers
        self._wake = wake

    async def reconcile(self, key: ExperimentKey) -> float | None:
        dossier = self._dossiers.get(key)
        if not (dossier and dossier.addresses and dossier.addresses.early_stopping and dossier.ledger.active):
            return None
        addresses, advice = dossier.addresses, dossier.advice
        experiment = await self._backend.documents.experiment(key)
        if experiment is None:
            return None
        request = api.GetEarlyStoppingRulesRequest(
            experiment=wire.experiment_message(experiment),
            db_manager_address=addresses.db_manager or await self._backend.services.db_manager(),
            accepts_sufficient_rules=True,
        )
        try:
            channel = await dossier.channels.to("stopping", addresses.early_stopping or "")
            with calling("the early-stopping service", reason="EarlyStoppingUnavailable"):
                reply = await dossier.to_stopping.rules(channel, request, CALL_TIMEOUT)
            try:
                advice.rules = [wire.rule_document(rule) for rule in reply.early_stopping_rules]
            except ValueError:
                raise TemporaryError(
                    "the early-stopping service sent a rule that cannot be applied"
                ) from None
        except Exception as error:
            self._hold(key, advice, hold_for(error))
            raise
        self._hold(key, advice, None)
        # Rules may depend on the curves of running trials too.
        return self._backend.poll_seconds * _POLLS_BETWEEN_REFRESHES

    def _hold(self, key: ExperimentKey, advice: Advice, hold: Hold | None) -> None:
        if advice.stopping_hold != hold:
            advice.stopping_hold = hold
            self._wake(key)
