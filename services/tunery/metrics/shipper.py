"""Carries one source's points to the DB manager, each exactly once."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from operator import attrgetter, itemgetter
from typing import TYPE_CHECKING, NamedTuple

from tunery.errors import InvalidInput, TemporaryError, Unsupported
from tunery.metrics.source import Batch, CollectionIssues, Point, PointSource
from tunery.metrics.wire import COLUMN_POINTS, Columns, add_logs, write_columns
from tunery.rpc.channel import CALL_TIMEOUT
from tunery.rpc.status import InvalidRequest, calling
from tunery_proto import observations_pb2

if TYPE_CHECKING:
    from tunery_proto.observations_pb2_grpc import ObservationsAsyncStub

TURN_SECONDS = 1.0
"""After this long, a call that is not final starts no further batch."""
CHECKPOINT_SECONDS = 60.0
"""How often progress through output without metrics is stored. It only spares a restart some reading."""
READ_AHEAD_POINTS = 20_000
"""How much is read while the DB manager is down, in case the source does not keep it."""

Append = Callable[[observations_pb2.AppendPointsRequest], Awaitable[observations_pb2.AppendPointsReply]]


def calling_db_manager() -> AbstractContextManager[None]:
    return calling("the DB manager", reason="DBManagerUnavailable")


class SuccessfulEnd(NamedTuple):
    """What a source's end means if its program succeeded, for a collector that cannot know whether it did."""

    points: list[Point]
    """Those that count only then, as of a last line without a newline. They are not stored."""
    issues: CollectionIssues


