import pytest

from tests.bench.foreign import KatibOnly, foreign_server
from tunery.bench import curves
from tunery.bench import load as load_module
from tunery.bench.curves import Curves
from tunery.bench.load import WRONG_REPLY, Load
from tunery.bench.runner import compare, measure
from tunery.bench.searches import Searches
from tunery.bench.table import as_table
from tunery.errors import InvalidInput, PermanentError
from tunery.suggestion.servicer import SuggestionServicer
from tunery_proto import api_pb2 as api
from tunery_proto import api_pb2_grpc

LOAD = Load(seconds=0.5, rate=80)


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """So that a busy machine does not count as falling behind."""
    monkeypatch.setattr(load_module, "_LATE_START_SECONDS", 600)


async def test_two_services_with_only_katibs_calls_are_compared_and_keep_no_row():
    first, second = KatibOnly(), KatibOnly()
    async with foreign_server(first) as a, foreign_server(second) as b:
        results = await compare([a, b], Curves(), LOAD)
    for result, address in zip(results, (a, b), strict=True):
        assert (result.address, result.calls, result.errors, result.running_trials) == (address, 40, {}, 64)
        assert result.kinds["read"].calls + result.kinds["report"].calls == 40
        assert result.kinds["report"].points == 3 * result.kinds["report"].calls
    assert first.points == second.points == {}
    assert f"curves: against {a}, {b} has " in as_table(results)


async def test_a_trial_ends_after_its_epochs_and_another_takes_its_place(monkeypatch):
    monkeypatch.setattr(curves, "EPOCHS", 2)

    class Remembering(KatibOnly):
        async def DeleteObservationLog(self, request, context):
            return api.DeleteObservationLogReply()

    servicer = Remembering()
    async with foreign_server(servicer) as address:
        result = await measure(address, Curves(points=1, reads=0), Load(seconds=1.1, rate=80))
    lengths = [len(each) for each in servicer.points.values()]
    assert (result.errors, max(lengths), sum(lengths)) == ({}, 2, 80 + 88)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda logs: logs[3:], "were acknowledged"),
        (lambda logs: logs + logs[-3:], "were acknowledged"),
        (lambda logs: logs[::-1], "another order"),
    ],
    ids=["lost", "doubled", "reordered"],
)
async def test_wrong_points_are_errors_even_where_nobody_reads_during_the_load(spoil, message):
    class Faulty(KatibOnly):
        async def GetObservationLog(self, request, context):
            logs = spoil(self.points[request.trial_name])
            return api.GetObservationLogReply(observation_log={"metric_logs": logs})

    async with foreign_server(Faulty()) as address:
        result = await measure(address, Curves(reads=0), Load(seconds=0.01, rate=5))
    assert result.failed
    assert message in result.error_examples[WRONG_REPLY]


async def test_a_report_that_fails_is_not_also_called_a_wrong_reply():
    servicer = KatibOnly()
    servicer.room = 64 + 5
    async with foreign_server(servicer) as address:
        result = await measure(address, Curves(), LOAD)
    assert (list(result.errors), result.kinds["report"].calls, servicer.points) == (["UNKNOWN"], 5, {})


async def test_replicas_share_the_calls_and_must_share_their_database():
    first, second = KatibOnly(), KatibOnly()
    async with foreign_server(first) as a, foreign_server(second) as b:
        with pytest.raises(InvalidInput, match="give both the same database"):
            await compare([a, b], Curves(), LOAD, replicas=True)
        assert first.points == second.points == {}
        second.points = first.points
        [result] = await compare([a, b], Curves(), LOAD, replicas=True)
    assert (result.calls, result.errors, first.points) == (40, {}, {})
    assert first.most_rows > 1 < second.most_rows


async def test_histories_grow_by_the_services_own_suggestions_until_their_experiments_end():
    seen, suggested = {}, {}

    class Recording(api_pb2_grpc.SuggestionServicer):
        async def GetSuggestions(self, request, context):
            name = request.experiment.name
            seen.setdefault(name, []).append(len(request.trials))
            assert [
                list(each.spec.parameter_assignments.assignments) for each in request.trials
            ] == suggested.setdefault(name, [])
            reply = await ours.GetSuggestions(request, context)
            suggested[name] += [list(each.assignments) for each in reply.parameter_assignments]
            return reply

    ours = SuggestionServicer()
    async with foreign_server(Recording()) as address:
        result = await measure(address, Searches(trials=6, experiments=2), Load(seconds=0.1, rate=100))
    assert (result.calls, result.errors) == (10, {})
    assert list(seen.values()) == [[0, 5], [0, 1, 2, 3, 4, 5], [0, 3, 4, 5], [0, 1]]


async def test_a_service_that_suggests_nothing_usable_is_not_measured():
    class Careless(api_pb2_grpc.SuggestionServicer):
        async def GetSuggestions(self, request, context):
            return api.GetSuggestionsReply(
                parameter_assignments=[{"assignments": [{"name": "lr", "value": "7"}]}]
            )

    async with foreign_server(Careless()) as address:
        with pytest.raises(PermanentError, match="lr = '7', which is outside the search space"):
            await measure(address, Searches(trials=1), LOAD)
