"""A point's step, through every call that carries points."""

import pytest

from tests.support.db_manager_client import NOON, fails, losses, managing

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
