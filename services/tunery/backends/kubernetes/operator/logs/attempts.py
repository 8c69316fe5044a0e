"""The logs of one trial's attempts, each followed from its container's start."""

import asyncio
from contextlib import suppress

from tunery.backends.kubernetes.api.http import Api, Query
from tunery.backends.kubernetes.api.tasks import Background
from tunery.backends.kubernetes.objects.pods import Pod
from tunery.backends.kubernetes.operator.logs.source import ContainerRun, End, LogSource
from tunery.controller.backend import AttemptSource, WaitReason
from tunery.errors import TuneryError
from tunery.excerpt import excerpt
from tunery.metrics.formats.lines import LineParser
from tunery.metrics.sources.factory import format_hint
from tunery.spec.model.trial import Trial
from tunery.timestamps import parse_time

_ATTEMPTS_KEPT = 3
_LAST_OUTPUT_SECONDS = 15.0


class TrialLogs:
    def __init__(self, api: Api, background: Background) -> None:
        self._api = api
        self._background = background
        self._sources: dict[int, LogSource] = {}
        self._succeeded: int | None = None

    def follow(self, trial: Trial, pod: Pod, container: str, attempt: int) -> None:
        """Called with the current attempt's pod, whenever it is looked at."""
        running, ended = pod.state(container, "running"), pod.last_exit(container)
        container_id = pod.status_of(container).get("containerID")
        if attempt not in self._sources and container_id and (running or ended):
            started_at = (running or ended or {}).get("startedAt")
            run = ContainerRun(
                namespace=pod.raw["metadata"]["namespace"],
                pod=pod.name,
                container=container,
                container_id=container_id,
                started_at=parse_time(started_at) if started_at else None,
                may_restart=pod.raw["spec"].get("restartPolicy") != "Never",
            )
            collector, names = trial.spec.metrics_collector, trial.spec.objective.metric_names
            self._sources[attempt] = LogSource(
                self._api,
                run,
                LineParser(collector, names, trial.spec.objective.step_metric_name),
                format_hint(collector, names[0]),
                self._background,
            )
        for earlier in [each for each in self._sources if each < attempt]:
            self._sources[earlier].end(End.GONE)
        for dropped in list(self._sources)[:-_ATTEMPTS_KEPT]:
            self._sources.pop(dropped).close()
        if attempt in self._sources and not running:
            self._sources[attempt].end(End.EXITED)
            if pod.has_succeeded(container):
                self._succeeded = attempt

    def end(self, how: End) -> None:
        """Of those that have not ended in some other way."""
        for source in self._sources.values():
            if not source.has_ended or how is End.GONE:
                source.end(how)

    def sources(self) -> list[AttemptSource]:
        return [
            AttemptSource(attempt, source, source.has_ended, attempt == self._succeeded)
            for attempt, source in self._sources.items()
        ]

    def wait_reason(self) -> WaitReason | None:
        read_error = next((source.read_error for source in self._sources.values() if source.read_error), "")
        return WaitReason("LogUnreadable", read_error) if read_error else None

    async def last_output(self, pod: Pod, container: str) -> str:
        with suppress(TimeoutError, TuneryError):
            async with asyncio.timeout(_LAST_OUTPUT_SECONDS):
                if self._sources:
                    return await self._sources[max(self._sources)].last_output()
                query: Query = {"container": container, "tailLines": 10, "limitBytes": 1024 * 1024}
                chunks = self._api.log(pod.raw["metadata"]["namespace"], pod.name, query)
                return excerpt(b"".join([chunk async for chunk in chunks]))
        return ""

    def close(self) -> None:
        for source in self._sources.values():
            source.close()
