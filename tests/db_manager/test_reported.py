from tests.support.db_manager_client import NOON, losses, managing, reported
from tunery_proto.observations_pb2 import ReadPointsRequest

OTHER = (NOON, "Loss", "7")


async def names(manager, trial="t"):
    first, *later = await manager.replies(trial)
    assert not any(reply.reported_names for reply in later)
    return list(first.reported_names)


async def test_every_read_leaves_out_what_was_collected_of_a_reported_metric(manager):
    await manager.append("t", "", "a", [*losses([0, 0]), OTHER])
    await manager.report("t", losses([3]))
    assert await names(manager) == []
    for _ in range(2):
        await manager.append("t", "a", "b", [*losses([0]), *reported([2]), *losses([0])])
        await manager.report("t", reported([1]), "sender", 1)
    await manager.append("t", "b", "c", losses([0]))

    points = [OTHER, *losses([3, 2, 1])]
    assert await manager.get("t") == await manager.read("t") == points
    for offset in range(5):
        assert await manager.read("t", offset=offset, limit=2) == points[offset : offset + 2]
    assert await manager.summarize("t") == [("Loss", 1, "7", "7", "7"), ("loss", 3, "1", "3", "1")]
    curve = await manager.curve("t")
    assert (curve.count, [(each.index, each.value) for each in curve.points]) == (3, [(0, 3), (1, 2), (2, 1)])
    assert await names(manager) == ["loss"]


async def test_a_report_counts_for_its_own_attempt_and_trial_and_goes_with_them(manager):
    name = "😀" * 255
    printed = [(NOON, name, "0")]
    await manager.append("other", "", "a", printed)
    await manager.report("t", reported([1], name))
    await manager.append("t", "", "a", printed, attempt=1)
    assert (await manager.get("t"), await manager.get("other"), await names(manager)) == (
        printed,
        printed,
        [],
    )
    await manager.report("t", reported([2], name))
    assert (await manager.values("t"), await names(manager)) == (["2"], [name])
    await manager.delete("t")
    await manager.append("t", "", "a", printed)
    assert await manager.get("t") == printed


async def test_an_append_that_is_not_applied_marks_nothing(sqlite):
    async with managing(sqlite.url) as manager:
        await manager.append("t", "", "a", losses([0]))
        assert await manager.append("t", "elsewhere", "b", reported([1])) == (False, "a")
        assert await manager.values("t") == ["0"]


async def test_a_read_keeps_answering_while_it_passes_over_points_that_are_left_out(sqlite):
    async with managing(sqlite.url) as manager:
        await manager.append("t", "", "a", [*losses([0] * 9000), *reported([1])])
        assert [len(reply.points) for reply in await manager.replies("t")] == [0, 0, 0, 1]
        assert await manager.read("t", limit=1) == losses([1])


async def test_a_read_in_progress_holds_nothing_and_does_not_mix_in_a_first_report(sqlite):
    async with managing(sqlite.url) as manager:
        await manager.append("t", "", "a", losses(["0" * 60_000] * 400))
        replies = manager.own.ReadPoints(ReadPointsRequest(trial_name="t")).__aiter__()
        points = list((await anext(replies)).points)
        await manager.report("t", reported([1]))
        # A reader with an open transaction would make this answer that it is busy.
        assert sqlite.sql("PRAGMA wal_checkpoint(TRUNCATE)")[0][0] == 0
        points += [point async for reply in replies for point in reply.points]
        assert (len(points), await manager.values("t")) == (400, ["1"])
