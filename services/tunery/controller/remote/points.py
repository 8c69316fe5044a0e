"""The controller's calls to the DB manager."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from tunery.controller.backend import Backend
from tunery.controller.remote.channels import Channels
from tunery.controller.remote.last_points import LastPoints
from tunery.controller.rules.resumption import Reach
from tunery.errors import TemporaryError, Unsupported
from tunery.metrics.shipper import calling_db_manager
from tunery.metrics.wire import read_columns
from tunery.results.curves import Point
from tunery.results.trial_result import Scored, score_trial
from tunery.rpc.channel import CALL_TIMEOUT
from tunery.spec.model.trial import Trial
from tunery.spec.template.outputs import collected_path
from tunery_algorithms.text import number_or_nan
from tunery_proto import observations_pb2 as pb
from tunery_proto.observations_pb2_grpc import ObservationsStub

if TYPE_CHECKING:
    from tunery_proto.observations_pb2_grpc import ObservationsAsyncStub

_SHARED_FAILURE_SECONDS = 1.0


class Values(NamedTuple):
    numbers: list[float]
    """With nan for what is not a number."""
    are_reported: bool
    last_time: str = ""


def _points_of(page: pb.ReadPointsReply) -> list[Point]:
    if page.HasField("columns"):
        times, names, values, steps, _ = read_columns(page.columns)
        return list(zip(times, names, values, steps, strict=True))
    return [
        (each.time_stamp, metric.name, metric.value, each.step if each.HasField("step") else None)
        for each in page.points
        for metric in [each.metric]
    ]


class PointStore:
    def __init__(self, backend: Backend) -> None:
        self._services = backend.services
        self._clock = backend.clock
        self._channels = Channels(backend.open_channel)
        self._stub: tuple[str, ObservationsAsyncStub, LastPoints] | None = None
        self._to_purge: set[str] = set()
        self._purging = asyncio.Lock()
        self._purge_failure: tuple[float, TemporaryError] | None = None

    async def stub(self) -> "ObservationsAsyncStub":
        """The same object for as long as the DB manager keeps its address."""
        address = await self._services.db_manager()
        if self._stub is None or self._stub[0] != address:
            stub: ObservationsAsyncStub = ObservationsStub(await self._channels.to("db", address))
            self._stub = address, stub, LastPoints(stub)
        return self._stub[1]

    async def append_last(self, request: pb.AppendPointsRequest) -> pb.AppendedAndRead:
        """For a source that has ended. Call `stub` first."""
        assert self._stub
        return await self._stub[2].append(request)

    async def begin_attempt(self, trial: Trial) -> None:
        """From here on, points belong to its attempt: also those that the trial pushes by itself."""
        stream, curve = pb.Stream(trial_name=trial.name, attempt=trial.status.attempt, source="start"), None
        if progress := trial.status.progress:
            collector = trial.spec.metrics_collector
            kept = collector.kind if collected_path(collector) else ""
            curve = pb.Curve(first_attempt=progress.first_attempt, kept_source=kept)
        stub = await self.stub()
        with calling_db_manager():
            await stub.OpenStream(pb.OpenStreamRequest(stream=stream, curve=curve), timeout=CALL_TIMEOUT)

    async def scored(self, trial: Trial, read: pb.ReadPointsReply | None = None) -> tuple[Scored, set[str]]:
        """The trial's result, and the names of the metrics that it reported rather than printed.

        `read` is all of its points, if they are at hand.
        """
        reported: set[str] = set()

        async def pages() -> AsyncIterator[list[Point]]:
            request = pb.ReadPointsRequest(trial_name=trial.name, takes_columns=True)
            async for page in self._pages(request, read):
                reported.update(page.reported_names)
                yield _points_of(page)

        return await score_trial(trial.spec.objective, pages), reported

    async def values(self, trial_name: str, metric_name: str, *, offset: int, limit: int) -> Values:
        """A stretch of a metric's curve. A limit of 0 is none."""
        request = pb.ReadPointsRequest(
            trial_name=trial_name, metric_name=metric_name, offset=offset, limit=limit
        )
        pages = [page async for page in self._pages(request)]
        numbers = [number_or_nan(point.metric.value) for page in pages for point in page.points]
        last_time = next((page.points[-1].time_stamp for page in reversed(pages) if page.points), "")
        return Values(numbers, any(metric_name in page.reported_names for page in pages), last_time)

    async def reach(self, trial_name: str) -> Reach:
        steps, last_time = 0, ""
        async for page in self._pages(pb.ReadPointsRequest(trial_name=trial_name)):
            for point in page.points:
                if point.HasField("step"):
                    steps, last_time = steps + 1, point.time_stamp
        return Reach(steps, last_time)

    async def _pages(
        self, request: pb.ReadPointsRequest, read: pb.ReadPointsReply | None = None
    ) -> AsyncIterator[pb.ReadPointsReply]:
        """Only each page has a time limit, since a trial may have any number of points."""
        if read is not None:
            yield read
            return
        stub = await self.stub()
        with suppress(Unsupported), calling_db_manager():
            first = await stub.ReadFirstPage(request, timeout=CALL_TIMEOUT)
            if first.is_whole:
                yield first
                return
        call = stub.ReadPoints(request)
        try:
            with calling_db_manager():
                replies = aiter(call)
                while True:
                    async with asyncio.timeout(CALL_TIMEOUT):
                        page = await anext(replies, None)
                    if page is None:
                        return
                    yield page
        except TimeoutError:
            message = f"the DB manager has sent no points for {CALL_TIMEOUT:g} s"
            raise TemporaryError(message, reason="DBManagerUnavailable") from None
        finally:
            call.cancel()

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
