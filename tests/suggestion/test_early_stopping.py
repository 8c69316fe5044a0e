import os
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from tests.support.databases import db_manager_address  # noqa: F401
from tests.support.processes import free_port, serving
from tests.support.suggestions import METRIC, experiment, trial
from tunery_proto import api_pb2 as api
from tunery_proto import api_pb2_grpc


@pytest.fixture(scope="module")
def stub():
    outside_a_cluster = {
        name: value for name, value in os.environ.items() if not name.startswith("KUBERNETES_")
    }
    with serving("early-stopping", env=outside_a_cluster) as served, connect(served.address) as channel:
        yield api_pb2_grpc.EarlyStoppingStub(channel)


def connect(address):
    return grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)])


def log_of(values, metric=METRIC):
    points = [
        {"time_stamp": "0001-01-01T00:00:00Z", "metric": {"name": metric, "value": str(each)}}
        for each in values
    ]
    return api.ObservationLog(metric_logs=points)


@pytest.fixture
def reported(db_manager_address):  # noqa: F811
    """Makes a trial whose points are stored, after those of another metric."""
    with connect(db_manager_address) as channel:

        def report(values, condition="SUCCEEDED"):
            made = trial(0, {}, condition=condition)
            made.name = f"trial-{uuid.uuid4()}"
            for log in log_of([99, 99], "other"), log_of(values):
                request = api.ReportObservationLogRequest(trial_name=made.name, observation_log=log)
                api_pb2_grpc.DBManagerStub(channel).ReportObservationLog(request)
            return made

        report.address = db_manager_address
        yield report


class KatibDbManager(api_pb2_grpc.DBManagerServicer):
    """Knows only Katib's calls, and counts the reads of each trial."""

    def __init__(self):
        self.curves, self.reads = {}, Counter()

    def GetObservationLog(self, request, _):
        self.reads[request.trial_name] += 1
        return api.GetObservationLogReply(observation_log=log_of(self.curves[request.trial_name]))


@pytest.fixture
def katib():
    manager, server = KatibDbManager(), grpc.server(ThreadPoolExecutor(1))
    api_pb2_grpc.add_DBManagerServicer_to_server(manager, server)
    manager.address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    yield manager
    server.stop(None).wait()


def rules(stub, address, name, trials, *, maximize=False, sufficient=False, objective=None, **settings):
    written = [{"name": setting, "value": str(value)} for setting, value in settings.items()]
    stopping = {"algorithm_name": name, "algorithm_settings": written}
    request = api.GetEarlyStoppingRulesRequest(
        experiment=experiment("random", [], maximize=maximize, early_stopping=stopping, objective=objective),
        trials=trials,
        db_manager_address=address,
        accepts_sufficient_rules=sufficient,
    )
    found = stub.GetEarlyStoppingRules(request).early_stopping_rules
    assert all(rule.name == METRIC for rule in found)
    return [(rule.start_step, rule.comparison, rule.value, rule.sufficient) for rule in found]


def refusal(call, *arguments, **options):
    with pytest.raises(grpc.RpcError) as refused:
        call(*arguments, **options)
    return f"{refused.value.code().name}: {refused.value.details()}"


def test_medianstop_reads_the_first_points_of_succeeded_trials(stub, reported):
    trials = [reported([2, 0, 50]), reported([3, "unavailable", 50]), reported([1000, 1000])]
    trials += [reported([0, 0], condition) for condition in ("RUNNING", "FAILED", "EARLYSTOPPED")]
    asked = (stub, reported.address, "medianstop")
    assert rules(*asked, trials[1:], start_step=2) == []
    assert rules(*asked, trials, start_step=2) == [(2, api.GREATER, "3.0", False)]
    assert rules(*asked, trials, start_step=3, maximize=True) == [(3, api.LESS, "50.0", False)]


def test_a_trial_that_broke_a_constraint_does_not_set_the_bar(stub, reported):
    trials = [reported([loss]) for loss in (1, 2, 7, 8, 9)]
    for each, size in zip(trials, "55111", strict=True):
        each.status.observation.metrics.add(name="size", value=size)
    objective = {"constraints": [{"metric_name": "size", "max": 1}]}
    found = rules(stub, reported.address, "medianstop", trials, objective=objective, start_step=1)
    assert found == [(1, api.GREATER, "8.0", False)]


def test_asha_gives_sufficient_rules_only_to_a_caller_that_accepts_them(stub, reported):
    trials = [
        reported([n, n, n / 4], state) for n, state in enumerate(["RUNNING", "EARLYSTOPPED", "FAILED"], 1)
    ]
    asked = (stub, reported.address, "asha", trials)
    assert rules(*asked, start_step=1) == [(1, api.GREATER, "1.0", False)]
    assert rules(*asked, start_step=1, sufficient=True) == [
        (1, api.GREATER, "1.0", True),
        (3, api.GREATER, "0.25", True),
    ]


def test_katibs_db_manager_is_read_once_for_a_finished_trial_and_each_time_for_a_running_one(stub, katib):
    trials = [trial(0, {}), trial(1, {}, condition="EARLYSTOPPED"), trial(2, {}, condition="RUNNING")]
    katib.curves = {"trial-0": [5, 4, 0], "trial-1": [6, 6], "trial-2": [3]}
    assert rules(stub, katib.address, "asha", trials) == []
    katib.curves["trial-2"].append(2)
    assert rules(stub, katib.address, "asha", trials) == [(2, api.GREATER, "2.0", False)]
    assert katib.reads == {"trial-0": 1, "trial-1": 1, "trial-2": 2}


def test_the_cache_hides_neither_late_points_nor_a_new_trial_of_the_same_name(stub, katib):
    def bar(seconds):
        found = rules(
            stub, katib.address, "medianstop", [trial(9, {}, seconds=seconds)], min_trials_required=1
        )
        return [value for _, _, value, _ in found]

    for curve, seconds, expected in ([], 1, []), ([1], 1, ["1.0"]), ([2], 5, ["2.0"]):
        katib.curves["trial-9"] = curve
        assert bar(seconds) == expected


def test_a_db_manager_that_is_unavailable_is_named_in_a_temporary_error(stub):
    address = f"127.0.0.1:{free_port()}"
    assert rules(stub, address, "medianstop", []) == []
    message = refusal(rules, stub, address, "medianstop", [trial(number, {}) for number in range(20)])
    assert message.startswith(f"UNAVAILABLE: the DB manager at {address}")


def test_bad_requests_name_their_field(stub):
    def validate(name):
        request = api.ValidateEarlyStoppingSettingsRequest(early_stopping={"algorithm_name": name})
        stub.ValidateEarlyStoppingSettings(request)

    validate("medianstop")
    assert refusal(validate, "ahsa").startswith("INVALID_ARGUMENT: spec.earlyStopping.algorithmName")
    assert "algorithmSettings[0].value: eta" in refusal(rules, stub, "", "asha", [], eta="big")
    assert refusal(rules, stub, "", "asha", [trial(0, {})]).startswith("INVALID_ARGUMENT: db_manager_address")
    empty = api.GetEarlyStoppingRulesRequest()
    assert refusal(stub.GetEarlyStoppingRules, empty).startswith("INVALID_ARGUMENT: spec.objective.type")


def test_outside_a_cluster_set_trial_status_says_what_it_needs(stub):
    message = refusal(stub.SetTrialStatus, api.SetTrialStatusRequest(trial_name="trial-0"))
    assert message.startswith("FAILED_PRECONDITION")
    assert "only in a pod" in message
