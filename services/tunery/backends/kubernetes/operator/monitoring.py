"""Katib's Prometheus metrics, and the operator's HTTP endpoints."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import prometheus_client as prometheus
from aiohttp import web

from tunery.backends.kubernetes.api.resources import Object
from tunery.backends.kubernetes.objects.pods import condition
from tunery.rpc.address import Address
from tunery.rpc.listening import cannot_listen
from tunery.spec.model.status import OUTCOMES

_COUNTED = {"Succeeded": "succeeded", "Failed": "failed", "MetricsUnavailable": "metrics_unavailable"}


def state_of(found: Object) -> str:
    return next((state for state in (*OUTCOMES, "Running") if condition(found, state)), "Created")


class LifecycleMetrics:
    """Counts experiments or trials as they change."""

    def __init__(self, registry: prometheus.CollectorRegistry, noun: str) -> None:
        events = ["created", "deleted", "succeeded", "failed", *(["metrics_unavailable"] * (noun == "trial"))]
        self._counters = {
            event: prometheus.Counter(
                f"katib_{noun}_{event}",
                f"{noun.capitalize()}s: {event.replace('_', ' ')}, since this operator began to lead.",
                ["namespace"],
                registry=registry,
            )
            for event in events
        }
        self._current = prometheus.Gauge(
            f"katib_{noun}s_current", f"The {noun}s that exist.", ["namespace", "status"], registry=registry
        )

    def changed(self, before: Object | None, after: Object | None, *, is_live: bool) -> None:
        """Objects from the first list are not counted as events."""
        namespace = (after or before or {})["metadata"]["namespace"]
        was, now = (found and state_of(found) for found in (before, after))
        if was == now:
            return
        if was:
            self._current.labels(namespace, was).dec()
        if now:
            self._current.labels(namespace, now).inc()
        happened = ("created" if not was else None, _COUNTED.get(str(now)) if now else "deleted")
        for event, counter in self._counters.items():
            counter.labels(namespace).inc(is_live and event in happened)


@asynccontextmanager
async def serve_http(
    address: Address, registry: prometheus.CollectorRegistry, why_not_ready: Callable[[], str]
) -> AsyncIterator[None]:
    """They are answered on the event loop, so one that hangs fails its probes."""

    async def health(_: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def readiness(_: web.Request) -> web.Response:
        cause = why_not_ready()
        return web.Response(text=f"{cause or 'ok'}\n", status=503 if cause else 200)

    async def metrics(_: web.Request) -> web.Response:
        headers = {"Content-Type": "text/plain; version=0.0.4; charset=utf-8"}
        return web.Response(body=prometheus.generate_latest(registry), headers=headers)

    application = web.Application()
    application.add_routes(
        [web.get("/healthz", health), web.get("/readyz", readiness), web.get("/metrics", metrics)]
    )
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, address.host, address.port).start()
        except (OSError, UnicodeError) as error:
            raise cannot_listen(address, "--listen", error) from None
        yield
    finally:
        await runner.cleanup()
