import asyncio
from types import SimpleNamespace

import grpc
import pytest

from tests.support.databases import new_database
from tests.support.db_manager_client import fails, losses, managing, reported
from tests.support.memory.services import rpc_error
from tunery.controller.remote.last_points import LastPoints
from tunery.errors import TemporaryError, Unsupported
from tunery_proto import observations_pb2 as pb


def append(trial, *values):
    points = [{"metric": {"name": "loss", "value": str(each)}} for each in values]
    return pb.AppendPointsRequest(
        stream={"trial_name": trial, "source": "out"}, next_cursor="end", points=points
    )


def values(result):
    return [each.metric.value for each in result.read.points] if result.read.is_whole else None


@pytest.fixture
async def link(tmp_path):
    """A stub that lists its calls, and answers the shared one with `error` if that is set."""
    async with managing(new_database("sqlite", tmp_path).url) as manager:
        link = SimpleNamespace(manager=manager, calls=[], error=None)

        async def together(request, timeout):
            link.calls.append(len(request.appends))
            if link.error:
                raise rpc_error(link.error)
            return await manager.own.AppendAndRead(request)

        async def alone(request, timeout):
            link.calls.append(request.stream.trial_name)
            return await manager.own.AppendPoints(request)

        last = LastPoints(SimpleNamespace(AppendAndRead=together, AppendPoints=alone))
        link.send = lambda *requests: asyncio.gather(*map(last.append, requests), return_exceptions=True)
        yield link


async def test_trials_that_end_together_share_calls_and_each_gets_its_own_points(link):
    results = await link.send(*(append(f"t{number}", number) for number in range(70)))

    assert link.calls == [64, 6]
    assert list(map(values, results)) == [[str(number)] for number in range(70)]
    with fails("INVALID_ARGUMENT", "at most 64"):
        await link.manager.own.AppendAndRead(pb.AppendAndReadRequest(appends=[append("t")] * 65))


async def test_what_is_read_back_is_all_that_counts_or_nothing(link):
    await link.manager.report("pushed", reported([7]))
    await link.manager.report("long", losses(range(300)))

    pushed, long, large = await link.send(
        append("pushed", 1), append("long", 1), append("large", *range(2000))
    )

    assert (values(pushed), pushed.read.reported_names) == (["7"], ["loss"])
    assert [(each.appended.applied, values(each)) for each in (long, large)] == [(True, None)] * 2


async def test_an_append_that_is_refused_fails_alone_and_no_point_is_stored_twice(link):
    await link.manager.purge("deleted")

    kept, refused = await link.send(append("kept", 1), append("deleted", 2))

    assert (kept.appended.cursor, await link.manager.values("kept")) == ("end", ["1"])
    assert refused.code() is grpc.StatusCode.FAILED_PRECONDITION


async def test_an_older_db_manager_gets_each_append_alone_but_one_that_is_down_does_not(link):
    link.error = TemporaryError("it is down")
    failures = await link.send(append("a", 1), append("b", 2))
    link.error = Unsupported("no such call")
    results = await link.send(append("a", 1), append("b", 2))

    assert [each.code() for each in failures] == [grpc.StatusCode.UNAVAILABLE] * 2
    assert [each.appended.applied for each in results] == [True, True]
    assert link.calls == [2, 2, "a", "b"]
