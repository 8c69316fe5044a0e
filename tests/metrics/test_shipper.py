import asyncio
import os
import uuid

import grpc
import pytest

from tests.metrics.reader import append, collector
from tests.support.databases import db_manager_address  # noqa: F401
from tunery.errors import InvalidInput, Refused, TemporaryError
from tunery.metrics import shipper as shipping
from tunery.metrics.shipper import Shipper
from tunery.metrics.source import Batch, CollectionIssues, Point
from tunery.metrics.sources.factory import open_source
from tunery.rpc.channel import open_channel
from tunery_proto.observations_pb2 import PurgeTrialsRequest, ReadPointsRequest
from tunery_proto.observations_pb2_grpc import ObservationsStub


class Link:
    """The way to a real DB manager, which can lose requests or replies, and alter a failure."""

    def __init__(self, stub):
        self.stub = stub
        self.calls = []
        self.losing = None
        self.altered = lambda details, trailers: (details, trailers)

    def __getattr__(self, method):
        async def call(request, timeout):
            self.calls.append(method)
            try:
                reply = self.losing != "requests" and await getattr(self.stub, method)(
                    request, timeout=timeout
                )
            except grpc.aio.AioRpcError as error:
                details, trailers = self.altered(error.details(), error.trailing_metadata())
                raise grpc.aio.AioRpcError(error.code(), None, trailers, details) from None
            if self.losing:
                raise grpc.aio.AioRpcError(grpc.StatusCode.UNAVAILABLE, None, None, "connection lost")
            return reply

        return call


class Trial:
    def __init__(self, stub, path):
        self.name = f"trial-{uuid.uuid4()}"
        self.link = Link(stub)
        self.path = path

    def shipper(self, source=None, attempt=0, new=False):
        source = source or open_source(collector(), ["loss"], path=self.path)
        return Shipper(self.link, self.name, attempt, source, new=new)

    async def stored(self):
        pages = self.link.stub.ReadPoints(ReadPointsRequest(trial_name=self.name))
        return [point.metric.value async for page in pages for point in page.points]


class Given:
    """A source that gives the same points at every read, or `once` at the first only."""

    name = "given"

    def __init__(self, *values, endless=False, once=False):
        self._points = [Point("2030-01-01T00:00:00Z", "loss", value) for value in values]
        self._endless = endless
        self._once = once

    async def read(self, cursor, *, final, succeeded=False):
        if self._once and cursor:
            return Batch([], cursor, caught_up=True)
        return Batch(self._points, str(int(cursor or 0) + 1), caught_up=not self._endless)

    def issues(self, cursor):
        return CollectionIssues()


@pytest.fixture
async def trial(db_manager_address, tmp_path):  # noqa: F811
    async with open_channel(db_manager_address) as channel:
        yield Trial(ObservationsStub(channel), tmp_path / "log")


async def test_a_new_process_carries_on_from_what_is_stored(trial):
    append(trial.path, "loss=1\nloss=1,5\n")
    await trial.shipper().ship(final=False)
    append(trial.path, "loss=2")
    shipper = trial.shipper()
    issues = await shipper.ship(final=True, succeeded=True)
    assert await trial.stored() == ["1", "2"]
    assert (shipper.shipped, issues.skipped_lines) == (1, 1)


async def test_a_stream_taken_for_new_costs_one_call_and_doubles_nothing_if_it_is_not(trial):
    append(trial.path, "loss=1\n")
    await trial.shipper(new=True).ship(final=False)
    assert trial.link.calls == ["AppendPoints"]
    append(trial.path, "loss=2\n")
    await trial.shipper(new=True).ship(final=True)
    assert await trial.stored() == ["1", "2"]


async def test_output_without_metrics_costs_no_call_until_the_end(trial):
    shipper = trial.shipper()
    for _ in range(3):
        await shipper.ship(final=False)
        append(trial.path, "working\n")
    assert trial.link.calls == ["OpenStream"]
    await shipper.ship(final=True)
    await shipper.ship(final=True)
    assert trial.link.calls == ["OpenStream", "AppendPoints"]


