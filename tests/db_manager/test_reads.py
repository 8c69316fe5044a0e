"""Paged reads, summaries and curves."""

import random

import grpc
from hypothesis import given
from hypothesis import strategies as st

from tests.support.db_manager_client import NOON, Client, fails, losses, managing
from tunery.db_manager.reductions import Curve


async def test_any_window_of_any_metric_is_read_by_time_and_then_by_arrival(manager):
    rng = random.Random(0)
    points = [(f"2020-01-31T12:00:0{rng.randrange(3)}Z", rng.choice("ab"), str(at)) for at in range(1500)]
    await manager.report("t", points)
    points.sort(key=lambda point: point[0])
    for metric in ("", "a", "missing"):
        chosen = [point for point in points if metric in ("", point[1])]
        for offset, limit in (
            (0, 0),
            (0, 256),
            (1, 300),
            (700, 0),
            (1499, 5),
            (1500, 0),
            (2**64 - 1, 2**64 - 1),
        ):
            window = await manager.read("t", metric_name=metric, offset=offset, limit=limit)
            assert window == chosen[offset:][: limit or None]


async def test_a_client_with_default_limits_reads_a_trial_too_large_for_one_reply(sqlite):
    trials = {"long": [(NOON, "validation-accuracy", f"0.{at:012}") for at in range(90_000)]}
    trials["wide"] = losses(["😀" * 16_000] * 100)
    async with managing(sqlite.url) as manager, grpc.aio.insecure_channel(manager.address) as channel:
        for trial, points in trials.items():
            await manager.report(trial, points)
            with fails("RESOURCE_EXHAUSTED"):
                await Client(channel).get(trial)
            assert await Client(channel).read(trial) == points


async def test_a_reply_that_no_client_could_take_is_refused_with_a_way_out(sqlite, monkeypatch):
    monkeypatch.setattr("tunery.db_manager.servicers.MAX_MESSAGE_BYTES", 10_000)
    async with managing(sqlite.url) as manager:
        await manager.report("t", losses(range(1000)))
        with fails("RESOURCE_EXHAUSTED", "ReadPoints"):
            await manager.get("t")


async def test_a_summary_compares_numbers_and_gives_them_as_reported(manager):
    values = ["9", "1e1", "-0.50", "nan", "inf", "-inf", "1e999", "-1_0", "١٠٠", "", "unavailable"]
    await manager.report("t", losses(values) + losses([3] * 300, time="2019-01-01T00:00:00Z"))
    await manager.report("t", [(NOON, "Loss", "text")])
    assert await manager.summarize("t") == [
        ("Loss", 1, "", "", "text"),
        ("loss", 311, "-0.50", "1e1", "unavailable"),
    ]
    assert await manager.summarize("missing") == []


async def test_a_curve_is_thinned_but_keeps_its_ends_and_spikes(manager):
    values = [at / 2000 for at in range(2000)]
    values[777], values[778], values[1500] = 50.0, -50.0, "nan"
    await manager.report("t", [*losses(values), (NOON, "other", "99")])
    curve = await manager.curve("t", max_points=20)
    assert curve.count == 2000
    assert 18 <= len(curve.points) <= 20
    assert {0, 777, 778, 1999} <= {point.index for point in curve.points}
    assert all((point.time_stamp, point.value) == (NOON, values[point.index]) for point in curve.points)
    assert not (await manager.curve("missing")).points
    with fails("INVALID_ARGUMENT", "max_points: must be from 4 to 10000, got 3"):
        await manager.curve("t", max_points=3)


@given(st.lists(st.integers(-5, 5), min_size=1, max_size=60), st.integers(4, 30), st.integers(0, 60))
def test_a_curve_never_exceeds_its_size_and_is_whole_when_it_fits(values, max_points, split):
    rows = [("", "loss", str(value), 0, None, None) for value in values]
    curve = Curve(len(rows), max_points)
    curve.add(rows[:split])
    curve.add(rows[split:])
    positions = [sample.position for sample in curve.samples()]
    assert len(positions) <= max_points
    assert positions == sorted({0, *positions, len(values) - 1})
    assert {min(values), max(values)} <= {values[at] for at in positions}
    assert len(values) > max_points or len(positions) == len(values)
