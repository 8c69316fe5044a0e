"""Attempts that continue one curve."""

from tests.support.db_manager_client import NOON, managing


def steps(attempt, *numbers, name="loss", reported=False):
    """Each value is the attempt, and then the step."""
    return [(NOON, name, f"{attempt}.{step}", step, reported) for step in numbers]


async def test_repeated_steps_replace_earlier_ones_in_every_read(manager):
    await manager.open("t", 0, "start", first_attempt=0)
    await manager.append(
        "t", "", "a", [*steps(0, 1, 2, 3, 4), *steps(0, 4, name="Loss"), (NOON, "loss", "9")]
    )
    await manager.append("other", "", "a", steps(0, 4))
    await manager.open("t", 1, "start", first_attempt=0)
    assert await manager.values("t", metric_name="loss") == ["0.1", "0.2", "0.3", "0.4", "9"]

    await manager.append("t", "", "a", steps(1, 3), attempt=1)
    await manager.append("t", "a", "b", steps(1, 3, 1), attempt=1)

    curve = ["0.1", "0.2", "9", "1.3", "1.3", "1.1"]
    assert await manager.values("t", metric_name="loss") == curve
    assert [point[2] for point in await manager.read("t", metric_name="loss", offset=3)] == curve[3:]
    assert [str(each.value).removesuffix(".0") for each in (await manager.curve("t")).points] == curve
    assert await manager.summarize("t") == [("Loss", 1, *["0.4"] * 3), ("loss", 6, "0.1", "9", "1.1")]
    assert await manager.values("other") == ["0.4"]


async def test_a_curve_goes_on_until_an_attempt_is_begun_clean(sqlite):
    async with managing(sqlite.url) as manager:
        await manager.append("t", "", "a", steps(0, 1))
        await manager.open("t", 2, "start", first_attempt=1)
        await manager.append("t", "", "a", steps(2, 1, 2, 3, 1, 2), attempt=2)
        await manager.append("t", "", "a", steps(3, 2), attempt=3)
        assert await manager.values("t") == ["2.1", "2.2", "2.3", "2.1", "3.2"]

        await manager.open("t", 4, "start", first_attempt=4)
        await manager.append("t", "", "a", steps(4, 7), attempt=4)
        assert await manager.values("t") == ["4.7"]
        await manager.open("t", 5, "start")
        assert await manager.values("t") == []


async def test_a_reported_curve_is_not_cut_by_what_is_printed(sqlite):
    async with managing(sqlite.url) as manager:
        await manager.report("t", steps(0, 500, 1000, reported=True))
        await manager.open("t", 1, "start", first_attempt=0)
        await manager.append("t", "", "a", steps(1, 2), attempt=1)
        assert await manager.values("t") == ["0.500", "0.1000"]
        await manager.report("t", steps(1, 1000, reported=True))
        assert await manager.values("t") == ["0.500", "1.1000"]


async def test_a_file_that_outlives_an_attempt_is_read_on_and_may_be_written_anew(sqlite):
    async with managing(sqlite.url) as manager:
        await manager.append("t", "", "a", steps(0, 1, 2, 3), source="File")
        await manager.open("t", 1, "start", first_attempt=0, kept_source="File")
        assert await manager.open("t", 1, "File") == "a"
        await manager.append("t", "a", "b", steps(1, 4), attempt=1, source="File")
        await manager.append("t", "b", "c", steps(1, 2, 3), attempt=1, source="File", replaces=True)
        assert await manager.values("t") == ["0.1", "1.2", "1.3"]
