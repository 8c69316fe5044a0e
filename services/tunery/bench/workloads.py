"""Workloads that repeat one call. They use Katib's RPCs alone.

Requests are serialized beforehand and replies are not parsed, so that the service is what gets measured.
"""

import itertools
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, ClassVar

import grpc
from google.protobuf.message import Message
from grpc_health.v1 import health_pb2

from tunery.bench import requests
from tunery.bench.load import Call
from tunery.bench.scratch import MAX_ROWS, scratch_trials, uninterrupted
from tunery.bench.traffic import Traffic, check_range
from tunery.errors import NotFound, PermanentError
from tunery.rpc.channel import CALL_TIMEOUT
from tunery.rpc.health import KATIB_PROBE_NAME
from tunery.rpc.status import calling
from tunery_proto import api_pb2

_REPORTING_TRIALS = 32
# With these, a message stays under the 64 MiB limit.
_MAX_POINTS = 1_000_000
_MAX_TRIALS = 200_000


@dataclass(frozen=True)
class Empty:
    """A health check: what gRPC itself costs on this server."""

    name: ClassVar[str] = "empty"
    points = 0

    @asynccontextmanager
    async def prepared(self, channel: grpc.aio.Channel, peer: str) -> AsyncIterator[Traffic]:
        path = "/grpc.health.v1.Health/Check"
        try:
            traffic = await _tried(_repeating(channel, path, health_pb2.HealthCheckRequest()), peer)
        except NotFound:
            request = health_pb2.HealthCheckRequest(service=KATIB_PROBE_NAME)
            traffic = await _tried(_repeating(channel, path, request), peer)
        yield traffic


@dataclass(frozen=True)
class Report:
    """ReportObservationLog, spread over 32 trials."""

    name: ClassVar[str] = "report"
    points: int = 1

    def __post_init__(self) -> None:
        check_range("--points", self.points, 1, _MAX_POINTS)

    @asynccontextmanager
    async def prepared(self, channel: grpc.aio.Channel, peer: str) -> AsyncIterator[Traffic]:
        async with scratch_trials(channel, peer) as scratch:
            names = [scratch.new_name() for _ in range(_REPORTING_TRIALS)]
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
        check_range("--points", self.points, 1, _MAX_POINTS)
        check_range("--rows", self.rows, 0, MAX_ROWS)

    @asynccontextmanager
    async def prepared(self, channel: grpc.aio.Channel, peer: str) -> AsyncIterator[Traffic]:
        async with scratch_trials(channel, peer) as scratch:
            name = await scratch.new_trial(self.points)
            await scratch.fill(self.rows - self.points)
            if (found := await scratch.count(name)) != self.points:
                raise PermanentError(f"{peer} was given {self.points} points, but returned {found}")
            request = api_pb2.GetObservationLogRequest(trial_name=name)
            yield Traffic(_repeating(channel, "/api.v1.beta1.DBManager/GetObservationLog", request))


@dataclass(frozen=True)
class Suggest:
    """GetSuggestions for one more trial, on 8 mixed parameters, with the same history in every request."""

    name: ClassVar[str] = "suggest"
    points = 0
    trials: int = 100
    algorithm: str = "random"

    def __post_init__(self) -> None:
        check_range("--trials", self.trials, 0, _MAX_TRIALS)

    @asynccontextmanager
    async def prepared(self, channel: grpc.aio.Channel, peer: str) -> AsyncIterator[Traffic]:
        request = requests.suggestion(self.algorithm, self.trials)
        yield await _tried(_repeating(channel, "/api.v1.beta1.Suggestion/GetSuggestions", request), peer)


def _repeating(channel: grpc.aio.Channel, path: str, request: Message) -> Call:
    send: Any = channel.unary_unary(path)
    data = request.SerializeToString()
    return lambda _, timeout: send(data, timeout=timeout)


async def _tried(call: Call, peer: str) -> Traffic:
    """One call outside the measurement also connects, and lets the service load what it needs."""
    with calling(peer):
        await uninterrupted(call(0, CALL_TIMEOUT))
    return Traffic(call)
