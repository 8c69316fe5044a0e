"""The calls that a load test makes. They use Katib's RPCs alone.

Requests are serialized beforehand and replies are not parsed, so that the service is what gets measured.
"""

import asyncio
import itertools
import logging
import uuid
from collections.abc import AsyncIterator, Awaitable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import grpc
from google.protobuf.message import Message
from grpc_health.v1 import health_pb2

from tunery.bench import requests
from tunery.bench.load import Call
from tunery.errors import InvalidInput, NotFound, PermanentError, TuneryError
from tunery.rpc.channel import CALL_TIMEOUT
from tunery.rpc.health import KATIB_PROBE_NAME
from tunery.rpc.status import calling
from tunery_proto import api_pb2, api_pb2_grpc

log = logging.getLogger(__name__)

_REPORTING_TRIALS = 32
# Katib's DB manager fails a call with 16,384 points.
_FILL_BATCH = 10_000
_POINTS_PER_FILLER_TRIAL = 100_000
# With these, a message stays under the 64 MiB limit.
_MAX_POINTS = 1_000_000
_MAX_TRIALS = 200_000


class Workload(Protocol):
    name: ClassVar[str]

    @property
    def points(self) -> int:
        """Metric points that one call writes or reads."""

    def prepared(self, channel: grpc.aio.Channel, peer: str) -> AbstractAsyncContextManager[Call]:
        """Set up, fail early if the call cannot work, and afterwards remove whatever was stored."""


@dataclass(frozen=True)
class Empty:
    """A health check: what gRPC itself costs on this server."""

    name: ClassVar[str] = "empty"
    points = 0

    @asynccontextmanager
    async def prepared(self, channel: grpc.aio.Channel, peer: str) -> AsyncIterator[Call]:
        path = "/grpc.health.v1.Health/Check"
        try:
            call = await _tried(_repeating(channel, path, health_pb2.HealthCheckRequest()), peer)
        except NotFound:
            request = health_pb2.HealthCheckRequest(service=KATIB_PROBE_NAME)
            call = await _tried(_repeating(channel, path, request), peer)
        yield call


@dataclass(frozen=True)
class Report:
    """ReportObservationLog, spread over 32 trials."""

    name: ClassVar[str] = "report"
    points: int = 1

    def __post_init__(self) -> None:
        _check("--points", self.points, 1, _MAX_POINTS)

    @asynccontextmanager
    async def prepared(self, channel: grpc.aio.Channel, peer: str) -> AsyncIterator[Call]:
        async with _scratch_trials(channel, peer, _REPORTING_TRIALS) as names:
            # Protobuf merges messages that are joined, so the points are held once for all trials.
            points = requests.report("", self.points - 1).SerializeToString()
            steps = itertools.count(self.points - 1)
            send: Any = channel.unary_unary("/api.v1.beta1.DBManager/ReportObservationLog")

            def request(number: int) -> bytes:
                return (
                    points + requests.report(names[number % len(names)], 1, next(steps)).SerializeToString()
                )

            yield await _tried(lambda n, timeout: send(request(n), timeout=timeout), peer)


@dataclass(frozen=True)
class Read:
    """GetObservationLog of one trial's `points`, after filling the table with `rows` in all."""

    name: ClassVar[str] = "read"
    points: int = 100
    rows: int = 0

    def __post_init__(self) -> None:
        _check("--points", self.points, 1, _MAX_POINTS)
        _check("--rows", self.rows, 0, 100_000_000)

    @asynccontextmanager
    async def prepared(self, channel: grpc.aio.Channel, peer: str) -> AsyncIterator[Call]:
        stub = api_pb2_grpc.DBManagerStub(channel)
        sizes = [self.points, *_portions(self.rows - self.points, _POINTS_PER_FILLER_TRIAL)]
        async with _scratch_trials(channel, peer, len(sizes)) as names:
            request = api_pb2.GetObservationLogRequest(trial_name=names[0])
            with calling(peer):
                for name, size in zip(names, sizes, strict=True):
                    for number, batch in enumerate(_portions(size, _FILL_BATCH)):
                        report = requests.report(name, batch, number * _FILL_BATCH)
                        await _uninterrupted(stub.ReportObservationLog(report, timeout=CALL_TIMEOUT))
                reply = await stub.GetObservationLog(request, timeout=CALL_TIMEOUT)
            if (found := len(reply.observation_log.metric_logs)) != self.points:
                raise PermanentError(f"{peer} was given {self.points} points, but returned {found}")
            yield _repeating(channel, "/api.v1.beta1.DBManager/GetObservationLog", request)


@dataclass(frozen=True)
class Suggest:
    """GetSuggestions for one more trial, on 8 mixed parameters, with the same history in every request."""

    name: ClassVar[str] = "suggest"
    points = 0
    trials: int = 100
    algorithm: str = "random"

    def __post_init__(self) -> None:
        _check("--trials", self.trials, 0, _MAX_TRIALS)

    @asynccontextmanager
    async def prepared(self, channel: grpc.aio.Channel, peer: str) -> AsyncIterator[Call]:
        request = requests.suggestion(self.algorithm, self.trials)
        yield await _tried(_repeating(channel, "/api.v1.beta1.Suggestion/GetSuggestions", request), peer)


def _check(option: str, value: int, least: int, most: int) -> None:
    if not least <= value <= most:
        raise InvalidInput(f"{option}: needs {least} to {most}, got {value}")


def _portions(total: int, size: int) -> list[int]:
    return [min(size, total - start) for start in range(0, total, size)]


def _repeating(channel: grpc.aio.Channel, path: str, request: Message) -> Call:
    send: Any = channel.unary_unary(path)
    data = request.SerializeToString()
    return lambda _, timeout: send(data, timeout=timeout)


async def _tried(call: Call, peer: str) -> Call:
    """One call outside the measurement also connects, and lets the service load what it needs."""
    with calling(peer):
        await _uninterrupted(call(0, CALL_TIMEOUT))
    return call


async def _uninterrupted(call: Awaitable[object]) -> None:
    """A cancelled write could still be stored, after the clean-up."""
    task = asyncio.ensure_future(call)
    try:
        await asyncio.shield(task)
    except asyncio.CancelledError:
        await asyncio.gather(task, return_exceptions=True)
        raise


@asynccontextmanager
async def _scratch_trials(channel: grpc.aio.Channel, peer: str, count: int) -> AsyncIterator[list[str]]:
    """Trial names that nobody else has, whose points are deleted at the end."""
    stub = api_pb2_grpc.DBManagerStub(channel)
    prefix = f"tunery-bench-{uuid.uuid4().hex[:12]}-"
    names = [f"{prefix}{number}" for number in range(count)]

    async def delete(name: str) -> None:
        with calling(peer):
            request = api_pb2.DeleteObservationLogRequest(trial_name=name)
            await stub.DeleteObservationLog(request, timeout=CALL_TIMEOUT)

    async def clean_up() -> None:
        try:
            for name in names:
                await delete(name)
        except TuneryError as error:
            log.warning("rows were left behind", extra={"trials": f"{prefix}*", "cause": str(error)})

    # Store nothing where it could not be deleted again.
    await delete(f"{prefix}probe")
    try:
        yield names
    finally:
        await _uninterrupted(clean_up())