class Shipper:
    """After any failure, and in a new process, `ship` carries on from what is stored."""

    def __init__(
        self,
        stub: "ObservationsAsyncStub",
        trial_name: str,
        attempt: int,
        source: PointSource,
        *,
        new: bool = False,
    ) -> None:
        """`new` spares a call: the stream is taken to be empty. If it is not, the first append finds out."""
        self.stub = stub
        """May be replaced if the DB manager moves."""
        self._stream = observations_pb2.Stream(trial_name=trial_name, attempt=attempt, source=source.name)
        self._source = source
        self._lock = asyncio.Lock()
        self._opened = new
        self._stored = ""
        self._stored_at = time.monotonic()
        self._read = ""
        self._unsent: deque[Batch] = deque()
        self._refused = 0
        self._first_refusal = ""
        self.shipped = 0
        """The points that this object has stored."""
        self.replacements = 0
        """How often it has replaced earlier points."""
        self.caught_up = False
        """Whether the last call stored all that there was."""
        self.if_succeeded: SuccessfulEnd | None = None
        """Set by a final call whose `succeeded` is None, if that makes a difference."""

    async def ship(
        self, *, final: bool, succeeded: bool | None = False, append_last: Append | None = None
    ) -> CollectionIssues:
        """Store what is new. `final` says that the writer has ended, and makes the call read to the end.

        `append_last` stands in for AppendPoints once that end has been read.
        """
        async with self._lock:
            self.caught_up = False
            if not self._opened:
                request = observations_pb2.OpenStreamRequest(stream=self._stream)
                with calling_db_manager():
                    self._resume_at((await self.stub.OpenStream(request, timeout=CALL_TIMEOUT)).cursor)
                self._opened = True
            deadline = time.monotonic() + TURN_SECONDS
            while True:
                at_end = await self._read_batch(final=final, succeeded=succeeded)
                self.caught_up = await self._send(append_last if final and at_end else None) and at_end
                if self.caught_up or (not final and time.monotonic() >= deadline):
                    return self.issues
                await asyncio.sleep(0)

    @property
    def issues(self) -> CollectionIssues:
        return self._issues_at(self._read)

    def _issues_at(self, cursor: str) -> CollectionIssues:
        found = self._source.issues(cursor)
        return replace(
            found,
            skipped_lines=found.skipped_lines + self._refused,
            first_skip=found.first_skip or self._first_refusal,
        )

    async def _read_batch(self, *, final: bool, succeeded: bool | None) -> bool:
        """Whether the source has nothing more for now."""
        if sum(len(batch.points) or 1 for batch in self._unsent) >= READ_AHEAD_POINTS:
            return False
        batch = await self._source.read(self._read, final=final, succeeded=bool(succeeded))
        if final and succeeded is None and batch.caught_up and not self.if_succeeded:
            self.if_succeeded = await self._successful_end(batch)
        self._read = batch.cursor
        due = (final and batch.caught_up) or time.monotonic() - self._stored_at >= CHECKPOINT_SECONDS
        newest = self._unsent[-1].cursor if self._unsent else self._stored
        if batch.cursor != newest and (batch.points or batch.replaces or due):
            self._unsent.append(batch)
        return batch.caught_up

    async def _successful_end(self, last: Batch) -> SuccessfulEnd | None:
        """Reads the last batch again, as the end of a program that succeeded."""
        unmatched = Counter(point[1:] for point in last.points)
        batch, points = Batch([], self._read, caught_up=False), []
        while not batch.caught_up:
            batch = await self._source.read(batch.cursor, final=True, succeeded=True)
            for point in batch.points:
                unmatched[point[1:]] -= 1
                if unmatched[point[1:]] < 0:
                    points.append(point)
        issues = self._issues_at(batch.cursor)
        return SuccessfulEnd(points, issues) if points or issues != self._issues_at(last.cursor) else None

    async def _send(self, append: Append | None) -> bool:
        """False if someone else has moved the stream, so that reading starts again from there."""
        while self._unsent:
            batch = self._unsent[0]
            try:
                reply = await self._append(batch, append)
            except InvalidRequest as error:
                self._unsent[0] = self._without_refused(batch, error)
                continue
            except InvalidInput as error:
                # During a rolling upgrade. The batch is kept for a DB manager that says which point it is.
                raise TemporaryError(
                    f"the DB manager is of an older release, and must be upgraded to get past this: {error}",
                    reason="DBManagerUnavailable",
                ) from error
            # Not applied, yet at this batch's end: an earlier try went through, and its reply was lost.
            if reply.cursor != batch.cursor:
                self._resume_at(reply.cursor)
                return False
            self._unsent.popleft()
            self._stored, self._stored_at = batch.cursor, time.monotonic()
            self.shipped += len(batch.points)
            self.replacements += batch.replaces or any(map(attrgetter("supersedes"), batch.points))
        return True

    def _without_refused(self, batch: Batch, error: InvalidRequest) -> Batch:
        """An old table may not hold every character, and one such point must not hold up all the others."""
        if error.item is None or error.item >= len(batch.points):
            raise error
        refused = batch.points[error.item]
        name_at_fault = not refused.name.isascii() and refused.value.isascii()
        kept = [
            each for each in batch.points if (each.name != refused.name if name_at_fault else each != refused)
        ]
        self._refused += len(batch.points) - len(kept)
        self._first_refusal = (
            self._first_refusal or f"the DB manager refused a point of {refused.name}: {error}"
        )
        return replace(batch, points=kept)

    def _resume_at(self, cursor: str) -> None:
        self._stored = self._read = cursor
        self._unsent.clear()

    async def _append(self, batch: Batch, append: Append | None) -> observations_pb2.AppendPointsReply:
        request = observations_pb2.AppendPointsRequest(
            stream=self._stream,
            expected_cursor=self._stored,
            next_cursor=batch.cursor,
            replaces=batch.replaces,
        )
        if columns := _in_columns(batch.points):
            request.columns.CopyFrom(columns)
            with suppress(Unsupported), calling_db_manager():
                return await self.stub.AppendColumns(request, timeout=CALL_TIMEOUT)
            request.ClearField("columns")
        add_logs(request.points, batch.points)
        with calling_db_manager():
            return await (
                append(request) if append else self.stub.AppendPoints(request, timeout=CALL_TIMEOUT)
            )


def _in_columns(points: list[Point]) -> observations_pb2.PointColumns | None:
    if len(points) not in COLUMN_POINTS:
        return None
    *columns, supersedes = ([*map(itemgetter(place), points)] for place in range(len(Point._fields)))
    return None if any(supersedes) else write_columns(Columns(*columns))
