"""Exactly-once writes, attempts and purges, on every database."""

import asyncio
from contextlib import aclosing, suppress
from types import SimpleNamespace

import grpc
import pytest

from tests.support.db_manager_client import fails, losses, managing, reported
from tests.support.waiting import eventually
from tunery.db_manager.databases import open_database
from tunery.db_manager.url import DatabaseUrl
from tunery.db_manager.writes import Write, apply_writes
from tunery_proto import observations_pb2 as own


@pytest.fixture
async def replicas(manager, database):
    async with managing(database.url) as second:
        yield manager, second


async def test_a_retried_append_stores_nothing_even_on_another_manager(replicas):
    first, second = replicas
    assert await first.open("t") == ""
    assert await first.append("t", "", "a", losses([1, 2])) == (True, "a")
    assert await first.append("t", "", "a", losses([1, 2])) == (False, "a")
    assert await second.open("t") == "a"
    assert await second.append("t", "", "a", losses([1, 2])) == (False, "a")
    assert await second.append("t", "a", "b", []) == (True, "b")
    assert await first.values("t") == ["1", "2"]


async def test_of_appends_racing_on_two_replicas_exactly_one_is_applied(replicas):
    await replicas[0].open("t")
    cursor, winners = "", []
    for step in range(10):
        offers = [f"{step}.{number}" for number in range(6)]
        racing = [
            replicas[at % 2].append("t", cursor, each, losses([each])) for at, each in enumerate(offers)
        ]
        replies = await asyncio.gather(*racing)
        [cursor] = [stands_at for applied, stands_at in replies if applied]
        assert {stands_at for _, stands_at in replies} == {cursor}
        winners.append(cursor)
    assert await replicas[1].values("t") == winners


async def test_sources_and_cursors_are_told_apart_exactly(manager):
    cursors = {"out": "😀" * 15_000, "Out": "a", "out ": "a ", "": "'\\"}
    for source, cursor in cursors.items():
        assert await manager.open("t", source=source) == ""
        assert await manager.append("t", "", cursor, [], source=source) == (True, cursor)
    assert {source: await manager.open("t", source=source) for source in cursors} == cursors
    assert await manager.append("t", "A", "b", [], source="Out") == (False, "a")


async def test_a_first_append_opens_its_stream_and_begins_its_attempt(manager):
    assert await manager.append("t", "", "a", losses([1])) == (True, "a")
    assert await manager.append("t", "", "b", losses([2])) == (False, "a")
    assert await manager.append("t", "", "c", losses([3]), attempt=1) == (True, "c")
    with fails("FAILED_PRECONDITION", "is over"):
        await manager.append("t", "", "d", losses([4]), source="file")
    assert len(await manager.get("t")) == 1


async def test_an_append_needs_an_open_stream_and_a_new_cursor(manager):
    with fails("FAILED_PRECONDITION", "OpenStream"):
        await manager.append("t", "a", "b", losses([1]))
    await manager.open("t")
    for expected, cursor in (("a", "a"), ("a", ""), ("", "c" * 60_001), ("", "\0")):
        with fails("INVALID_ARGUMENT", "next_cursor:"):
            await manager.append("t", expected, cursor, losses([1]))
    with fails("INVALID_ARGUMENT", "points[1].time_stamp"):
        await manager.append("t", "", "a", losses([1]) + losses([2], time="noon"))
    assert (await manager.open("t"), await manager.get("t")) == ("", [])


async def test_a_new_attempt_hides_the_earlier_points_and_fences_their_sender(manager):
    last = 2**32 - 1
    await manager.report("t", losses([0]))
    await manager.open("t")
    await manager.append("t", "", "a", losses([1]))
    assert await manager.values("t") == ["0", "1"]

    await manager.open("t", attempt=last)
    await manager.append("t", "", "b", losses([2]), attempt=last)
    await manager.report("t", losses([3], time="0001-01-01T00:00:00Z"))
    await manager.open("t", attempt=last, source="file")
    assert await manager.open("t", attempt=last) == "b"
    assert await manager.open("t") == "a"
    with fails("FAILED_PRECONDITION", "is over"):
        await manager.append("t", "a", "late", losses([4]))
    with fails("FAILED_PRECONDITION", "is over"):
        await manager.open("t", attempt=1)

    assert await manager.values("t") == ["3", "2"]
    assert await manager.read("t") == await manager.get("t")
    assert await manager.summarize("t") == [("loss", 2, "2", "3", "2")]
    assert (await manager.curve("t")).count == 2


async def keep_appending(manager, trial, sent):
    """Until it is refused."""
    await manager.open(trial)
    with fails("FAILED_PRECONDITION"):
        while True:
            await manager.append(trial, str(len(sent) or ""), str(len(sent) + 1), losses(range(50)))
            sent.append(True)


