"""Making calls at a fixed rate or with a fixed number of callers, and timing them."""

import asyncio
import itertools
import math
import random
import time
from array import array
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import grpc

from tunery.errors import InvalidInput
from tunery.rpc.channel import CALL_TIMEOUT

Call = Callable[[int, float], Awaitable[object]]
"""Makes the call with this number, within this timeout."""

NOT_SENT = "NOT_SENT"
"""Counts, among the errors, the scheduled calls that had not been started when the time was up."""

WRONG_REPLY = "WRONG_REPLY"

MAX_IN_FLIGHT = 1000
MAX_SETTING = 1_000_000

# Timers fire late, which must not cost the last calls of a run that is keeping up.
_LATE_START_SECONDS = 1.0


class Answered(NamedTuple):
    """What a call returns if its workload has several kinds of call."""

    kind: str
    points: int


class WrongReply(Exception):
    """The service answered with OK, but not with what it should have."""


@dataclass(frozen=True)
class Load:
    seconds: float = 10.0
    concurrency: int | None = None
    """Callers that each call again as soon as they are answered. With no rate, 32 by default.

    With a rate, it limits the calls in flight.
    """
    rate: float | None = None
    """Calls to start each second, however slowly they are answered."""
    timeout: float = CALL_TIMEOUT
    p99_ms: float | None = None
    """With a rate, no more calls start once one has failed, or so many were slower that this cannot hold."""
    at_random: bool = False
    """With a rate, calls are due at independent times, as those of many callers are, and not evenly."""

    def __post_init__(self) -> None:
        for option, value in (
            ("--duration", self.seconds),
            ("--rate", self.rate),
            ("--timeout", self.timeout),
            ("--p99", self.p99_ms),
        ):
            if value is not None and not 0 < value <= MAX_SETTING:
                raise InvalidInput(f"{option}: needs a number above 0, up to {MAX_SETTING}, got {value:g}")
        if self.concurrency is not None and not 1 <= self.concurrency <= MAX_IN_FLIGHT:
            raise InvalidInput(f"--concurrency: needs 1 to {MAX_IN_FLIGHT}, got {self.concurrency}")

    @property
    def callers(self) -> int:
        return self.concurrency or (MAX_IN_FLIGHT if self.rate else 32)

    @property
    def scheduled_calls(self) -> int:
        return max(1, round((self.rate or 0) * self.seconds))


def schedule(load: Load) -> Iterator[float]:
    """When each call of a load with a rate is due, in seconds from the start."""
    assert load.rate
    total = load.scheduled_calls
    if not load.at_random:
        yield from (number / load.rate for number in range(total))
        return
    draws, left = random.Random(total), load.seconds
    for remaining in range(total, 0, -1):
        # The earliest of so many uniform times in what is left: a Poisson process with a known count.
        left *= draws.random() ** (1 / remaining)
        yield load.seconds - left


@dataclass
class LoadStats:
    latencies: "array[float]" = field(default_factory=lambda: array("d"))
    """Seconds, of the calls that succeeded."""
    errors: Counter[str] = field(default_factory=Counter)
    """By status code."""
    first_details: dict[str, str] = field(default_factory=dict)
    seconds: float = 0.0
    """From the start to the last answer."""
    cpu_seconds: float = 0.0
    """Of this process."""
    kind_latencies: dict[str, "array[float]"] = field(default_factory=dict)
    kind_points: Counter[str] = field(default_factory=Counter)

    def add(self, other: "LoadStats") -> None:
        self.latencies += other.latencies
        self.errors += other.errors
        self.first_details = other.first_details | self.first_details
        self.seconds += other.seconds
        self.cpu_seconds += other.cpu_seconds
        for kind, latencies in other.kind_latencies.items():
            self.kind_latencies.setdefault(kind, array("d")).extend(latencies)
        self.kind_points += other.kind_points

    def count_error(self, error: grpc.RpcError | WrongReply) -> None:
        if isinstance(error, WrongReply):
            code, details = WRONG_REPLY, str(error)
        else:
            code, details = error.code().name, error.details() or ""
        self.errors[code] += 1
        self.first_details.setdefault(code, details)


class _Run:
    def __init__(self, call: Call, load: Load) -> None:
        self._call = call
        self._load = load
        self._tasks: set[asyncio.Task[None]] = set()
        self._fault: BaseException | None = None
        self._start = time.perf_counter()
        self._end = self._start + load.seconds
        self._stats = LoadStats()
        self._slow_seconds = load.p99_ms / 1000 if load.p99_ms else math.inf
        self._slow_calls = 0
        self._least_seconds = load.seconds

    async def finish(self) -> LoadStats:
        cpu = time.process_time()
        try:
            await (self._at_rate() if self._load.rate else self._back_to_back())
        finally:
            # Even when interrupted: a cancelled write could still be stored, after the clean-up.
            self._end = -math.inf
            if self._tasks:
                await asyncio.wait(self._tasks)
        if self._fault:
            raise self._fault
        self._stats.seconds = max(time.perf_counter() - self._start, self._least_seconds)
        self._stats.cpu_seconds = time.process_time() - cpu
        return self._stats

    async def _back_to_back(self) -> None:
        numbers = itertools.count()

        async def caller() -> None:
            await self._timed(next(numbers), time.perf_counter())
            while (now := time.perf_counter()) < self._end:
                await self._timed(next(numbers), now)

        await asyncio.wait([self._spawn(caller()) for _ in range(self._load.callers)])

    async def _at_rate(self) -> None:
        room = asyncio.Semaphore(self._load.callers)
        total = self._load.scheduled_calls
        for number, due in enumerate(schedule(self._load)):
            scheduled = self._start + due
            while (early := scheduled - time.perf_counter()) > 0:
                await asyncio.sleep(early)
            await room.acquire()
            if self._load.p99_ms and (self._stats.errors or self._slow_calls > total / 100 + 1):
                self._least_seconds = 0
                return
            if number and time.perf_counter() > self._end + _LATE_START_SECONDS:
                self._stats.errors[NOT_SENT] = total - number
                self._stats.first_details[NOT_SENT] = "the service or the load generator fell behind the rate"
                return
            # Counted from the schedule, a stall shows in every call that it held up, not just in one.
            self._spawn(self._timed(number, scheduled)).add_done_callback(lambda _: room.release())

    async def _timed(self, number: int, since: float) -> None:
        try:
            answer = await self._call(number, self._load.timeout)
        except (grpc.RpcError, WrongReply) as error:
            self._stats.count_error(error)
            return
        latency = time.perf_counter() - since
        self._stats.latencies.append(latency)
        self._slow_calls += latency > self._slow_seconds
        if isinstance(answer, Answered):
            self._stats.kind_latencies.setdefault(answer.kind, array("d")).append(latency)
            self._stats.kind_points[answer.kind] += answer.points

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._collect)
        return task

    def _collect(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and task.exception():
            self._fault, self._end = task.exception(), -math.inf


async def apply(call: Call, load: Load) -> LoadStats:
    """Start calls for the load's duration, then wait for those in flight."""
    return await _Run(call, load).finish()
