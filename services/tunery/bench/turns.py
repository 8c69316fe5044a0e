"""Services take turns under one workload, so that whatever else the machines do affects each alike."""

import logging
import math
from collections.abc import Mapping
from dataclasses import replace

from tunery.bench.load import MAX_SETTING, WRONG_REPLY, Load, LoadStats
from tunery.bench.result import RateSearch, Result, TriedRate
from tunery.bench.traffic import Traffic, Workload

log = logging.getLogger(__name__)

ROUNDS = 4

_PRECISION = 1.1
_LEAST_CALLS = 5
_ESTIMATE_SECONDS = 1.0


async def in_turns(workload: Workload, sides: Mapping[str, Traffic], load: Load) -> list[Result]:
    """Each side gets the load's whole duration, in parts."""
    rounds = ROUNDS if len(sides) > 1 else 1
    if load.rate:
        rounds = max(1, min(rounds, int(load.rate * load.seconds)))
    totals, order = {address: LoadStats() for address in sides}, list(sides)
    for _ in range(rounds):
        for address in order:
            totals[address].add(await sides[address].apply(replace(load, seconds=load.seconds / rounds)))
        # So that a steady drift favours neither.
        order.reverse()
    return [
        _with_errors(_result(workload, address, traffic, load, totals[address]), await traffic.audit())
        for address, traffic in sides.items()
    ]


async def highest_rates(workload: Workload, sides: Mapping[str, Traffic], load: Load) -> list[Result]:
    """For each side, the turn at the highest rate that held the load's p99, or else its last turn."""
    searches = [_Search(workload, address, traffic, load) for address, traffic in sides.items()]
    while any([await search.try_next() for search in searches]):
        pass
    return [await search.result() for search in searches]


class _Search:
    """Doubles or halves the rate until one has held and one has not, and then bisects."""

    def __init__(self, workload: Workload, address: str, traffic: Traffic, load: Load) -> None:
        assert load.p99_ms
        self._workload, self._address, self._traffic, self._load = workload, address, traffic, load
        self._p99_ms = load.p99_ms
        self._least_rate = _LEAST_CALLS / load.seconds
        self._tried: list[TriedRate] = []
        self._held, self._missed = 0.0, math.inf
        self._shown: Result | None = None
        self._was_wrong = False
        self._wrong_estimate = LoadStats()

    async def try_next(self) -> bool:
        if (rate := await self._next_rate()) is None:
            return False
        load = replace(self._load, rate=rate)
        result = _result(self._workload, self._address, self._traffic, load, await self._traffic.apply(load))
        held = not result.errors and result.p99_ms is not None and result.p99_ms <= self._p99_ms
        self._tried.append(TriedRate(rate, held, result.p99_ms, result.errors, result.generator_cpu))
        fields = {"address": self._address, "rate": rate, "p99_ms": result.p99_ms, **result.errors}
        log.info("the rate held" if held else "the rate did not hold", extra=fields)
        # No rate is worth stating of a service that loses points under overload.
        self._was_wrong = WRONG_REPLY in result.errors
        if held or not self._held or self._was_wrong:
            self._shown = result
        self._held, self._missed = (rate, self._missed) if held else (self._held, rate)
        return True

    async def result(self) -> Result:
        assert self._shown
        shown = _with_errors(_with_errors(self._shown, self._wrong_estimate), await self._traffic.audit())
        highest = None if WRONG_REPLY in shown.errors else self._held or None
        return replace(shown, search=RateSearch(self._p99_ms, highest, self._tried))

    async def _next_rate(self) -> float | None:
        if not self._tried:
            rate = self._load.rate or max(await self._throughput() / 2, self._least_rate)
        elif self._was_wrong or self._missed <= self._held * _PRECISION or self._held >= MAX_SETTING:
            return None
        elif self._held:
            rate = self._held * 2 if self._missed == math.inf else math.sqrt(self._held * self._missed)
        elif (rate := self._missed / 2) < self._least_rate:
            return None
        return float(f"{min(rate, MAX_SETTING):.3g}")

    async def _throughput(self) -> float:
        seconds = min(self._load.seconds, _ESTIMATE_SECONDS)
        stats = await self._traffic.apply(replace(self._load, seconds=seconds, p99_ms=None))
        if WRONG_REPLY in stats.errors:
            self._wrong_estimate = stats
        return len(stats.latencies) / stats.seconds


def _result(workload: Workload, address: str, traffic: Traffic, load: Load, stats: LoadStats) -> Result:
    result = Result.of(workload.name, workload.points, stats)
    return replace(result, address=address, rate=load.rate, running_trials=traffic.running_trials)


def _with_errors(result: Result, more: LoadStats) -> Result:
    errors = more.errors.copy()
    errors.update(result.errors)
    return replace(result, errors=dict(errors), error_examples=more.first_details | result.error_examples)
