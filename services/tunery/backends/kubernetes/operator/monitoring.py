"""The operator's Prometheus metrics, Katib's among them, and its HTTP endpoints."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import prometheus_client as prometheus
from aiohttp import web

from tunery.backends.kubernetes.api.resources import Object
from tunery.backends.kubernetes.objects.pods import condition
from tunery.errors import Conflict, TemporaryError
from tunery.rpc.address import Address
from tunery.rpc.http import serving_http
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


class WaitingMetrics:
    """How many experiments or trials have the Waiting condition, by its reason."""

    def __init__(self, registry: prometheus.CollectorRegistry, noun: str) -> None:
        self._waiting = prometheus.Gauge(
            f"tunery_{noun}s_waiting",
            f"The {noun}s that wait, and why.",
            ["namespace", "reason"],
            registry=registry,
        )

    def changed(self, before: Object | None, after: Object | None) -> None:
        for found, change in ((before, -1), (after, 1)):
            if found and (waiting := condition(found, "Waiting")):
                self._waiting.labels(found["metadata"]["namespace"], waiting.get("reason", "")).inc(change)


class ReconcileMetrics:
    def __init__(self, registry: prometheus.CollectorRegistry) -> None:
        self._delays = prometheus.Histogram(
            "tunery_reconcile_delay_seconds",
            "From a reconciler's wake-up to the end of its work.",
            ["reconciler"],
            buckets=(0.01, 0.05, 0.25, 1, 2.5, 5, 10, 30, 60, 300),
            registry=registry,
        )
        self._errors = prometheus.Counter(
            "tunery_reconcile_errors",
            "Reconciles that will be tried again: `temporary` for a known cause, `internal` for a bug.",
            ["reconciler", "kind"],
            registry=registry,
        )

    def record(self, reconciler: str, seconds: float, error: Exception | None) -> None:
        self._delays.labels(reconciler).observe(seconds)
        is_failure = error is not None and not isinstance(error, Conflict)
        is_known = isinstance(error, TemporaryError | OSError)
        self._errors.labels(reconciler, "temporary").inc(is_failure and is_known)
        self._errors.labels(reconciler, "internal").inc(is_failure and not is_known)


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
    async with serving_http(application, address):
        yield
