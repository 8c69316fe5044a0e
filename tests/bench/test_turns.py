import pytest

from tunery.bench.load import WRONG_REPLY, Load, LoadStats, WrongReply
from tunery.bench.table import as_table
from tunery.bench.traffic import Traffic
from tunery.bench.turns import highest_rates, in_turns
from tunery.bench.workloads import Empty


class Service(Traffic):
    """Answers in 10 ms up to its capacity, and in a second beyond it."""

    def __init__(self, capacity, turns, wrong_above=float("inf")):
        self.capacity, self.turns, self.wrong_above = capacity, turns, wrong_above

    async def apply(self, load):
        self.turns.append((self.capacity, load.seconds))
        rate, stats = load.rate or 100, LoadStats(seconds=load.seconds)
        stats.latencies.extend([0.01 if rate <= self.capacity else 1] * round(rate * load.seconds))
        if rate > self.wrong_above:
            stats.count_error(WrongReply("a point is missing"))
        return stats


async def test_each_side_gets_the_whole_duration_in_turns_of_changing_order():
    turns = []
    results = await in_turns(Empty(), {"a": Service(1, turns), "b": Service(200, turns)}, Load(seconds=8))
    assert turns == [(capacity, 2) for capacity in (1, 200, 200, 1, 1, 200, 200, 1)]
    assert [(each.address, each.seconds, each.p99_ms) for each in results] == [("a", 8, 1000), ("b", 8, 10)]
    assert "against a, b has 1.00 times the calls a second, 0.01 times the p50" in as_table(results)


@pytest.mark.parametrize("start", [None, 1, 5000])
async def test_the_highest_rate_of_each_side_is_found_within_a_tenth(start):
    turns = []
    sides = {"a": Service(7, turns), "b": Service(730, turns)}
    results = await highest_rates(Empty(), sides, Load(seconds=5, rate=start, p99_ms=50))
    for result, capacity in zip(results, (7, 730), strict=True):
        assert capacity / 1.1 <= result.search.highest_rate == result.rate <= capacity
        assert (result.p99_ms, result.failed) == (10, False)
    assert [capacity for capacity, _ in turns[:4]].count(7) == 2


async def test_a_p99_that_no_rate_holds_fails():
    [result] = await highest_rates(Empty(), {"a": Service(1000, [])}, Load(seconds=5, rate=8, p99_ms=1))
    assert ([each.rate for each in result.search.tried], result.failed) == ([8, 4, 2, 1], True)
    assert "no rate held a p99 of 1 ms, down to 1 calls a second" in as_table([result])


@pytest.mark.parametrize(("start", "wrong_above"), [(10, 30), (None, 99)])
async def test_a_wrong_reply_in_any_turn_leaves_no_highest_rate(start, wrong_above):
    service = Service(40, [], wrong_above)
    [result] = await highest_rates(Empty(), {"a": service}, Load(seconds=1, rate=start, p99_ms=50))
    assert (result.search.highest_rate, list(result.errors)) == (None, [WRONG_REPLY])
