from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.suggestion.conformance.variants import VARIANTS, random_history
from tests.support.processes import serving, tunery
from tests.support.suggestions import ask, double, experiment, request, suggestion_server, trial
from tests.support.waiting import PATIENCE
from tunery_proto import api_pb2_grpc

PARAMETERS = [double("x", 0, 1)]


def refusal(stub, message):
    with pytest.raises(grpc.RpcError) as refused:
        stub.GetSuggestions(message)
    assert refused.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    return refused.value.details()


def test_a_service_for_one_algorithm_serves_that_one_only(suggestion_stub):
    with suggestion_server("--algorithm", "random") as stub:
        expected = ask(suggestion_stub, experiment("random", PARAMETERS))
        assert ask(stub, experiment("random", PARAMETERS)) == expected
        assert ask(stub, experiment("", PARAMETERS)) == expected
        assert "runs only random, got 'tpe'" in refusal(stub, request(experiment("tpe", PARAMETERS)))


def test_an_unknown_algorithm_is_refused_at_start():
    done = tunery("serve", "suggestion", "--algorithm", "tep", "--listen", "127.0.0.1:0", timeout=PATIENCE)
    assert done.returncode == 2
    assert "--algorithm: there is no algorithm 'tep' (did you mean tpe?)" in done.stderr


def test_an_empty_request_is_told_all_that_it_lacks(suggestion_stub):
    message = refusal(suggestion_stub, request(None))
    assert "spec.objective.type" in message
    assert "spec.algorithm.algorithmName" in message


@pytest.mark.parametrize(
    ("count", "total", "field"),
    [(-1, 5, "current"), (10_001, 10_001, "current"), (3, 2, "total"), (1, -1, "total")],
)
def test_impossible_request_numbers_are_refused(suggestion_stub, count, total, field):
    message = request(experiment("random", PARAMETERS), count=count, first=total - count)
    assert refusal(suggestion_stub, message).startswith(f"{field}_request_number: ")


def test_a_request_for_nothing_gets_nothing(suggestion_stub):
    assert ask(suggestion_stub, experiment("tpe", PARAMETERS), count=0) == []


def test_without_a_total_the_trials_are_counted(suggestion_stub):
    stated = request(experiment("random", PARAMETERS), [trial(0, {"x": 0.5}, 1)], count=2)
    expected = suggestion_stub.GetSuggestions(stated)
    stated.ClearField("total_request_number")
    assert suggestion_stub.GetSuggestions(stated) == expected


def test_a_plain_reply_holds_nothing_but_assignments(suggestion_stub):
    reply = suggestion_stub.GetSuggestions(request(experiment("random", PARAMETERS)))
    assert [field.name for field, _ in reply.ListFields()] == ["parameter_assignments"]


def test_a_cold_service_loads_all_of_its_libraries_at_once(suggestion_stub):
    experiments = [variant.experiment(PARAMETERS) for variant in reversed(VARIANTS)]
    requests = [request(each, random_history(suggestion_stub, each)) for each in experiments]
    with suggestion_server() as stub, ThreadPoolExecutor(len(requests)) as callers:
        replies = list(callers.map(stub.GetSuggestions, requests))
    assert replies == list(map(suggestion_stub.GetSuggestions, requests))


def test_health_answers_during_a_long_fit_and_a_cancelled_one_frees_its_thread():
    with (
        serving("suggestion") as served,
        grpc.insecure_channel(served.address, [("grpc.enable_http_proxy", 0)]) as channel,
    ):
        stub = api_pb2_grpc.SuggestionStub(channel)
        wanted = experiment("bayesianoptimization", PARAMETERS)
        trials = random_history(stub, wanted)
        ask(stub, wanted, trials)  # so that what follows is fitting, not importing
        endless = request(wanted, trials, count=10_000)
        calls = [stub.GetSuggestions.future(endless) for _ in range(6)]

        probe = health_pb2.HealthCheckRequest(service="manager.v1beta1.Suggestion")
        for _ in range(5):
            answer = health_pb2_grpc.HealthStub(channel).Check(probe, timeout=PATIENCE)
            assert answer.status == answer.SERVING
        assert all(call.cancel() for call in calls)

        quick = request(experiment("random", PARAMETERS))
        assert stub.GetSuggestions(quick, timeout=PATIENCE).parameter_assignments
