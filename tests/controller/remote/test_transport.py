"""The controller's transport against real services: sending only changes never changes a reply."""

import random
from contextlib import asynccontextmanager

import grpc
import pytest

from tests.support.suggestions import double, experiment, integer, points_of, request, trial
from tests.support.waiting import PATIENCE
from tunery.controller.remote import transport
from tunery.controller.remote.transport import HistoryTransport
from tunery.rpc.channel import open_channel
from tunery.rpc.server import Server, ServerOptions
from tunery.suggestion import history_cache
from tunery.suggestion.servicer import suggestion_services
from tunery_proto import api_pb2 as api
from tunery_proto.api_pb2_grpc import SuggestionStub
from tunery_proto.incremental_pb2 import IncrementalSuggestionsRequest
from tunery_proto.incremental_pb2_grpc import IncrementalSuggestionStub

PARAMETERS = [double("x", 0, 1), integer("n", 1, 6)]
CONDITIONS = ["SUCCEEDED"] * 6 + ["RUNNING", "FAILED", "KILLED", "EARLYSTOPPED", "METRICSUNAVAILABLE"]


class Caller:
    """Keeps trials as the controller's cache does, and asks in both ways."""

    def __init__(self, channel, wanted):
        self.channel, self.wanted = channel, wanted
        self.encoded = {}
        self.transport = HistoryTransport(self.encoded)

    def put(self, message):
        self.encoded[message.name] = api.GetSuggestionsRequest(trials=[message]).SerializeToString()
        self.transport.note(message.name)

    def remove(self, name):
        del self.encoded[name]
        self.transport.note(name)

    def fill(self, count):
        for number in range(count):
            self.put(trial(number, {"x": number / count, "n": 1 + number % 6}, number * 7 % 11))

    async def ask(self, count=1):
        asked = request(self.wanted, count=count, first=len(self.encoded), accepts_fewer=True)
        whole = api.GetSuggestionsRequest.FromString(
            asked.SerializeToString() + b"".join(self.encoded.values())
        )
        reply = await self.transport.suggestions(self.channel, asked, PATIENCE)
        assert reply == await SuggestionStub(self.channel).GetSuggestions(whole, timeout=PATIENCE)
        return reply


@asynccontextmanager
async def serving(*, only_katib=False):
    """A channel, and the changes that the service receives."""
    katib, incremental = suggestion_services()
    changes, answer = [], incremental.servicer.GetSuggestions

    async def recorded(envelope, context):
        changes.append(envelope.change)
        return await answer(envelope, context)

    incremental.servicer.GetSuggestions = recorded
    services = [katib] if only_katib else [katib, incremental]
    async with Server(services, ServerOptions()) as server, open_channel(str(server.address)) as channel:
        yield channel, changes


def with_constraint(wanted):
    wanted.spec.objective.constraints.add(metric_name=wanted.spec.objective.objective_metric_name, min=0.3)
    return wanted


def with_warm_start(wanted):
    metric = {"name": wanted.spec.objective.objective_metric_name, "value": "0"}
    assignments = [{"name": "x", "value": "0.9"}, {"name": "n", "value": "2"}]
    wanted.spec.warm_start_results.add(assignments=assignments, metrics=[metric])
    return wanted


@pytest.mark.parametrize(
    "wanted",
    [
        experiment("random", PARAMETERS[1:]),
        experiment("tpe", PARAMETERS, {"n_startup_trials": 2}, maximize=True),
        experiment("cmaes", PARAMETERS),
        with_constraint(experiment("multivariate-tpe", PARAMETERS, {"n_startup_trials": 2})),
        with_warm_start(experiment("tpe", PARAMETERS, {"n_startup_trials": 2})),
    ],
    ids=["random", "tpe", "cmaes", "constraint", "warm-start"],
)
async def test_no_reply_changes_while_trials_come_change_and_go(wanted):
    rng, points = random.Random(1), {}
    async with serving() as (channel, changes):
        caller = Caller(channel, wanted)
        for _ in range(14):
            for point in points_of(await caller.ask(2)):
                points[len(points)] = point
                caller.put(trial(len(points) - 1, point, condition="RUNNING"))
            for number in rng.sample(sorted(points), 2):
                caller.put(trial(number, points[number], rng.random(), rng.choice(CONDITIONS)))
            if rng.random() < 0.3:
                caller.remove(rng.choice(sorted(caller.encoded)))
    assert all(change.base and len(change.trials) <= 4 for change in changes[1:])
    assert any(change.removed for change in changes)


