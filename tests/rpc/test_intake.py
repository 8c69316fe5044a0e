import asyncio

import grpc
import pytest

from tests.rpc.scripted_service import SERVICES
from tests.support.waiting import eventually
from tunery.rpc import intake
from tunery.rpc.channel import open_channel
from tunery.rpc.server import Server, ServerOptions

GET = "/api.v1.beta1.DBManager/GetObservationLog"


@pytest.fixture
async def channel(monkeypatch):
    """To a server that receives one request at a time."""
    monkeypatch.setattr(intake, "_AT_ONCE", 1)
    async with Server(SERVICES, ServerOptions()) as server, open_channel(str(server.address)) as channel:
        yield channel


async def test_calls_wait_their_turn_to_be_received_and_too_many_are_rejected(channel, monkeypatch):
    monkeypatch.setattr(intake, "_TURN_SECONDS", 600)
    monkeypatch.setattr(intake, "_MAX_CALLS", 3)
    calls = [channel.stream_unary(GET)() for _ in range(4)]
    [refused] = await eventually(lambda: [call for call in calls if call.done()], "one call to be refused")
    assert await refused.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    calls.remove(refused)
    await asyncio.gather(*(call.write(b"") for call in calls))
    assert [await call.code() for call in calls] == [grpc.StatusCode.OK] * 3


async def test_a_sender_that_stalls_does_not_hold_up_the_others(channel, monkeypatch):
    monkeypatch.setattr(intake, "_TURN_SECONDS", 0.05)
    stalled = channel.stream_unary(GET)()
    for _ in range(3):
        assert await channel.unary_unary(GET)(b"", timeout=120)
    await stalled.write(b"")
    assert await stalled


async def test_a_call_with_no_request_is_bad_input(channel):
    assert await channel.stream_unary(GET)(iter([])).code() == grpc.StatusCode.INVALID_ARGUMENT
