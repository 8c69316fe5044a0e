"""A DB manager in use: trials report their curves while others read them, and every read is checked."""

import asyncio
import random
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import ClassVar

import grpc

from tunery.bench.load import WRONG_REPLY, Answered, Load, LoadStats, WrongReply
from tunery.bench.scratch import MAX_ROWS, Scratch, for_each, scratch_trials
from tunery.bench.traffic import Traffic, check_range
from tunery.rpc.channel import CALL_TIMEOUT
from tunery.rpc.status import calling
from tunery.timestamps import format_time, now
from tunery_proto import api_pb2 as api
from tunery_proto import api_pb2_grpc

EPOCHS = 50

_MAX_RATE = 100_000
_SHARE_OF_READS_ON_ENDED_TRIALS = 0.25


@dataclass(frozen=True)
class Curves:
    """Each running trial reports `points` metrics about once a second, so the rate sets how many run."""

    name: ClassVar[str] = "curves"
    points: int = 3
    experiments: int = 20
    reads: float = 0.2
    rows: int = 0

    def __post_init__(self) -> None:
        check_range("--points", self.points, 1, 100)
        check_range("--experiments", self.experiments, 1, 10_000)
        check_range("--reads", self.reads, 0, 0.9)
        check_range("--rows", self.rows, 0, MAX_ROWS)

    @asynccontextmanager
    async def prepared(self, channel: grpc.aio.Channel, peer: str) -> AsyncIterator[Traffic]:
        async with scratch_trials(channel, peer) as scratch:
            await scratch.fill(self.rows)
            yield _Trials(self, channel, peer, scratch)


@dataclass
class _Trial:
    name: str
    scale: float
    """Makes its values differ from those of other trials."""
    sent: int = 0
    """Epochs."""
    answered: int = 0
    reporting: asyncio.Lock = field(default_factory=asyncio.Lock)

    def value(self, metric: int, epoch: int) -> str:
        return f"{self.scale / (epoch + 1) + metric:.8f}"


class _Trials(Traffic):
    def __init__(self, workload: Curves, channel: grpc.aio.Channel, peer: str, scratch: Scratch) -> None:
        super().__init__(self._next_call)
        self._workload = workload
        self._stub = api_pb2_grpc.DBManagerStub(channel)
        self._peer = peer
        self._scratch = scratch
        self._draws = random.Random(0)
        self._metrics = ["loss", *(f"metric-{number}" for number in range(1, workload.points))]
        start = now()
        self._times = [format_time(start + timedelta(milliseconds=epoch)) for epoch in range(EPOCHS)]
        self._running: list[_Trial] = []
        self._ended: list[_Trial] = []
        self._unscored: deque[_Trial] = deque()
        self._places = 0
        self._last_place = -1

    async def apply(self, load: Load) -> LoadStats:
        check_range("--rate", load.rate or 0, 0, _MAX_RATE)
        self._places = max(1, round(load.rate * (1 - self._workload.reads))) if load.rate else load.callers
        self.running_trials = self._places if load.rate else None
        joining = [self._new_trial(place) for place in range(len(self._running), self._places)]
        self._running += joining
        # Trials are of all ages from the start, as they would be after a long run.
        with calling(self._peer):
            await for_each(joining, lambda each: self._send(each, self._draws.randrange(1, EPOCHS)))
        return await super().apply(replace(load, at_random=True))

    async def audit(self) -> LoadStats:
        stats = LoadStats()

        async def check(trial: _Trial) -> None:
            # One call that fails says enough, and each may take a minute.
            if stats.errors.keys() - {WRONG_REPLY}:
                return
            try:
                await self._read(trial, whole=True)
            except (grpc.RpcError, WrongReply) as error:
                stats.count_error(error)

        await for_each([*self._ended, *self._running], check)
        return stats

    def _new_trial(self, place: int) -> _Trial:
        return _Trial(self._scratch.new_name(place % self._workload.experiments), self._draws.random())

    async def _next_call(self, _: int, timeout: float) -> Answered:
        draws = self._draws
        if draws.random() >= self._workload.reads:
            self._last_place = (self._last_place + 1) % self._places
            return await self._report(self._last_place, timeout)
        if self._unscored:
            return await self._read(self._unscored.popleft(), timeout, whole=True)
        if self._ended and draws.random() < _SHARE_OF_READS_ON_ENDED_TRIALS:
            return await self._read(draws.choice(self._ended), timeout, whole=False)
        return await self._read(self._running[draws.randrange(self._places)], timeout, whole=False)

    async def _report(self, place: int, timeout: float) -> Answered:
        # A trial waits for the answer to its last report, and that wait is part of this one's latency.
        async with self._running[place].reporting:
            trial = self._running[place]
            try:
                await self._send(trial, 1, timeout)
            finally:
                # After a failed report nobody knows where the curve stands, so the trial ends there.
                if trial.answered == EPOCHS or trial.answered < trial.sent:
                    self._running[place] = replace(self._new_trial(place), reporting=trial.reporting)
                    self._ended.append(trial)
                    self._unscored.append(trial)
        return Answered("report", len(self._metrics))

    async def _send(self, trial: _Trial, epochs: int, timeout: float = CALL_TIMEOUT) -> None:
        """As `tunery.report` does. A service that knows no sender, sequence or step ignores them."""
        first, trial.sent = trial.sent, trial.sent + epochs
        request = api.ReportObservationLogRequest(trial_name=trial.name, sender="bench", sequence=trial.sent)
        for epoch in range(first, trial.sent):
            for number, name in enumerate(self._metrics):
                log = request.observation_log.metric_logs.add(time_stamp=self._times[epoch], step=epoch)
                log.metric.name, log.metric.value = name, trial.value(number, epoch)
        await self._stub.ReportObservationLog(request, timeout=timeout)
        trial.answered = trial.sent

    async def _read(self, trial: _Trial, timeout: float = CALL_TIMEOUT, *, whole: bool) -> Answered:
        """Whatever was answered before the read began must be in it: once, and in order."""
        least, names = trial.answered, self._metrics if whole else self._metrics[:1]
        request = api.GetObservationLogRequest(trial_name=trial.name, metric_name="" if whole else names[0])
        logs = (await self._stub.GetObservationLog(request, timeout=timeout)).observation_log.metric_logs
        found: dict[str, list[str]] = {}
        for log in logs:
            metric = log.metric
            found.setdefault(metric.name, []).append(metric.value)
        for number, name in enumerate(names):
            values = found.pop(name, [])
            if not least <= len(values) <= trial.sent:
                sent = f"{least} were acknowledged and {trial.sent} sent"
                raise WrongReply(f"{trial.name} has {len(values)} points of {name}, but {sent}")
            if values != [trial.value(number, epoch) for epoch in range(len(values))]:
                raise WrongReply(f"{trial.name} has other values of {name} than were sent, or another order")
        if found:
            raise WrongReply(
                f"a read of {trial.name} gave the metric {min(found)!r}, which was not asked for"
            )
        return Answered("read", len(logs))
