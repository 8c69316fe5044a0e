"""Katib's three calls, on every database."""

import asyncio

import pytest

from tests.support.db_manager_client import NOON, fails, losses, managing
from tunery.timestamps import now, parse_time
from tunery_proto import api_pb2 as api


async def test_points_come_back_in_utc_by_time(manager):
    given = [
        "9999-12-31T23:59:59.999999Z",
        "2020-01-31T14:00:00.120000789+02:00",
        "0001-01-01T00:00:00Z",
        "2020-01-31T12:00:00.000Z",
    ]
    await manager.report("t", [(time, "loss", "1") for time in given])
    assert [time for time, _, _ in await manager.get("t")] == [
        "0001-01-01T00:00:00Z",
        NOON,
        "2020-01-31T12:00:00.12Z",
        "9999-12-31T23:59:59.999999Z",
    ]


async def test_a_point_without_a_time_is_stamped_on_receipt(manager):
    before = now()
    await manager.report("t", losses([1], time=""))
    [(time, _, _)] = await manager.get("t")
    assert before <= parse_time(time) <= now()


async def test_both_ends_of_a_time_range_count(manager):
    times = [f"2020-01-31T12:00:0{second}Z" for second in range(5)]
    await manager.report("t", [(time, "loss", str(at)) for at, time in enumerate(times)])
    assert await manager.values("t", start_time=times[1], end_time=times[3]) == ["1", "2", "3"]
    assert await manager.values("t", start_time="2020-01-31T13:00:04+01:00") == ["4"]
    assert await manager.values("t", end_time=times[0]) == ["0"]


async def test_points_with_one_time_keep_their_order_of_arrival(manager):
    points = [(NOON, "zyx"[at % 3], str(at * 37 % 101)) for at in range(17 + 600)]
    await manager.report("t", points[:17])
    await manager.report("t", points[17:])
    assert await manager.get("t") == points


async def test_names_match_exactly(manager):
    names = ["loss", "Loss", "loss ", "löss", "los_", "lo%"]
    for trial in names:
        await manager.report(trial, [(NOON, metric, f"{trial}/{metric}") for metric in names])
    await manager.delete("LOSS")
    for name in names:
        assert await manager.values(name, metric_name=name) == [f"{name}/{name}"]


async def test_any_text_up_to_the_limits_is_kept_as_it_is(manager):
    texts = ["😀" * 255, 'it\'s "so" \\', "?) (? %s $1 %(x)s", " \t\r\n\x1a", "NULL", "{a,b}"]
    for text in texts:
        points = [(NOON, text, text), (NOON, text, ""), (NOON, text, "😀" * 16_383 + "abc")]
        await manager.report(text, points)
        assert await manager.get(text, metric_name=text) == points


async def test_a_deleted_trials_name_can_be_used_again(manager):
    await manager.report("t", losses([1]))
    await manager.report("other", losses([2]))
    await manager.delete("t")
    await manager.delete("never-seen")
    assert await manager.get("t") == []
    await manager.report("t", losses([3]))
    assert await manager.values("t") + await manager.values("other") == ["3", "2"]


async def test_a_very_large_call_is_stored_read_and_deleted_whole(manager, database):
    points = losses(range(20_001), time="0001-01-01T00:00:00Z")
    await manager.report("t", points)
    assert await manager.get("t") == points
    await manager.delete("t")
    assert database.sql("SELECT COUNT(*) FROM observation_logs") == [(0,)]


async def test_300_calls_at_once_share_a_few_connections(manager, database):
    async def use(number):
        await manager.report(f"t{number}", losses([number]))
        return await manager.values(f"t{number}")

    assert await asyncio.gather(*map(use, range(300))) == [[str(number)] for number in range(300)]
    if server := getattr(database, "server", None):
        assert server.connections(database.name) <= 8


@pytest.mark.parametrize(
    ("point", "message"),
    [
        (("yesterday", "loss", "1"), "[1].time_stamp: 'yesterday' is not an RFC 3339 time"),
        (("2020-02-30T00:00:00Z", "loss", "1"), "[1].time_stamp: '2020-02-30T00:00:00Z' is not a real time"),
        (("0001-01-01T00:00:00+01:00", "loss", "1"), "[1].time_stamp"),
        ((NOON, "", "1"), "[1].metric.name: must not be empty"),
        ((NOON, "n" * 256, "1"), "256 characters; the limit is 255"),
        ((NOON, "a\0b", "1"), "[1].metric.name: 'a\\x00b' holds a NUL"),
        ((NOON, "loss", "1\0"), "[1].metric.value: '1\\x00' holds a NUL"),
        ((NOON, "loss", "😀" * 16_384), "65536 bytes; the limit is 65535"),
    ],
)
async def test_a_bad_point_is_named_and_none_of_its_call_is_stored(sqlite, point, message):
    async with managing(sqlite.url) as manager:
        with fails("INVALID_ARGUMENT", "observation_log.metric_logs[1].", message):
            await manager.report("t", [*losses([0]), point, *losses([2])])
        assert await manager.get("t") == []


async def test_what_is_missing_from_a_request_is_named_and_an_empty_log_is_fine(manager):
    report = manager.katib.ReportObservationLog
    with fails("INVALID_ARGUMENT", "observation_log: is missing"):
        await report(api.ReportObservationLogRequest(trial_name="t"))
    no_metric = api.ObservationLog(metric_logs=[api.MetricLog(time_stamp=NOON)])
    with fails("INVALID_ARGUMENT", "metric_logs[0].metric: is missing"):
        await report(api.ReportObservationLogRequest(trial_name="t", observation_log=no_metric))
    for call in (manager.get, manager.delete, lambda trial: manager.report(trial, losses([1]))):
        for trial in ("", "t" * 256, "t\0"):
            with fails("INVALID_ARGUMENT", "trial_name:"):
                await call(trial)
    with fails("INVALID_ARGUMENT", "end_time: 'soon'"):
        await manager.get("t", end_time="soon")
    await manager.report("t", [])
    assert await manager.get("t") == []


async def test_a_numbered_report_is_stored_once_or_refused_and_never_dropped(manager):
    first = [manager.report("t", losses([1]), "a", 1) for _ in range(3)]
    await asyncio.gather(*first, manager.report("other", losses([1]), "a", 1))
    await manager.report("t", losses([2]), "a", 5)
    for value, sequence in ((1, 1), (9, 4), (9, 5)):
        with fails("FAILED_PRECONDITION", "has reached 5"):
            await manager.report("t", losses([value]), "a", sequence)
    with fails("INVALID_ARGUMENT", "sequence"):
        await manager.report("t", losses([9]), "unnumbered")
    await manager.report("t", losses([3]), "b", 1)
    assert (await manager.values("t"), await manager.values("other")) == (["1", "2", "3"], ["1"])

    await manager.open("t", attempt=1)
    await manager.report("t", losses([3]), "b", 1)
    await manager.report("t", losses([4]), "b", 2)
    await manager.report("t", losses([4]), "b", 2)
    assert await manager.values("t") == ["3", "4"]
    with fails("INVALID_ARGUMENT", "sender"):
        await manager.report("t", losses([5]), "c" * 65, 1)
