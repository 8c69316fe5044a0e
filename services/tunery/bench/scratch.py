"""The rows that a load test stores, and their removal."""

import asyncio
import logging
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from typing import TypeVar

import grpc

from tunery.bench import requests
from tunery.errors import TuneryError
from tunery.rpc.channel import CALL_TIMEOUT
from tunery.rpc.status import calling
from tunery_proto import api_pb2, api_pb2_grpc

log = logging.getLogger(__name__)

T = TypeVar("T")

MAX_ROWS = 100_000_000

# Katib's DB manager fails a call with 16,384 points.
_FILL_BATCH = 10_000
_POINTS_PER_FILLER_TRIAL = 100_000
_AT_ONCE = 8


class Scratch:
    """Trial names that nobody else has."""

    def __init__(self, channel: grpc.aio.Channel, peer: str) -> None:
        self._stub = api_pb2_grpc.DBManagerStub(channel)
        self._peer = peer
        self._prefix = f"tunery-bench-{uuid.uuid4().hex[:12]}-"
        self._names: list[str] = []

    def new_name(self, experiment: int = 0) -> str:
        self._names.append(f"{self._prefix}{experiment}-{len(self._names)}")
        return self._names[-1]

    async def new_trial(self, points: int) -> str:
        name = self.new_name()
        for first in range(0, points, _FILL_BATCH):
            report = requests.report(name, min(_FILL_BATCH, points - first), first)
            with calling(self._peer):
                await uninterrupted(self._stub.ReportObservationLog(report, timeout=CALL_TIMEOUT))
        return name

    async def fill(self, rows: int) -> None:
        for first in range(0, rows, _POINTS_PER_FILLER_TRIAL):
            await self.new_trial(min(_POINTS_PER_FILLER_TRIAL, rows - first))

    async def count(self, name: str) -> int:
        request = api_pb2.GetObservationLogRequest(trial_name=name)
        with calling(self._peer):
            reply = await self._stub.GetObservationLog(request, timeout=CALL_TIMEOUT)
        return len(reply.observation_log.metric_logs)

    async def delete(self, name: str) -> None:
        request = api_pb2.DeleteObservationLogRequest(trial_name=name)
        with calling(self._peer):
            await self._stub.DeleteObservationLog(request, timeout=CALL_TIMEOUT)

    async def clean_up(self) -> None:
        try:
            await for_each(self._names, self.delete)
        except TuneryError as error:
            log.warning("rows were left behind", extra={"trials": f"{self._prefix}*", "cause": str(error)})


@asynccontextmanager
async def scratch_trials(channel: grpc.aio.Channel, peer: str) -> AsyncIterator[Scratch]:
    """Their points are deleted at the end."""
    scratch = Scratch(channel, peer)
    # Store nothing where it could not be deleted again.
    await scratch.delete(scratch.new_name())
    try:
        yield scratch
    finally:
        await uninterrupted(scratch.clean_up())


async def uninterrupted(call: Awaitable[T]) -> T:
    """A cancelled write could still be stored, after the clean-up."""
    task = asyncio.ensure_future(call)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        await asyncio.gather(task, return_exceptions=True)
        raise


async def for_each(items: Sequence[T], call: Callable[[T], Awaitable[object]]) -> None:
    """A few at a time. No call is in flight when it raises."""
    for start in range(0, len(items), _AT_ONCE):
        calls = asyncio.gather(*map(call, items[start : start + _AT_ONCE]), return_exceptions=True)
        for outcome in await uninterrupted(calls):
            if isinstance(outcome, BaseException):
                raise outcome
