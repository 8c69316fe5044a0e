"""The real suggestion service and DB manager, with its SQLite store, reached without a socket."""

import asyncio
from contextlib import aclosing, asynccontextmanager

import grpc

from tunery.controller.backend import ExperimentKey
from tunery.db_manager.admission import Admission
from tunery.db_manager.databases import open_database
from tunery.db_manager.monitor import Monitor
from tunery.db_manager.servicers import DbManagerServicer, ObservationsServicer
from tunery.db_manager.store import Store
from tunery.db_manager.url import DatabaseUrl
from tunery.errors import TemporaryError, TuneryError, Unsupported
from tunery.rpc.status import status_of
from tunery.spec.model.status import ServiceAddresses
from tunery.suggestion.servicer import suggestion_services
from tunery_proto import api_pb2 as api

DB_MANAGER = "db-manager:1"
STOPPING_BAR = 5


class FixedRule:
    """An early-stopping service that stops every trial whose first loss is not a number up to the bar."""

    async def GetEarlyStoppingRules(self, request, _):
        rule = {"name": "loss", "value": str(STOPPING_BAR), "comparison": api.GREATER, "start_step": 1}
        return api.GetEarlyStoppingRulesReply(early_stopping_rules=[rule])


class MemoryServices:
    def __init__(self, database, store):
        self.database = database
        self.running = {}
        """The addresses of each experiment's services."""
        servicers = {
            "DBManager": DbManagerServicer(store, Admission()),
            "Observations": ObservationsServicer(store, Admission()),
        }
        self._listening = {DB_MANAGER: servicers}

    async def db_manager(self):
        return DB_MANAGER

    async def ensure(self, experiment):
        key = ExperimentKey.of(experiment)
        if key not in self.running:
            stopping = f"{key.name}-stopping:1" if experiment.spec.early_stopping else None
            self.running[key] = ServiceAddresses(
                suggestion=f"{key.name}-suggestion:1", early_stopping=stopping, db_manager=DB_MANAGER
            )
            self.restart(key)
        return self.running[key]

    def restart(self, key):
        """The experiment's services start afresh, and hold no history."""
        addresses = self.running[key]
        self._listening[addresses.suggestion] = {
            each.descriptor.name: each.servicer for each in suggestion_services()
        }
        if addresses.early_stopping:
            self._listening[addresses.early_stopping] = {"EarlyStopping": FixedRule()}

    def replace(self, address, servicers):
        self._listening[address] = servicers

    async def release(self, experiment):
        if addresses := self.running.pop(ExperimentKey.of(experiment), None):
            del self._listening[addresses.suggestion]
            self._listening.pop(addresses.early_stopping, None)

    async def push(self, trial_name, point):
        """Report a point as a trial does under the collector kind Push."""
        log = {"time_stamp": point.time, "metric": {"name": point.name, "value": point.value}}
        request = api.ReportObservationLogRequest(
            trial_name=trial_name, observation_log={"metric_logs": [log]}
        )
        await self._listening[DB_MANAGER]["DBManager"].ReportObservationLog(request, None)

    async def values(self, trial_name):
        """Of the stored points of the trial's last attempt."""
        request = api.GetObservationLogRequest(trial_name=trial_name)
        reply = await self._listening[DB_MANAGER]["DBManager"].GetObservationLog(request, None)
        return [each.metric.value for each in reply.observation_log.metric_logs]

    async def answer(self, address, path, request):
        """The reply to a gRPC call; for a streaming one, the list of its replies."""
        service, method = path.rpartition(".")[2].split("/")
        try:
            if address not in self._listening:
                raise TemporaryError(f"nothing listens at {address}")
            if not (handler := getattr(self._listening[address].get(service), method, None)):
                raise Unsupported(f"this server does not offer {path}")
            replies = handler(request, None)
            return await replies if asyncio.iscoroutine(replies) else [reply async for reply in replies]
        except TuneryError as error:
            raise rpc_error(error) from None


def rpc_error(error):
    code, details = status_of(error)
    return grpc.aio.AioRpcError(code, grpc.aio.Metadata(), grpc.aio.Metadata(), details)


class _Stream:
    def __init__(self, replies):
        self._replies = replies

    async def __aiter__(self):
        for reply in await self._replies():
            yield reply

    def cancel(self):
        pass


class MemoryChannel:
    """As much of `grpc.aio.Channel` as the stubs use. Like the real one, it cancels its calls when closed."""

    def __init__(self, answer, address):
        self._answer, self._address = answer, address
        self._calls = []

    def unary_unary(self, path, **_):
        async def call(request, timeout=None):
            sent = type(request).FromString(request.SerializeToString())
            self._calls.append(task := asyncio.ensure_future(self._answer(self._address, path, sent)))
            try:
                return await task
            finally:
                self._calls.remove(task)

        return call

    def unary_stream(self, path, **_):
        return lambda request, timeout=None: _Stream(lambda: self.unary_unary(path)(request))

    async def close(self, grace=None):
        for task in self._calls:
            task.cancel()


@asynccontextmanager
async def memory_services(folder):
    async with (
        aclosing(open_database(DatabaseUrl("sqlite", str(folder / "metrics.db")))) as database,
        aclosing(Monitor(database)) as monitor,
        aclosing(Store(database, monitor)) as store,
    ):
        # The first write turns on waiting for the disk, which would take much of a simulation's time.
        await database.write(lambda session: session.fetch("SELECT 1"))
        await database.read(lambda session: session.execute("PRAGMA synchronous = OFF"))
        await monitor.check(strict=True)
        yield MemoryServices(database, store)
