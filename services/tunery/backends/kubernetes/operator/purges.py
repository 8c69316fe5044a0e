"""Purges that met an outage of the DB manager. A ConfigMap holds them, so that they outlive the operator."""

import asyncio
import logging
from collections.abc import Callable
from typing import TYPE_CHECKING

from tunery.backends.kubernetes.api.http import Api
from tunery.backends.kubernetes.api.resources import CONFIG_MAPS, Object
from tunery.backends.kubernetes.operator.config import OperatorConfig
from tunery.errors import InvalidInput, NotFound, TemporaryError, TuneryError
from tunery.metrics.shipper import calling_db_manager
from tunery.rpc.channel import CALL_TIMEOUT
from tunery.timestamps import now_text
from tunery_proto.observations_pb2 import PurgeTrialsRequest

if TYPE_CHECKING:
    from tunery_proto.observations_pb2_grpc import ObservationsAsyncStub

log = logging.getLogger(__name__)

_NAME = "tunery-pending-purges"
_RETRY_SECONDS = 10.0
_AT_ONCE = 200


class PendingPurges:
    def __init__(
        self,
        api: Api,
        config: OperatorConfig,
        db_manager: "ObservationsAsyncStub",
        exists: Callable[[str], bool],
    ) -> None:
        """`exists` says whether a trial has this name again, as after a restore."""
        self.patience_seconds = config.purge_patience_seconds
        self._api = api
        self._namespace = config.namespace
        self._db_manager = db_manager
        self._exists = exists
        self.names: set[str] = set()
        self._unsaved: set[str] = set()
        self._saving = asyncio.Lock()

    async def add(self, trial_name: str) -> None:
        """Trials that wait here together share one write."""
        self._unsaved.add(trial_name)
        async with self._saving:
            if trial_name in self._unsaved:
                names = set(self._unsaved)
                await self._change(dict.fromkeys(names, now_text()))
                self._unsaved -= names
                self.names |= names

    async def run(self) -> None:
        """Until cancelled. Call it once the trials are listed."""
        is_loaded = False
        while True:
            try:
                if not is_loaded:
                    self.names |= set(
                        (await self._api.find(CONFIG_MAPS, self._namespace, _NAME) or {}).get("data", ())
                    )
                    is_loaded = True
                while self.names:
                    await self._purge(sorted(self.names)[:_AT_ONCE])
            except TuneryError as error:
                log.info("purges are waiting", extra={"count": len(self.names), "cause": str(error)})
            await asyncio.sleep(_RETRY_SECONDS)

    async def _purge(self, names: list[str]) -> None:
        request = PurgeTrialsRequest(trial_names=[name for name in names if not self._exists(name)])
        with calling_db_manager():
            await self._db_manager.PurgeTrials(request, timeout=CALL_TIMEOUT)
        await self._change(dict.fromkeys(names))
        self.names.difference_update(names)

    async def _change(self, data: Object) -> None:
        try:
            await self._api.patch(CONFIG_MAPS, self._namespace, _NAME, {"data": data})
        except NotFound:
            metadata = {"name": _NAME, "namespace": self._namespace}
            added = {name: time for name, time in data.items() if time}
            await self._api.create(CONFIG_MAPS, {"metadata": metadata, "data": added})
        except InvalidInput:
            message = "the DB manager is unavailable, and no more purges can be put off"
            raise TemporaryError(message, reason="DBManagerUnavailable") from None
