import asyncio
from contextlib import suppress

import grpc
import pytest

from tests.rpc.processes import ask, health, scrape, scripted
from tests.support.waiting import eventually
from tunery.rpc.channel import open_channel
from tunery.rpc.credentials import Credentials

ALLOWED = Credentials(token="t0ken")
GET = {"service": "api.v1.beta1.DBManager", "method": "GetObservationLog"}


@pytest.fixture(scope="module")
def server():
    with scripted("--metrics-listen", ":0", TUNERY_SERVER_TOKEN=ALLOWED.token) as running:
        yield running


def samples(server):
    return scrape(server.logged("listening")[0]["metrics_address"])


def value(server, name, **labels):
    return sum(each.value for each in samples(server) if each.name == name and each.labels == GET | labels)


async def test_calls_are_counted_by_status_and_timed(server):
    timed = value(server, "tunery_rpc_duration_seconds_count")
    for action in ("echo", "echo", "InvalidInput", "crash"):
        with suppress(grpc.RpcError):
            await ask(server.address, action, credentials=ALLOWED)
    with suppress(grpc.RpcError):
        await ask(server.address, "abort", "DATA_LOSS", credentials=ALLOWED)
    with suppress(grpc.RpcError):
        await ask(server.address)
    await eventually(lambda: value(server, "tunery_rpc_duration_seconds_count") == timed + 6, "six timings")
    expected = {"OK": 2, "INVALID_ARGUMENT": 1, "INTERNAL": 1, "DATA_LOSS": 1, "UNAUTHENTICATED": 1}
    assert {code: value(server, "tunery_rpc_calls_total", code=code) for code in expected} == expected
    assert value(server, "tunery_rpc_duration_seconds_sum") > 0


async def test_a_call_is_in_flight_until_its_caller_gives_up(server, tmp_path):
    call = asyncio.create_task(
        ask(server.address, "await-file", str(tmp_path / "never"), credentials=ALLOWED)
    )
    await server.began("await-file")
    assert value(server, "tunery_rpc_calls_in_flight") == 1
    call.cancel()
    await eventually(lambda: value(server, "tunery_rpc_calls_total", code="CANCELLED") == 1, "the count")
    assert value(server, "tunery_rpc_calls_in_flight") == 0


async def test_every_method_has_series_from_the_start_and_callers_add_none(server):
    await health(server.address)
    async with open_channel(server.address, ALLOWED) as channel:
        with suppress(grpc.RpcError):
            await channel.unary_unary("/made.Up/Method")(b"")
    counts = [each for each in samples(server) if each.name == "tunery_rpc_calls_total"]
    assert {each.labels["service"] for each in counts} == {
        "api.v1.beta1.DBManager",
        "tunery.v1.Observations",
    }
    assert "DeleteObservationLog" in {each.labels["method"] for each in counts}
