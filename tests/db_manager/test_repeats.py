import pytest

from tests.support.db_manager_client import NOON, losses, managing

LATER, PRECISE, ZERO = "2020-01-31T12:00:01Z", "2020-01-31T12:00:00.25Z", "0001-01-01T00:00:00Z"
A, B = losses([1]), losses([2])
ACCURACY = [(NOON, "accuracy", "0.5")]

CASES = {
    "a retry": ([A, A, A], 1),
    "a retry after a later call": ([A, losses([2], LATER), A], 2),
    "a retry with a precise time after another call": ([losses([1], PRECISE), B, losses([1], PRECISE)], 2),
    "a collector's whole log twice": ([losses([1, 1, 1], ZERO)] * 2, 3),
    "equal values in one call": ([losses([1, 1])], 2),
    "an equal value a second later": ([A, losses([1], LATER)], 2),
    "another value between": ([A, B, A], 3),
    "another metric between": ([A, ACCURACY, A, ACCURACY], 4),
    "other values beside": ([A + ACCURACY, B + ACCURACY, ACCURACY], 5),
    "another step": ([[(NOON, "loss", "1", step)] for step in (1, 2)], 2),
    "no time": ([losses([1], "")] * 2, 2),
    "the zero time": ([losses([1], ZERO)] * 2, 2),
}


async def test_only_a_repeated_call_is_left_out(manager):
    for trial, (calls, count) in CASES.items():
        for points in calls:
            await manager.report(trial, points)
        assert len(await manager.get(trial)) == count, trial


@pytest.mark.parametrize("between", ["nothing", "attempt", "delete"])
async def test_a_repeat_is_known_to_every_replica_and_only_within_its_attempt(sqlite, between):
    async with managing(sqlite.url) as first, managing(sqlite.url) as second:
        await first.report("t", A)
        if between == "attempt":
            await first.open("t", attempt=1)
        elif between == "delete":
            await first.delete("t")
        await second.report("t", A)
        assert await first.values("t") == ["1"]
