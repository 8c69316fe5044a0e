"""Reads trials' points from the DB manager that holds them, through the API server's proxy."""

import asyncio
import json
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from urllib.parse import quote

import aiohttp

from tunery.backends.client import Curves
from tunery.backends.kubernetes.api.http import Api, Query
from tunery.backends.kubernetes.api.resources import DB_MANAGER_ANNOTATION, SERVICES
from tunery.backends.kubernetes.objects.ports import READS_PORT, TRIAL_UID_HEADER
from tunery.errors import Forbidden, NotFound, TemporaryError
from tunery.metrics.source import Point
from tunery.rpc.address import Address
from tunery.spec.model.trial import Trial

_UNDER_KATIB = Address("tunery-db-manager.kubeflow", 6789)
_CHART_LABELS = "app.kubernetes.io/name=tunery,app.kubernetes.io/component=db-manager"
_CALLS_AT_ONCE = 4
_PATIENCE = aiohttp.ClientTimeout(sock_connect=10, sock_read=60)


async def db_manager_of(api: Api, trial: Trial) -> Address:
    if recorded := trial.metadata.annotations.get(DB_MANAGER_ANNOTATION):
        return Address.parse(recorded)
    with suppress(Forbidden):
        for service in await api.items(SERVICES, None, labels=_CHART_LABELS):
            if service["metadata"]["name"] != "katib-db-manager":
                return Address("{name}.{namespace}".format_map(service["metadata"]), _UNDER_KATIB.port)
    return _UNDER_KATIB


class StoredPoints:
    def __init__(self, api: Api, db_manager: Address) -> None:
        self._api = api
        name, namespace, *_ = (*db_manager.host.split("."), api.credentials.namespace)
        self._service = f"{namespace}/{name}"
        self._proxy = SERVICES.path(namespace, f"https:{name}:{READS_PORT}", "proxy")

    async def points(self, trial: Trial) -> AsyncIterator[Point]:
        async with self._open(trial, "points") as reply:
            rest = b""
            async for chunk in reply.content.iter_any():
                *lines, rest = (rest + chunk).split(b"\n")
                for page in map(json.loads, lines):
                    if page is None:
                        return
                    for point in page:
                        yield Point(*point)
        raise TemporaryError(f"the DB manager broke off before the last point of {trial.name}: try again")

    async def curves(self, trials: Sequence[Trial], metrics: Sequence[str], max_points: int) -> Curves:
        turns = asyncio.Semaphore(_CALLS_AT_ONCE)
        curves: Curves = {trial.name: {metric: [] for metric in metrics} for trial in trials}

        async def read(trial: Trial, metric: str) -> None:
            async with turns, self._open(trial, "curve", {"metric": metric, "points": max_points}) as reply:
                curves[trial.name][metric] = [(step, value) for step, value in await reply.json()]

        await asyncio.gather(*(read(trial, metric) for trial in trials for metric in metrics))
        return curves

    async def output(self, trial: Trial) -> bytes | None:
        """What was kept when the trial's pod went."""
        async with self._open(trial, "output") as reply:
            text: str | None = await reply.json()
        return None if text is None else text.encode()

    @asynccontextmanager
    async def _open(
        self, trial: Trial, part: str, query: Query | None = None
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        place = f"namespaces/{quote(trial.metadata.namespace or '')}/trials/{quote(trial.name)}/{part}"
        headers = {TRIAL_UID_HEADER: trial.metadata.uid or ""}
        try:
            async with self._api.open(
                "GET", f"{self._proxy}/{place}", query=query, headers=headers, timeout=_PATIENCE
            ) as reply:
                yield reply
        except NotFound:
            message = f"the DB manager's Service {self._service} is gone: is Tunery's chart installed?"
            raise TemporaryError(message, reason="DBManagerUnavailable") from None
        except Forbidden:
            raise
        except TemporaryError as error:
            message = f"the DB manager {self._service} is unavailable: {error}"
            raise TemporaryError(message, reason="DBManagerUnavailable") from None
