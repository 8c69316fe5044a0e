"""Prometheus metrics of a server's calls. Imported only when they are asked for."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

import grpc
import prometheus_client as prometheus
from google.protobuf.descriptor import ServiceDescriptor

from tunery.rpc.address import Address
from tunery.rpc.listening import cannot_listen

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)


class CallMetrics:
    """Labels come from the services' descriptors alone, so no caller can add series."""

    def __init__(self, services: Iterable[ServiceDescriptor]) -> None:
        self._registry = registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=registry)
        self.ready = prometheus.Gauge(
            "tunery_ready",
            "1 while the service can work. A DB manager needs its database.",
            registry=registry,
        )
        self.refusals = prometheus.Counter(
            "tunery_refusals", "Calls that were refused for who made them.", registry=registry
        )
        labels = ("service", "method")
        self._calls = prometheus.Counter(
            "tunery_rpc_calls", "Finished calls, by status code.", (*labels, "code"), registry=registry
        )
        durations = prometheus.Histogram(
            "tunery_rpc_duration_seconds",
            "Time to answer a call.",
            labels,
            buckets=_BUCKETS,
            registry=registry,
        )
        in_flight = prometheus.Gauge(
            "tunery_rpc_calls_in_flight", "Calls being answered now.", labels, registry=registry
        )
        self._labels = {
            f"/{service.full_name}/{method.name}": (service.full_name, method.name)
            for service in services
            for method in service.methods
        }
        self._durations = {path: durations.labels(*names) for path, names in self._labels.items()}
        self._in_flight = {path: in_flight.labels(*names) for path, names in self._labels.items()}
        self._successes = {path: self._calls.labels(*names, "OK") for path, names in self._labels.items()}

    def started(self, path: str) -> None:
        self._in_flight[path].inc()

    def finished(self, path: str, code: grpc.StatusCode, seconds: float) -> None:
        self._in_flight[path].dec()
        self._durations[path].observe(seconds)
        if code is grpc.StatusCode.OK:
            self._successes[path].inc()
        else:
            self._calls.labels(*self._labels[path], code.name).inc()
            self.refusals.inc(code in (grpc.StatusCode.PERMISSION_DENIED, grpc.StatusCode.UNAUTHENTICATED))

    @asynccontextmanager
    async def exposed(self, address: Address) -> AsyncIterator[Address]:
        """Serve the metrics over HTTP, from a thread. Yields the address that was really bound."""
        host = "::" if address.is_wildcard and socket.has_dualstack_ipv6() else address.host
        try:
            server, _ = prometheus.start_http_server(address.port, host, self._registry)
        except (OSError, UnicodeError) as error:
            raise cannot_listen(address, "--metrics-listen", error) from None
        try:
            yield address._replace(port=server.server_port)
        finally:
            # This waits for the server's next poll. The default executor may be full of abandoned work.
            with ThreadPoolExecutor(1) as thread:
                await asyncio.wrap_future(thread.submit(server.shutdown))
            server.server_close()
