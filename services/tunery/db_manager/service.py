"""The DB manager as a running service."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager

from tunery.db_manager.admission import Admission
from tunery.db_manager.databases import open_database
from tunery.db_manager.monitor import Monitor
from tunery.db_manager.reports_port import reports_port
from tunery.db_manager.servicers import DbManagerServicer, ObservationsServicer
from tunery.db_manager.store import Store
from tunery.db_manager.url import DatabaseUrl
from tunery.rpc.address import SocketPath
from tunery.rpc.server import Server, ServerOptions, Service
from tunery_proto import api_pb2, api_pb2_grpc, observations_pb2, observations_pb2_grpc

# Long enough that a healthy database is ready for the first call, and short enough for a liveness probe.
_FIRST_CHECK_SECONDS = 5.0


@asynccontextmanager
async def db_manager(
    url: DatabaseUrl,
    options: ServerOptions,
    *,
    initialize: bool = True,
    admission: Admission | None = None,
    reports: socket.socket | None = None,
) -> AsyncIterator[Server]:
    """Serve for the length of the block, whether or not the database is there."""
    async with AsyncExitStack() as stack:
        database = await stack.enter_async_context(aclosing(open_database(url)))
        monitor = await stack.enter_async_context(aclosing(Monitor(database, initialize=initialize)))
        store = await stack.enter_async_context(aclosing(Store(database, monitor)))

        first_check = asyncio.create_task(monitor.check(strict=True))
        stack.push_async_callback(_stop, first_check)
        await asyncio.wait([first_check], timeout=None if url.kind == "sqlite" else _FIRST_CHECK_SECONDS)
        if first_check.done():
            first_check.result()

        admission = admission or Admission()
        services = _services(store, admission)
        server = await stack.enter_async_context(Server(services, options, ready=monitor.ready))
        if reports and isinstance(server.address, SocketPath):
            servicer = DbManagerServicer(store, admission)
            await stack.enter_async_context(reports_port(servicer, reports, server.address.for_reports))

        async def watch() -> None:
            await asyncio.wait([first_check])
            await monitor.watch(server.set_ready)

        stack.push_async_callback(_stop, asyncio.create_task(watch()))
        yield server


async def serve_db_manager(
    url: DatabaseUrl, options: ServerOptions, *, initialize: bool, reports: socket.socket | None = None
) -> None:
    async with db_manager(url, options, initialize=initialize, reports=reports) as server:
        await server.wait_for_shutdown()


def _services(store: Store, admission: Admission) -> list[Service]:
    return [
        Service(
            api_pb2.DESCRIPTOR.services_by_name["DBManager"],
            api_pb2_grpc.add_DBManagerServicer_to_server,
            DbManagerServicer(store, admission),
        ),
        Service(
            observations_pb2.DESCRIPTOR.services_by_name["Observations"],
            observations_pb2_grpc.add_ObservationsServicer_to_server,
            ObservationsServicer(store, admission),
        ),
    ]


async def _stop(task: asyncio.Task[None]) -> None:
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)
