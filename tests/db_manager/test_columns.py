import math
import random

import pytest

from tests.support.db_manager_client import fails, managing
from tunery.db_manager.points import read_log, read_points
from tunery.metrics.wire import Columns, read_columns, write_columns
from tunery.rpc.status import InvalidRequest
from tunery_proto import api_pb2 as api
from tunery_proto import observations_pb2 as own

TIME = "2030-01-31T12:00:00.5Z"


async def append(manager, columns, **fields):
    stream = own.Stream(trial_name="t", source="stdout")
    await manager.own.AppendColumns(
        own.AppendPointsRequest(stream=stream, next_cursor="1", columns=columns, **fields)
    )


async def read_in_columns(manager):
    points = []
    async for reply in manager.own.ReadPoints(own.ReadPointsRequest(trial_name="t", takes_columns=True)):
        assert not reply.points
        points += zip(*read_columns(reply.columns)[:4], strict=True)
    return points


@pytest.mark.parametrize(
    "odd", ["1e-3", "it's \\' \"%s\" ?),( \n\x1a é😀" + "x" * 3000], ids=["plain", "escaped"]
)
async def test_columns_store_and_return_what_messages_do(manager, odd):
    points = [(TIME, f"m{n % 3}", f"{n}{odd}" * bool(n), n / 2 if n % 5 else None) for n in range(520)]
    await append(manager, write_columns(Columns(*zip(*points, strict=True))))
    assert await manager.read("t") == [point if point[3] is not None else point[:3] for point in points]
    if len(odd) < 10:
        assert await read_in_columns(manager) == points


async def test_a_reported_point_in_columns_replaces_the_collected_ones_of_its_metric(sqlite):
    async with managing(sqlite.url) as manager:
        columns = Columns([""] * 3, ["a", "a", "b"], ["1", "2", "3"], [None] * 3, [False, True, False])
        await append(manager, write_columns(columns))
        assert await manager.values("t") == ["2", "3"]


async def test_a_stored_nul_is_returned_in_messages(sqlite):
    async with managing(sqlite.url) as manager:
        await manager.report("t", [(TIME, "loss", "1")] * 300)
        sqlite.sql("UPDATE observation_logs SET value = 'a' || char(0) WHERE id = 7")
        reply = await manager.own.ReadFirstPage(own.ReadPointsRequest(trial_name="t", takes_columns=True))
    assert (len(reply.points), reply.points[6].metric.value) == (256, "a\0")


async def test_bad_columns_are_refused_whole_and_the_point_is_named(sqlite):
    good = {"count": 2, "time_stamps": "\0", "names": "a\0b", "values": "1\0" + "2"}
    async with managing(sqlite.url) as manager:
        for change, message in [
            ({"count": 0}, "columns.count: needs 1 to 100000"),
            ({"count": 2**32 - 1}, "columns.count: needs 1 to 100000"),
            ({"values": "1"}, "columns.values: has 1 items, but count is 2"),
            ({"steps": [1]}, "columns.steps: has 1 items"),
            ({"time_stamps": "\0noon"}, "columns[1].time_stamps: 'noon' is not"),
            ({"names": "a\0"}, "columns[1].names: must not be empty"),
            ({"values": "\0" + "é" * 40_000}, "columns[1].values: "),
            ({"steps": [0, -math.inf]}, "columns[1].steps: must be a finite number"),
        ]:
            with fails("INVALID_ARGUMENT", message):
                await append(manager, good | change)
        with fails("INVALID_ARGUMENT", "give one of the two"):
            await append(manager, good, points=[{}])
        assert await manager.values("t") == []


def outcome(read, given):
    try:
        return read("logs", given, None)
    except InvalidRequest as error:
        return str(error)


def test_a_long_log_is_read_in_columns_as_it_is_read_point_by_point():
    draws = random.Random(0)
    oddities = [{}, {"step": 1}, {"step": math.nan}, {"reported": True}, {"metric": {"name": "a"}}]
    oddities += [{"metric": {"name": "a", "value": "\0"}}, {"time_stamp": f"{TIME} {TIME}"}]
    for number in range(400):
        time = list("2024-02-28T23:59:50" + draws.choice(["", ".5", ".000000", ".1234567891", ",5"]) + "Z")
        time[draws.randrange(len(time))] = draws.choice("0123469tz .")
        usual = {"time_stamp": TIME, "metric": {"name": "a", "value": "1"}, "step": 0 if number % 3 else None}
        log = api.ObservationLog.FromString(api.ObservationLog(metric_logs=[usual]).SerializeToString() * 256)
        log.metric_logs.add(
            **usual | (draws.choice(oddities) if number % 4 == 0 else {"time_stamp": "".join(time)})
        )
        assert outcome(read_log, log) == outcome(read_points, log.metric_logs)