async def test_an_edited_experiment_is_answered_from_the_same_cached_trials():
    async with serving() as (channel, changes):
        caller = Caller(channel, experiment("tpe", PARAMETERS))
        caller.fill(20)
        minimizing = await caller.ask()
        caller.wanted = experiment("tpe", PARAMETERS, maximize=True)
        assert await caller.ask() != minimizing
    assert [len(change.trials) for change in changes] == [20, 0]


async def test_many_experiments_can_share_a_service():
    async with serving() as (channel, changes):
        callers = [Caller(channel, experiment("random", PARAMETERS)) for _ in range(20)]
        for count, caller in enumerate(callers, 1):
            caller.fill(count)
            await caller.ask()
        changes.clear()
        for caller in callers:
            await caller.ask()
    assert [len(change.trials) for change in changes] == [0] * 20


@pytest.mark.parametrize(("limit", "value"), [("MOST_HISTORIES", 1), ("SPARE_BYTES", 1000)])
async def test_a_history_that_was_pushed_out_is_sent_again_in_pieces(monkeypatch, limit, value):
    monkeypatch.setattr(history_cache, limit, value)
    async with serving() as (channel, changes):
        caller = Caller(channel, experiment("tpe", PARAMETERS))
        caller.fill(30)
        await caller.ask()
        await Caller(channel, experiment("random", PARAMETERS)).ask()
        changes.clear()
        monkeypatch.setattr(transport, "PIECE_BYTES", 1000)
        await caller.ask()
    missed, *pieces = changes
    assert missed.base
    assert not pieces[0].base
    assert len(pieces) > 2
    assert sum(len(piece.trials) for piece in pieces) == 30


async def test_after_a_failed_call_no_change_is_lost():
    async with serving() as (channel, changes):
        caller = Caller(channel, experiment("tpe", PARAMETERS))
        caller.fill(20)
        await caller.ask()
        caller.put(trial(20, {"x": 0.123, "n": 2}, -5))
        with pytest.raises(grpc.RpcError, match="current_request_number"):
            await caller.ask(-1)
        await caller.ask()
    assert len(changes[-1].trials) == 21


async def test_a_service_with_only_katibs_calls_gets_whole_histories_for_good():
    async with serving(only_katib=True) as (channel, _):
        caller = Caller(channel, experiment("tpe", PARAMETERS))
        caller.fill(20)
        await caller.ask()
    async with serving() as (caller.channel, changes):
        await caller.ask()
    assert not changes


@pytest.mark.parametrize(
    ("envelope", "complaint"),
    [
        ({"change": {"trials": [{"name": "a"}, {}]}}, r"change.trials\[1\].name: is empty"),
        ({"request": {"trials": [{"name": "a"}]}}, "put the trials in change.trials"),
        ({"change": {"trials": [{"name": "a" * 2**21}]}}, "more than the 1 MiB that one history may"),
    ],
    ids=["nameless", "misplaced", "too-large"],
)
async def test_a_faulty_change_is_refused(monkeypatch, envelope, complaint):
    monkeypatch.setattr(history_cache, "MOST_BYTES", 2**20)
    async with serving() as (channel, _):
        with pytest.raises(grpc.RpcError, match=complaint):
            await IncrementalSuggestionStub(channel).GetSuggestions(IncrementalSuggestionsRequest(**envelope))
