"""gRPC health, under the names that probes ask for."""

import asyncio
from collections.abc import Iterable
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

KATIB_PROBE_NAME = "manager.v1beta1.Suggestion"
"""What Katib's probes ask a suggestion pod's health service for."""

_Reply = health_pb2.HealthCheckResponse


class Health(health.aio.HealthServicer):
    """The name "" says that the process lives; the other names say that it is ready for calls."""

    def __init__(self, names: Iterable[str]) -> None:
        super().__init__()
        self._names = (KATIB_PROBE_NAME, *names)
        self._draining = asyncio.Event()

    def add_to(self, server: grpc.aio.Server) -> None:
        health_pb2_grpc.add_HealthServicer_to_server(self, server)

    async def set_ready(self, ready: bool) -> None:
        for name in self._names:
            await self.set(name, _Reply.SERVING if ready else _Reply.NOT_SERVING)

    async def start_draining(self) -> None:
        await self.enter_graceful_shutdown()
        self._draining.set()

    async def List(self, request: Any, context: Any) -> Any:
        """Newer releases of the library announce this call, but leave it unwritten."""
        checks = {name: health_pb2.HealthCheckRequest(service=name) for name in ("", *self._names)}
        statuses = {name: await self.Check(check, context) for name, check in checks.items()}
        return health_pb2.HealthListResponse(statuses=statuses)  # type: ignore[attr-defined]

    async def Watch(self, request: Any, context: Any) -> None:
        """The library's watch never ends, so one watcher would hold up a drain for all of its length."""
        watch = asyncio.ensure_future(super().Watch(request, context))
        try:
            await self._draining.wait()
            # Time to send NOT_SERVING.
            await asyncio.wait([watch], timeout=0.25)
        finally:
            watch.cancel()
