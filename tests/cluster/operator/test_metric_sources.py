"""Each source of metrics, in real pods. The experiments run side by side."""

import pytest

from tests.support.cluster import TUNERY_IMAGE, condition
from tests.support.cluster_manifests import experiment
from tests.support.cluster_release import RESTRICTED
from tests.support.cluster_trials import (
    FROM_FILE,
    container,
    ended_trial,
    gate,
    job,
    observed,
    one_trial,
    open_gate,
    outcome,
    running_pod,
    stored_values,
    trial_of,
    waiting,
)

PUSH = """
import grpc, os
from tunery_proto import api_pb2 as api, api_pb2_grpc as stubs
def push(value):
    log = api.ObservationLog(metric_logs=[api.MetricLog(metric=api.Metric(name="loss", value=value))])
    request = api.ReportObservationLogRequest(trial_name=os.environ["KATIB_TRIAL_NAME"], observation_log=log)
    stubs.DBManagerStub(grpc.insecure_channel(os.environ["TUNERY_DB_MANAGER"])).ReportObservationLog(request)
"""
COLLECT = f"""{PUSH}
import pathlib, time
while not pathlib.Path("/tmp/go").exists():
    time.sleep(0.2)
push(pathlib.Path("/results/loss").read_text().strip())
"""
SERVE = f"mkdir /tmp/www; echo 'loss 0.25' >/tmp/www/metrics; httpd -p 8080 -h /tmp/www; {gate()}; sleep 1"
EVENT = "GAAAAAAAAACjf0siCQAAAABlzc1BKg0KCwoEbG9zcxUAAIA+x6kRVQ=="
"""An event file with the scalar loss=0.25, in base64."""


def python(code, name="main"):
    return {"name": name, "image": TUNERY_IMAGE, "command": ["python", "-c", code]}


@pytest.fixture(scope="module")
def started(cluster, release):
    custom = {
        "collector": {"kind": "Custom", "customCollector": python(COLLECT, "collector")},
        "source": {"fileSystemPath": {"kind": "File", "path": "/results/loss"}},
    }
    with cluster.namespace() as namespace:
        namespace.apply(
            one_trial(
                "events",
                job(container(f"echo {EVENT} | base64 -d >/var/log/katib/tfevent/events.out.tfevents.1.a")),
                metricsCollectorSpec={"collector": {"kind": "TensorFlowEvent"}},
            ),
            one_trial(
                "scraped",
                job(container(SERVE)),
                metricsCollectorSpec={"collector": {"kind": "PrometheusMetric"}},
            ),
            one_trial(
                "pushed",
                job(python(f"{PUSH}push('0.25')")),
                metricsCollectorSpec={"collector": {"kind": "Push"}},
            ),
            one_trial(
                "custom",
                job(container("echo 0.25 >/results/loss")),
                metricsCollectorSpec=custom,
            ),
            one_trial(
                "unterminated",
                job(container("printf loss=0.25 >/var/log/katib/metrics.log")),
                metricsCollectorSpec={"collector": {"kind": "File"}},
            ),
            one_trial(
                "matched",
                job(container(r"mkdir /out/v0; printf 'epoch,loss\n0,\n1,0.25\n' >/out/v0/m.csv")),
                metricsCollectorSpec=FROM_FILE
                | {"source": {"fileSystemPath": {"path": "/out/v*/m.csv", "format": "CSV"}}},
            ),
            one_trial(
                "table", job(container(r"printf 'loss 0.1\nepoch  loss\n'; sleep 1; echo '1      0.25'"))
            ),
            one_trial("misnamed", job(container("printf val_loss=0.25"), ttlSecondsAfterFinished=0)),
        )
        yield namespace


@pytest.mark.parametrize("name", ["events", "pushed", "custom", "unterminated", "matched", "table"])
def test_the_trial_ends_with_its_point_stored_once(started, release, name):
    if name == "custom":
        # The collector reports only once the operator has seen the trial's own container end.
        waiting(started, name, "CollectorRunning")
        open_gate(started, running_pod(started, name), container="collector")
    trial = ended_trial(started, name)
    assert observed(trial)["latest"] == "0.25"
    assert stored_values(release, trial["metadata"]["name"]) == ["0.25"]
    assert not condition(trial, "MetricsIncomplete")


def test_a_prometheus_endpoint_is_scraped_while_the_trial_runs(started, release):
    pod = running_pod(started, "scraped")
    started.wait(lambda: stored_values(release, trial_of(pod)), "a scraped point")
    open_gate(started, pod)
    assert observed(ended_trial(started, "scraped"))["latest"] == "0.25"


def test_a_missing_objective_names_what_was_seen_despite_a_time_to_live_of_zero(started):
    state, message = outcome(ended_trial(started, "misnamed"))
    assert state == "MetricsUnavailable"
    assert "`val_loss`" in message


def test_all_that_the_operator_makes_is_admitted_at_the_restricted_level(cluster, release):
    json_lines = {"fileSystemPath": {"kind": "File", "path": "/out/m.json", "format": "JSON"}}
    write = """printf '%s\\n' '{"loss": 0.25}' '{"note": broken' >/out/m.json"""
    spec = {
        "metricsCollectorSpec": FROM_FILE | {"source": json_lines},
        "earlyStopping": {"algorithmName": "medianstop"},
    }
    with cluster.namespace(labels=RESTRICTED) as namespace:
        namespace.apply(experiment("strict", write, maxTrialCount=1, **spec))
        trial = ended_trial(namespace, "strict")
    assert (observed(trial)["latest"], trial["status"]["skippedLines"]) == ("0.25", 1)
