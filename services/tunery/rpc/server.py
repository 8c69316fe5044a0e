"""The base server that every service runs on."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

import grpc
from google.protobuf.descriptor import ServiceDescriptor

from tunery.rpc import shutdown
from tunery.rpc.address import Address, SocketPath
from tunery.rpc.channel import MESSAGE_LIMITS
from tunery.rpc.guards import Guard
from tunery.rpc.health import Health
from tunery.rpc.intake import SMALL_WINDOWS
from tunery.rpc.interceptor import CallInterceptor
from tunery.rpc.listening import EXCLUSIVE_PORT, bind, bind_socket
from tunery.rpc.reflection import add_reflection
from tunery.rpc.tls import ServerTls

if TYPE_CHECKING:
    from tunery.rpc.monitoring import CallMetrics

log = logging.getLogger(__name__)

S = TypeVar("S")

# The supervisor made the long calls, and nobody is left to read their answers.
_ORPHAN_DRAIN_SECONDS = 2.0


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
    """Print the bound address, stop when standard input closes, and clear up a socket."""
    tls: ServerTls | None = None
    tls_listen: str | None = None
    """Serve TLS here, and plain text at `listen`."""
    token: str | None = field(default=None, repr=False)
    guard: Guard | None = None
    metrics_listen: str | None = None
    health_listen: str | None = None
    """A second port with health alone, in plain text, for probes that cannot speak TLS."""


class Server:
    """Serves the services, with health and reflection, while it is entered as an async context."""

    def __init__(self, services: Sequence[Service], options: ServerOptions, *, ready: bool = True) -> None:
        self._services = services
        self._names = [service.descriptor.full_name for service in services]
        self._options = options
        self._ready = ready
        self._metrics: CallMetrics | None = None
        self._health = Health(self._names)
        self._drain_seconds = options.drain_seconds
        self._told_to_stop = asyncio.Event()
        self.address = SocketPath.of(options.listen) or Address.parse(options.listen)
        """Once entered, with the port that was really bound."""
        self.tls_address = Address.parse(options.tls_listen) if options.tls_listen else None
        self.metrics_address = Address.parse(options.metrics_listen) if options.metrics_listen else None
        self.health_address = Address.parse(options.health_listen) if options.health_listen else None

    async def __aenter__(self) -> "Server":
        tls = self._options.tls.credentials() if self._options.tls else None
        async with AsyncExitStack() as side_ports:
            interceptor = await self._open_side_ports(side_ports)
            await self.set_ready(self._ready)
            self._server = grpc.aio.server(
                interceptors=[interceptor], options=[*MESSAGE_LIMITS, *SMALL_WINDOWS, EXCLUSIVE_PORT]
            )
            for service in self._services:
                service.register(service.servicer, self._server)
            self._health.add_to(self._server)
            add_reflection(self._server, [service.descriptor for service in self._services])
            if self.tls_address:
                self.tls_address, tls = bind(self._server, self.tls_address, "--tls-listen", tls), None
            if isinstance(self.address, SocketPath):
                bind_socket(self._server, self.address, tls)
            else:
                self.address = bind(self._server, self.address, "--listen", tls)
            await self._server.start()
            self._side_ports = side_ports.pop_all()
        self._log_start()
        return self

    async def __aexit__(self, *_: object) -> None:
        log.info("draining")
        async with self._side_ports:
            await self._health.start_draining()
            await self._server.stop(self._drain_seconds)
        if self._options.supervised and isinstance(self.address, SocketPath):
            # gRPC has removed the socket. A supervisor that was killed cannot remove its folder.
            with suppress(OSError):
                self.address.path.parent.rmdir()
        log.info("stopped")
        if self._told_to_stop.is_set():
            shutdown.exit_after_clean_up()

    async def set_ready(self, ready: bool) -> None:
        """Set the health of the services' own names. The name "" says only that the process lives."""
        await self._health.set_ready(ready)
        if self._metrics:
            self._metrics.ready.set(ready)

    def servicer(self, kind: type[S]) -> S:
        return next(each.servicer for each in self._services if isinstance(each.servicer, kind))

    def count_refusal(self) -> None:
        """One that was made at another port of this process."""
        if self._metrics:
            self._metrics.refusals.inc()

    async def wait_for_shutdown(self) -> None:
        """Return on SIGTERM or SIGINT, or when the supervising process is gone. Main thread only.

        The process then has a few seconds after the drain to clean up, and is ended if it takes longer.
        """

        def orphaned() -> None:
            self._drain_seconds = min(self._drain_seconds, _ORPHAN_DRAIN_SECONDS)
            self._told_to_stop.set()

        shutdown.on_stop_signal(self._told_to_stop.set)
        if self._options.supervised:
            shutdown.on_end_of_input(orphaned)
            print(self.address, flush=True)
        await self._told_to_stop.wait()

    async def _open_side_ports(self, stack: AsyncExitStack) -> CallInterceptor:
        if self.metrics_address:
            from tunery.rpc.monitoring import CallMetrics

            metrics = self._metrics = CallMetrics(service.descriptor for service in self._services)
            self.metrics_address = await stack.enter_async_context(metrics.exposed(self.metrics_address))
        if self.health_address:
            probes = grpc.aio.server(options=[EXCLUSIVE_PORT])
            self._health.add_to(probes)
            self.health_address = bind(probes, self.health_address, "--health-listen")
            await probes.start()
            stack.push_async_callback(probes.stop, None)
        return CallInterceptor(self._options.token, self._metrics, self._options.guard)

    def _log_start(self) -> None:
        tls, has_token = self._options.tls, self._options.token is not None
        fields = {
            "address": str(self.address),
            "services": self._names,
            "tls": "off" if not tls else "mutual" if tls.client_authority else "on",
            "token": "required" if has_token else "off",
        }
        side_ports = {
            "tls_address": self.tls_address,
            "metrics_address": self.metrics_address,
            "health_address": self.health_address,
        }
        log.info("listening", extra=fields | {key: str(value) for key, value in side_ports.items() if value})
        if has_token and not tls and isinstance(self.address, Address) and not self.address.is_loopback:
            log.warning("the token crosses the network in plain text; add --tls-cert and --tls-key")


async def serve(services: Sequence[Service], options: ServerOptions) -> None:
    """Serve until told to stop, then drain."""
    async with Server(services, options) as server:
        await server.wait_for_shutdown()