@pytest.mark.parametrize("lost", ["requests", "replies"])
async def test_nothing_is_lost_or_doubled_by_an_outage_even_if_the_file_is_truncated_meanwhile(trial, lost):
    shipper = trial.shipper()
    await shipper.ship(final=False)
    trial.link.losing = lost
    for value in (1, 2, 3):
        append(trial.path, f"loss={value}\n")
        with pytest.raises(TemporaryError, match="the DB manager") as raised:
            await shipper.ship(final=False)
        os.truncate(trial.path, 0)
    assert raised.value.reason == "DBManagerUnavailable"
    trial.link.losing = None
    await shipper.ship(final=True)
    assert (await trial.stored(), shipper.shipped) == (["1", "2", "3"], 3)


async def test_two_shippers_of_one_stream_store_each_point_once(trial):
    shippers = [trial.shipper(), trial.shipper()]
    for value in range(12):
        append(trial.path, f"loss={value}\n")
        await asyncio.gather(
            *(each.ship(final=False) for each in [shippers, shippers[:1], shippers[1:]][value % 3])
        )
    await shippers[0].ship(final=True)
    assert await trial.stored() == [str(value) for value in range(12)]


async def test_a_call_returns_although_the_writer_never_pauses(trial, monkeypatch):
    monkeypatch.setattr(shipping, "TURN_SECONDS", 0.05)
    shipper = trial.shipper(Given("1", endless=True))
    await shipper.ship(final=False)
    assert shipper.shipped > 0
    assert not shipper.caught_up


async def test_a_final_call_stores_everything(trial, monkeypatch):
    monkeypatch.setattr(shipping, "TURN_SECONDS", 0)
    append(trial.path, "loss=1 and some more text\n" * 12_000)
    shipper = trial.shipper()
    await shipper.ship(final=True)
    assert shipper.shipped == len(await trial.stored()) == 12_000


async def test_a_point_that_is_refused_does_not_hold_up_the_others(trial):
    trial.link.altered = lambda details, trailers: ("in other words", trailers)
    issues = await trial.shipper(Given("1", "a\0", "2")).ship(final=True)
    assert await trial.stored() == ["1", "2"]
    assert issues.skipped_lines == 1
    assert "refused a point of loss" in issues.first_skip


async def test_many_points_go_in_columns_even_past_one_that_is_refused(trial):
    values = [str(number) for number in range(300)]
    issues = await trial.shipper(Given("x" * 70_000, *values), new=True).ship(final=True)
    assert (await trial.stored(), issues.skipped_lines) == (values, 1)
    assert trial.link.calls == ["AppendColumns"] * 2


async def test_a_db_manager_that_knows_no_columns_gets_every_point_as_a_message(trial):
    async def unknown(request, timeout):
        raise grpc.aio.AioRpcError(grpc.StatusCode.UNIMPLEMENTED, None, None, "no such method")

    trial.link.AppendColumns, values = unknown, [str(number) for number in range(300)]
    await trial.shipper(Given(*values), new=True).ship(final=True)
    assert (await trial.stored(), trial.link.calls) == (values, ["AppendPoints"])


async def test_a_db_manager_that_does_not_say_which_point_it_refuses_is_waited_for(trial):
    shipper = trial.shipper(Given("1", "a\0", "2", once=True))
    trial.link.altered = lambda details, trailers: (details, grpc.aio.Metadata())
    with pytest.raises(TemporaryError, match="older release"):
        await shipper.ship(final=True)
    trial.link = shipper.stub = Link(trial.link.stub)
    assert (await shipper.ship(final=True)).skipped_lines == 1
    assert await trial.stored() == ["1", "2"]


async def test_a_refusal_begins_as_the_shippers_of_the_first_release_expect(trial):
    """Their sidecars go on running in trials' pods after an upgrade."""
    issues = await trial.shipper(Given("1", "a\0")).ship(final=True)
    assert "of loss: points[1].metric.value: " in issues.first_skip


async def test_a_fault_that_lies_in_no_point_is_permanent(trial):
    trial.name = "x" * 300
    with pytest.raises(InvalidInput, match="the limit is 255"):
        await trial.shipper(Given("1"), new=True).ship(final=True)


async def test_a_purged_trial_refuses_points_for_good(trial):
    await trial.link.stub.PurgeTrials(PurgeTrialsRequest(trial_names=[trial.name]))
    with pytest.raises(Refused):
        await trial.shipper().ship(final=False)


@pytest.mark.parametrize("kind", ["Push", "Custom"])
def test_a_trial_that_reports_by_itself_has_no_source(kind):
    assert open_source(collector(kind), ["loss"]) is None
