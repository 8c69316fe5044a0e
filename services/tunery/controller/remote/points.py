"""The controller's calls to the DB manager."""

import asyncio
from typing import TYPE_CHECKING

from tunery.controller.backend import Backend
from tunery.controller.remote.channels import Channels
from tunery.errors import TemporaryError
from tunery.metrics.formats.reports import RETURNED
from tunery.metrics.shipper import calling_db_manager
from tunery.rpc.channel import CALL_TIMEOUT
from tunery.spec.model.status import UNAVAILABLE, Observation, ObservedMetric
from tunery.spec.model.trial import Trial
from tunery_algorithms.text import number_or_nan
from tunery_proto import observations_pb2 as pb
from tunery_proto.observations_pb2_grpc import ObservationsStub

if TYPE_CHECKING:
    from tunery_proto.observations_pb2_grpc import ObservationsAsyncStub

_SHARED_FAILURE_SECONDS = 1.0
# A trial may report metrics that the objective does not list. Its observation takes in some of them.
_MAX_OTHER_METRICS = 32
_MAX_OTHER_LENGTH = 200


class PointStore:
    def __init__(self, backend: Backend) -> None:
        self._services = backend.services
        self._clock = backend.clock
        self._channels = Channels(backend.open_channel)
        self._stub: tuple[str, ObservationsAsyncStub] | None = None
        self._to_purge: set[str] = set()
        self._purging = asyncio.Lock()
        self._purge_failure: tuple[float, TemporaryError] | None = None

    async def stub(self) -> "ObservationsAsyncStub":
        """The same object for as long as the DB manager keeps its address."""
        address = await self._services.db_manager()
        if self._stub is None or self._stub[0] != address:
            self._stub = address, ObservationsStub(await self._channels.to("db", address))
        return self._stub[1]

    async def begin_attempt(self, trial_name: str, attempt: int) -> None:
        """From here on, points belong to this attempt: also those that the trial pushes by itself."""
        stream = pb.Stream(trial_name=trial_name, attempt=attempt, source="start")
        stub = await self.stub()
        with calling_db_manager():
            await stub.OpenStream(pb.OpenStreamRequest(stream=stream), timeout=CALL_TIMEOUT)

    async def observation(self, trial: Trial) -> tuple[Observation, list[str]]:
        """The trial's observation, and the names of all metrics that it has points of."""
        stub = await self.stub()
        with calling_db_manager():
            request = pb.SummarizePointsRequest(trial_name=trial.name)
            reply = await stub.SummarizePoints(request, timeout=CALL_TIMEOUT)
        found = {
            each.name: ObservedMetric(
                name=each.name,
                min=each.min or UNAVAILABLE,
                max=each.max or UNAVAILABLE,
                latest=_shortened(each.latest) or UNAVAILABLE,
            )
            for each in reply.metrics
        }
        for name in [name for name in found if name.startswith(RETURNED)]:
            own_name = name.removeprefix(RETURNED)
            found[own_name] = found.pop(name).model_copy(update={"name": own_name})
        metrics = [found.get(name) or ObservedMetric(name=name) for name in trial.spec.objective.metric_names]
        others = [each for name, each in found.items() if name not in trial.spec.objective.metric_names]
        others = [each for each in others if len(each.latest) <= _MAX_OTHER_LENGTH][:_MAX_OTHER_METRICS]
        return Observation(metrics=metrics + others), list(found)

    async def values(self, trial_name: str, metric_name: str, *, offset: int, limit: int) -> list[float]:
        """A stretch of a metric's curve, with nan for what is not a number. A limit of 0 is none."""
        request = pb.ReadPointsRequest(
            trial_name=trial_name, metric_name=metric_name, offset=offset, limit=limit
        )
        stub = await self.stub()
        with calling_db_manager():
            pages = stub.ReadPoints(request, timeout=CALL_TIMEOUT)
            return [number_or_nan(point.metric.value) async for page in pages for point in page.points]

    async def purge(self, trial_name: str) -> None:
        """Delete a trial's points. Trials that wait here together share one call, and its failure."""
        self._to_purge.add(trial_name)
        async with self._purging:
            if trial_name not in self._to_purge:
                return
            if (
                self._purge_failure
                and self._clock.monotonic() - self._purge_failure[0] < _SHARED_FAILURE_SECONDS
            ):
                raise self._purge_failure[1].with_traceback(None)
            names = sorted(self._to_purge)
            try:
                stub = await self.stub()
                with calling_db_manager():
                    await stub.PurgeTrials(pb.PurgeTrialsRequest(trial_names=names), timeout=CALL_TIMEOUT)
            except TemporaryError as error:
                self._purge_failure = self._clock.monotonic(), error
                raise
            self._to_purge.difference_update(names)

    def give_up_purging(self, trial_name: str) -> None:
        self._to_purge.discard(trial_name)

    async def close(self) -> None:
        await self._channels.close()


def _shortened(text: str, limit: int = 8192) -> str:
    """An observation is sent in every later request; the whole text stays among the points."""
    return text if len(text) <= limit else f"{text[:limit]} ..."