async def test_no_point_of_an_old_attempt_slips_into_one_begun_on_another_replica(replicas):
    for trial in "abcde":
        sent = []
        sender = asyncio.create_task(keep_appending(replicas[0], trial, sent))
        await eventually(sent.copy, "the first append")
        await replicas[1].open(trial, attempt=1)
        await sender
        assert await replicas[1].get(trial) == []


async def test_no_point_outlives_a_purge_on_another_replica(replicas, database):
    for trial in "abcde":
        sent = []
        sender = asyncio.create_task(keep_appending(replicas[0], trial, sent))
        await eventually(sent.copy, "the first append")
        await replicas[1].purge(trial)
        await sender
    for table in ("observation_logs", "tunery_streams"):
        assert database.sql(f"SELECT COUNT(*) FROM {table}") == [(0,)]


async def test_readers_see_a_trial_grow_at_its_end_only_while_two_replicas_write(replicas):
    """Were its ids to commit out of order, a reader that keeps an offset would miss or repeat points."""

    async def write(manager, size):
        for call in range(15):
            await manager.report("t", losses(f"{size}.{call}.{at}" for at in range(size)))

    writers = asyncio.gather(write(replicas[0], 200), write(replicas[1], 1))
    followed = []
    while not writers.done():
        followed += await replicas[1].read("t", offset=len(followed))
    await writers
    followed += await replicas[1].read("t", offset=len(followed))
    assert len(followed) == 15 * 201
    assert followed == await replicas[0].get("t")


async def test_a_purged_name_takes_no_more_writes_and_others_in_the_same_commit_go_through(manager):
    await manager.report("t", losses([1]))
    await manager.purge("t", "t", *(f"never-seen-{number}" for number in range(450)))
    await manager.purge()
    await manager.delete("t")

    async def report(trial):
        with suppress(grpc.RpcError):
            await manager.report(trial, losses([2]))
            return trial

    trials = ["T", "t", "t ", "never-seen-449", "u"]
    assert await asyncio.gather(*map(report, trials)) == ["T", None, "t ", None, "u"]
    with fails("FAILED_PRECONDITION", "was deleted"):
        await manager.open("t", attempt=5)
    assert await manager.get("t") == []


async def test_katibs_delete_forgets_attempts_and_streams(manager, database):
    await manager.report("t", losses([1]))
    await manager.open("t", attempt=2)
    await manager.append("t", "", "a", losses([2]), attempt=2)
    await manager.delete("t")
    assert database.sql("SELECT COUNT(*) FROM tunery_trials") == [(0,)]
    await manager.open("t")
    await manager.append("t", "", "a", losses([3]))
    assert await manager.values("t") == ["3"]


async def test_a_point_supersedes_the_collected_ones_of_its_metric_alone(manager):
    await manager.append("t", "", "a", losses([1, 5]))
    await manager.append("other", "", "a", losses([1]))
    await manager.report("t", losses([2]))
    points = losses([3, 6, 4, 7])
    points[1] = (points[1][0], "acc", "6")
    points[2] += (None, False, True)
    await manager.append("t", "a", "b", points)
    await manager.append("t", "a", "b", points)
    assert (sorted(await manager.values("t")), await manager.values("other")) == (list("2467"), ["1"])


async def test_a_source_that_was_written_anew_replaces_its_points_once_and_no_pushed_ones(manager):
    await manager.append("t", "", "a", [*losses([1]), *reported([2])])
    await manager.append("other", "", "a", losses([1]))
    await manager.report("t", losses([3]))
    again = own.AppendPointsRequest(
        stream={"trial_name": "t", "source": "stdout"}, expected_cursor="a", next_cursor="b", replaces=True
    )
    await manager.own.AppendPoints(again)
    await manager.append("t", "b", "c", losses([4]))
    await manager.own.AppendPoints(again)
    assert (await manager.values("t"), await manager.values("other")) == (["3", "4"], ["1"])


async def test_a_commit_loads_no_row_of_a_sender_that_is_not_in_it(manager, database):
    await asyncio.gather(
        *(manager.report(f"t{each % 2}", losses([each]), f"s{each}", 1) for each in range(20))
    )
    fetched = []

    async def commit(session):
        async def fetch(*statement):
            fetched.extend(rows := await session.fetch(*statement))
            return rows

        counting = SimpleNamespace(fetch=fetch, execute_many=session.execute_many)
        counting.LOCK_TRIAL, counting.SAVE_STREAM = session.LOCK_TRIAL, session.SAVE_STREAM
        # As many trials as a group can have, each with a sender of its own.
        return await apply_writes(
            counting, [Write(f"t{each}", serial=(f"s{each}", 2)) for each in range(500)]
        )

    async with aclosing(open_database(DatabaseUrl.parse(database.url))) as opened:
        assert all(each.applied for each in await opened.write(commit))
    assert sorted(row[2] for row in fetched) == ["call:s0", "call:s1", "sender:s0", "sender:s1"]
