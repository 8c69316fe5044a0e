"""A point's step, through every call that carries points."""

import pytest
from tunery.backends.kubernetes.client.stored_points import read_curves, read_points

from tests.support.db_manager_client import NOON, fails, losses, managing
from tunery.rpc.channel import open_channel

STEPS = [0, 0.1, -3, 2**53, 1.7976931348623157e308, 1e-300]


async def test_a_step_comes_back_exactly_and_a_point_may_lack_one(manager):
    points = [*((NOON, "loss", "1", step) for step in STEPS), (NOON, "loss", "2")]
    await manager.report("pushed", points)
    await manager.append("collected", "", "a", points)
    await manager.report("only zero", points[:1])
    for trial in ("pushed", "collected"):
        assert await manager.get(trial) == await manager.read(trial) == points
        curve = (await manager.curve(trial)).points
        assert [point.step if point.HasField("step") else None for point in curve] == [*STEPS, None]
    assert await manager.get("only zero") == points[:1]


@pytest.mark.parametrize("step", ["nan", "inf", "-inf"])
async def test_a_step_that_is_not_finite_is_refused(sqlite, step):
    async with managing(sqlite.url) as manager:
        with fails("INVALID_ARGUMENT", f"metric_logs[1].step: must be a finite number, got {step}"):
            await manager.report("t", [*losses([1]), (NOON, "loss", "2", float(step))])
        assert await manager.get("t") == []


async def test_a_user_gets_steps_and_a_curve_numbers_points_without_one_by_their_order(sqlite):
    async with managing(sqlite.url) as manager, open_channel(manager.address) as channel:
        await manager.report("t", [(NOON, "acc", "0.5", 0), *losses([3, "nan", 1]), (NOON, "acc", "1", 500)])
        assert [point.step async for point in read_points(channel, "t")] == [0, None, None, None, 500]
        assert await read_curves(channel, ["t"], ["acc", "loss"], 10) == {
            "t": {"acc": [(0, 0.5), (500, 1)], "loss": [(1, 3), (3, 1)]}
        }
