"""The port at which a local run's trials push. It takes reports alone, and only from this user."""

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import grpc

from tunery.db_manager.servicers import DbManagerServicer
from tunery.rpc.address import SocketPath
from tunery.rpc.relays import Relays
from tunery.rpc.server import Server, ServerOptions, Service
from tunery_proto import api_pb2 as api

_DB_MANAGER = api.DESCRIPTOR.services_by_name["DBManager"]


@asynccontextmanager
async def reports_port(
    servicer: DbManagerServicer, listener: socket.socket, place: SocketPath
) -> AsyncIterator[None]:
    """gRPC cannot tell who calls a port, so the port is relayed to a server at `place`."""

    async def target() -> SocketPath:
        return place

    relays = Relays(target)
    try:
        async with Server([Service(_DB_MANAGER, _register, servicer)], ServerOptions(str(place))):
            await relays.add(listener)
            yield
    finally:
        await relays.close()


def _register(servicer: DbManagerServicer, server: grpc.aio.Server) -> None:
    report = grpc.unary_unary_rpc_method_handler(
        servicer.ReportObservationLog,
        api.ReportObservationLogRequest.FromString,
        api.ReportObservationLogReply.SerializeToString,
    )
    handler = grpc.method_handlers_generic_handler(_DB_MANAGER.full_name, {"ReportObservationLog": report})
    server.add_generic_rpc_handlers([handler])
