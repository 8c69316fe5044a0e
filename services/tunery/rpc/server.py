"""The base server that every service runs on."""

import asyncio
import logging
import os
import signal
import socket
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import grpc
from google.protobuf.descriptor import ServiceDescriptor
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from tunery.errors import InvalidInput
from tunery.rpc.address import Address
from tunery.rpc.channel import MESSAGE_LIMITS
from tunery.rpc.interceptor import CallInterceptor

log = logging.getLogger(__name__)

KATIB_PROBE_NAME = "manager.v1beta1.Suggestion"
"""What Katib's probes ask a suggestion pod's health service for."""


@dataclass(frozen=True)
class Service:
    """A servicer, with the generated descriptor and `add_..._to_server` function that belong to it.

    Its methods are coroutines that raise `tunery.errors`, and keep CPU work off the event loop.
    """

    descriptor: ServiceDescriptor
    register: Callable[[Any, grpc.aio.Server], None]
    servicer: object


@dataclass(frozen=True)
class ServerOptions:
    listen: str = "127.0.0.1:0"
    drain_seconds: float = 25.0
    """How long calls in flight may take after SIGTERM: less than Kubernetes' default grace period."""
    supervised: bool = False
    """Print the bound address on standard output, and stop when standard input closes."""


class Server:
    """Serves the services, with health and reflection, while it is entered as an async context."""

    def __init__(self, services: Sequence[Service], options: ServerOptions, *, ready: bool = True) -> None:
        self._services = services
        self._options = options
        self._ready = ready
        self._health = health.aio.HealthServicer()
        # Without so_reuseport=0, a second server would silently share the port and get half of the calls.
        self._server = grpc.aio.server(
            interceptors=[CallInterceptor()], options=[*MESSAGE_LIMITS, ("grpc.so_reuseport", 0)]
        )
        self.address = Address.parse(options.listen)
        """Once entered, with the port that was really bound."""

    async def __aenter__(self) -> "Server":
        for service in self._services:
            service.register(service.servicer, self._server)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        names = [service.descriptor.full_name for service in self._services]
        reflection.enable_server_reflection(
            [*names, health.SERVICE_NAME, reflection.SERVICE_NAME], self._server
        )
        self._bind()
        await self.set_ready(self._ready)
        await self._server.start()
        log.info("listening", extra={"address": str(self.address), "services": names})
        return self

    async def __aexit__(self, *_: object) -> None:
        log.info("draining")
        await self._health.enter_graceful_shutdown()
        await self._server.stop(self._options.drain_seconds)
        log.info("stopped")

    async def set_ready(self, ready: bool) -> None:
        """Set the health of the services' own names. The name "" says only that the process lives."""
        statuses = health_pb2.HealthCheckResponse
        for name in (KATIB_PROBE_NAME, *(service.descriptor.full_name for service in self._services)):
            await self._health.set(name, statuses.SERVING if ready else statuses.NOT_SERVING)

    async def wait_for_shutdown(self) -> None:
        """Return on SIGTERM or SIGINT, or when the supervising process is gone. Main thread only."""
        loop = asyncio.get_running_loop()
        stop = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, stop.set)
        if self._options.supervised:
            threading.Thread(target=_terminate_at_end_of_input, daemon=True).start()
            print(self.address, flush=True)
        await stop.wait()

    def _bind(self) -> None:
        # gRPC gives no cause for a failed bind, and is content with one of a name's several addresses.
        if cause := _why_not_bindable(self.address):
            raise InvalidInput(f"cannot listen on {self.address}: {cause}; choose another --listen address")
        try:
            port = self._server.add_insecure_port(str(self.address))
        except RuntimeError:
            raise InvalidInput(f"cannot listen on {self.address}; choose another --listen address") from None
        self.address = self.address._replace(port=port)


def _why_not_bindable(address: Address) -> str:
    try:
        family, _, _, _, endpoint = socket.getaddrinfo(*address, type=socket.SOCK_STREAM)[0]
        with socket.socket(family) as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind(endpoint)
    except (OSError, UnicodeError) as error:
        return (getattr(error, "strerror", None) or str(error)).lower()
    return ""


def _terminate_at_end_of_input() -> None:
    while os.read(0, 1024):
        pass
    os.kill(os.getpid(), signal.SIGTERM)


async def serve(services: Sequence[Service], options: ServerOptions) -> None:
    """Serve until told to stop, then drain."""
    async with Server(services, options) as server:
        await server.wait_for_shutdown()
