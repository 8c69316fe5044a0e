"""Making calls at a fixed rate or with a fixed number of callers, and timing them."""

import asyncio
import itertools
import math
import time
from array import array
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any

import grpc

from tunery.errors import InvalidInput
from tunery.rpc.channel import CALL_TIMEOUT

Call = Callable[[int, float], Awaitable[object]]
"""Makes the call with this number, within this timeout."""

NOT_SENT = "NOT_SENT"
"""Counts, among the errors, the scheduled calls that had not been started when the time was up."""

MAX_IN_FLIGHT = 1000

# Timers fire late, which must not cost the last calls of a run that is keeping up.
_LATE_START_SECONDS = 1.0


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

    def __post_init__(self) -> None:
        for option, value in (
            ("--duration", self.seconds),
            ("--rate", self.rate),
            ("--timeout", self.timeout),
        ):
            if value is not None and not 0 < value <= 1_000_000:
                raise InvalidInput(f"{option}: needs a number above 0, up to 1000000, got {value:g}")
        if self.concurrency is not None and not 1 <= self.concurrency <= MAX_IN_FLIGHT:
            raise InvalidInput(f"--concurrency: needs 1 to {MAX_IN_FLIGHT}, got {self.concurrency}")

    @property
    def callers(self) -> int:
        return self.concurrency or (MAX_IN_FLIGHT if self.rate else 32)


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


class _Run:
    def __init__(self, call: Call, load: Load) -> None:
        self._call = call
        self._load = load
        self._tasks: set[asyncio.Task[None]] = set()
        self._fault: BaseException | None = None
        self._start = time.perf_counter()
        self._end = self._start + load.seconds
        self._stats = LoadStats()

    async def finish(self) -> LoadStats:
        cpu = time.process_time()
        try:
            await (self._at_rate(self._load.rate) if self._load.rate else self._back_to_back())
        finally:
            # Even when interrupted: a cancelled write could still be stored, after the clean-up.
            self._end = -math.inf
            if self._tasks:
                await asyncio.wait(self._tasks)
        if self._fault:
            raise self._fault
        self._stats.seconds = max(time.perf_counter() - self._start, self._load.seconds)
        self._stats.cpu_seconds = time.process_time() - cpu
        return self._stats

    async def _back_to_back(self) -> None:
        numbers = itertools.count()

        async def caller() -> None:
            await self._timed(next(numbers), time.perf_counter())
            while (now := time.perf_counter()) < self._end:
                await self._timed(next(numbers), now)

        await asyncio.wait([self._spawn(caller()) for _ in range(self._load.callers)])

    async def _at_rate(self, rate: float) -> None:
        room = asyncio.Semaphore(self._load.callers)
        total = max(1, round(rate * self._load.seconds))
        for number in range(total):
            scheduled = self._start + number / rate
            while (early := scheduled - time.perf_counter()) > 0:
                await asyncio.sleep(early)
            await room.acquire()
            if number and time.perf_counter() > self._end + _LATE_START_SECONDS:
                self._stats.errors[NOT_SENT] = total - number
                self._stats.first_details[NOT_SENT] = "the service or the load generator fell behind the rate"
                return
            # Counted from the schedule, a stall shows in every call that it held up, not just in one.
            self._spawn(self._timed(number, scheduled)).add_done_callback(lambda _: room.release())

    async def _timed(self, number: int, since: float) -> None:
        try:
            await self._call(number, self._load.timeout)
        except grpc.RpcError as error:
            self._stats.errors[error.code().name] += 1
            self._stats.first_details.setdefault(error.code().name, error.details() or "")
        else:
            self._stats.latencies.append(time.perf_counter() - since)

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
