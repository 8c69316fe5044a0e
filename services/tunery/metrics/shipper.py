"""Carries one source's points to the DB manager, each exactly once."""

import asyncio
import time
from collections import deque
from typing import TYPE_CHECKING

from tunery.metrics.source import Batch, Findings, PointSource
from tunery.rpc.channel import CALL_TIMEOUT
from tunery.rpc.status import calling
from tunery_proto import api_pb2, observations_pb2

if TYPE_CHECKING:
    from tunery_proto.observations_pb2_grpc import ObservationsAsyncStub

TURN_SECONDS = 1.0
"""After this long, a call that is not final starts no further batch."""
CHECKPOINT_SECONDS = 60.0
"""How often progress through output without metrics is stored. It only spares a restart some reading."""
READ_AHEAD_POINTS = 20_000
"""How much is read while the DB manager is down, in case the source does not keep it."""


class Shipper:
    """After any failure, and in a new process, `ship` carries on from what is stored."""

    def __init__(
        self, stub: "ObservationsAsyncStub", trial_name: str, attempt: int, source: PointSource
    ) -> None:
        self._stub = stub
        self._stream = observations_pb2.Stream(trial_name=trial_name, attempt=attempt, source=source.name)
        self._source = source
        self._lock = asyncio.Lock()
        self._opened = False
        self._stored = ""
        self._stored_at = time.monotonic()
        self._read = ""
        self._unsent: deque[Batch] = deque()
        self.shipped = 0
        """The points that this object has stored."""
        self.caught_up = False
        """Whether the last call stored all that there was."""

    async def ship(self, *, final: bool) -> Findings:
        """Store what is new. `final` says that the writer has ended, and makes the call read to the end."""
        async with self._lock:
            self.caught_up = False
            with calling("the DB manager", reason="DBManagerUnavailable"):
                if not self._opened:
                    request = observations_pb2.OpenStreamRequest(stream=self._stream)
                    self._resume_at((await self._stub.OpenStream(request, timeout=CALL_TIMEOUT)).cursor)
                    self._opened = True
                deadline = time.monotonic() + TURN_SECONDS
                while not self.caught_up and (final or time.monotonic() < deadline):
                    at_end = await self._read_batch(final=final)
                    self.caught_up = await self._send() and at_end
                    await asyncio.sleep(0)
            return self.findings

    @property
    def findings(self) -> Findings:
        return self._source.findings(self._read)

    async def _read_batch(self, *, final: bool) -> bool:
        """Whether the source has nothing more for now."""
        if sum(len(batch.points) or 1 for batch in self._unsent) >= READ_AHEAD_POINTS:
            return False
        batch = await self._source.read(self._read, final=final)
        self._read = batch.cursor
        due = (final and batch.caught_up) or time.monotonic() - self._stored_at >= CHECKPOINT_SECONDS
        newest = self._unsent[-1].cursor if self._unsent else self._stored
        if batch.cursor != newest and (batch.points or due):
            self._unsent.append(batch)
        return batch.caught_up

    async def _send(self) -> bool:
        """False if someone else has moved the stream, so that reading starts again from there."""
        while self._unsent:
            batch = self._unsent[0]
            reply = await self._stub.AppendPoints(self._request(batch), timeout=CALL_TIMEOUT)
            # Not applied, yet at this batch's end: an earlier try went through, and its reply was lost.
            if reply.cursor != batch.cursor:
                self._resume_at(reply.cursor)
                return False
            self._unsent.popleft()
            self._stored, self._stored_at = batch.cursor, time.monotonic()
            self.shipped += len(batch.points)
        return True

    def _resume_at(self, cursor: str) -> None:
        self._stored = self._read = cursor
        self._unsent.clear()

    def _request(self, batch: Batch) -> observations_pb2.AppendPointsRequest:
        return observations_pb2.AppendPointsRequest(
            stream=self._stream,
            expected_cursor=self._stored,
            next_cursor=batch.cursor,
            points=[
                api_pb2.MetricLog(time_stamp=stamp, metric=api_pb2.Metric(name=name, value=value))
                for stamp, name, value in batch.points
            ],
        )
