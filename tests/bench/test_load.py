import asyncio
import itertools
import statistics
import time

import grpc
import pytest

from tunery.bench import load as load_module
from tunery.bench.load import NOT_SENT, Load, LoadStats, apply
from tunery.bench.result import Result
from tunery.bench.table import as_table
from tunery.errors import InvalidInput


async def test_fixed_concurrency_keeps_that_many_calls_in_flight():
    in_flight, peak, numbers = 0, 0, []

    async def call(number, _timeout):
        nonlocal in_flight, peak
        numbers.append(number)
        in_flight += 1
        peak = max(peak, in_flight)
        await asyncio.sleep(0.001)
        in_flight -= 1

    stats = await apply(call, Load(seconds=0.1, concurrency=5))
    assert (peak, in_flight) == (5, 0)
    assert numbers == list(range(len(stats.latencies)))


@pytest.fixture
def patient(monkeypatch):
    """So that a busy machine does not count as falling behind."""
    monkeypatch.setattr(load_module, "_LATE_START_SECONDS", 600)


@pytest.mark.usefixtures("patient")
async def test_a_fixed_rate_does_not_wait_for_answers():
    last_started = asyncio.Event()

    async def call(number, _timeout):
        if number == 19:
            last_started.set()
        await last_started.wait()

    stats = await apply(call, Load(seconds=0.1, rate=200))
    assert (len(stats.latencies), stats.errors) == (20, {})


@pytest.mark.usefixtures("patient")
async def test_a_stall_counts_against_every_call_that_it_held_up():
    async def call(number, _timeout):
        if number == 0:
            time.sleep(0.3)

    stats = await apply(call, Load(seconds=0.1, rate=100, concurrency=1))
    assert len(stats.latencies) == 10
    assert min(stats.latencies) >= 0.2


async def test_a_rate_that_cannot_be_met_ends_and_counts_what_was_not_sent(monkeypatch):
    monkeypatch.setattr(load_module, "_LATE_START_SECONDS", 0)
    stats = await apply(lambda *_: asyncio.sleep(0.1), Load(seconds=0.05, rate=1_000_000, concurrency=2))
    assert len(stats.latencies) <= 2
    assert stats.errors == {NOT_SENT: 50_000 - len(stats.latencies)}


@pytest.mark.usefixtures("patient")
async def test_a_p99_that_can_no_longer_hold_ends_the_load():
    stats = await apply(lambda *_: asyncio.sleep(0.002), Load(seconds=1, rate=1000, concurrency=1, p99_ms=1))
    assert (len(stats.latencies), stats.errors) == (12, {})


def test_random_arrivals_keep_the_rate_and_have_the_gaps_of_a_poisson_process():
    due = list(load_module.schedule(Load(seconds=10, rate=1000, at_random=True)))
    gaps = [later - earlier for earlier, later in itertools.pairwise(due)]
    assert (len(due), min(gaps) >= 0, due[0] >= 0, due[-1] <= 10) == (10_000, True, True, True)
    assert (statistics.mean(gaps), statistics.stdev(gaps)) == pytest.approx((0.001, 0.001), rel=0.05)


async def test_failed_calls_are_counted_by_code_and_not_timed():
    async def call(number, _timeout):
        await asyncio.sleep(0)
        empty = grpc.aio.Metadata()
        raise grpc.aio.AioRpcError(grpc.StatusCode.RESOURCE_EXHAUSTED, empty, empty, f"full at {number}")

    result = Result.of("report", 1, await apply(call, Load(seconds=0.01, concurrency=1)))
    assert (result.calls, result.p50_ms, list(result.errors)) == (0, None, ["RESOURCE_EXHAUSTED"])
    assert "RESOURCE_EXHAUSTED: full at 0" in as_table([result])


async def test_a_bug_in_a_call_is_raised_rather_than_counted():
    async def call(*_):
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        await apply(call, Load(seconds=0.05, rate=100))


def test_the_figures_follow_from_the_latencies():
    stats = LoadStats(seconds=2, cpu_seconds=0.5)
    stats.latencies.extend(number / 1000 for number in range(2000, 0, -1))
    assert as_table([Result.of("report", 10, stats)]).splitlines() == [
        "WORKLOAD  CALLS  CALLS/S  POINTS/S  P50 MS   P99 MS   ERRORS",
        "report    2,000  1,000.0  10,000.0  1,000.5  1,980.0  0",
    ]


def test_a_single_call_is_every_percentile():
    stats = LoadStats(seconds=1)
    stats.latencies.append(0.25)
    result = Result.of("report", 1, stats)
    assert (result.p50_ms, result.p99_ms) == (250, 250)


@pytest.mark.parametrize(
    ("values", "option"),
    [
        ({"seconds": 0}, "--duration"),
        ({"seconds": float("inf")}, "--duration"),
        ({"rate": float("nan")}, "--rate"),
        ({"timeout": -1}, "--timeout"),
        ({"p99_ms": 0}, "--p99"),
        ({"concurrency": 0}, "--concurrency"),
    ],
)
def test_a_load_must_be_bounded_and_positive(values, option):
    with pytest.raises(InvalidInput, match=option):
        Load(**values)
