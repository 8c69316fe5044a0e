"""Each source from end to end, through `tunery run`."""

import sys
from pathlib import Path

import pytest

from tests.support.projects import last_condition, project, state  # noqa: F401

EVENTS = Path(__file__).parent / "events" / "tensorflow"

EXPORTER = """
import os, subprocess, sys, time
from prometheus_client import Gauge, start_http_server
loss = Gauge("loss", "")
start_http_server(int(sys.argv[1]), "127.0.0.1")
for value in (0.5, 0.25):
    loss.set(value)
    stored = [sys.executable, "-m", "tunery", "metrics", os.environ["KATIB_TRIAL_NAME"], "--json"]
    while f'"{value}"' not in subprocess.run(stored, capture_output=True, text=True).stdout:
        time.sleep(0.1)
scrapes = []
loss.set_function(lambda: scrapes.append(1) or 0.25)
while len(scrapes) < 2:
    time.sleep(0.05)
"""

PUSHER = """
import os, grpc
from tunery_proto import api_pb2 as api, api_pb2_grpc
log = api.ObservationLog(metric_logs=[api.MetricLog(metric=api.Metric(name="loss", value="0.25"))])
with grpc.insecure_channel(os.environ["TUNERY_DB_MANAGER"], [("grpc.enable_http_proxy", 0)]) as channel:
    request = api.ReportObservationLogRequest(trial_name=os.environ["KATIB_TRIAL_NAME"], observation_log=log)
    api_pb2_grpc.DBManagerStub(channel).ReportObservationLog(request)
print("loss=9")
"""


@pytest.fixture
def run(project):  # noqa: F811
    def one_trial(script, kind="StdOut", *, objective="loss", python=False, status=0, **source):
        project.write(
            f"x=$1; {script}",
            template={"command": [sys.executable, "-c", script, "8080", "${trialParameters.x}"]}
            if python
            else None,
            maxTrialCount=1,
            parallelTrialCount=1,
            objective={"type": "minimize", "objectiveMetricName": objective},
            metricsCollectorSpec={"collector": {"kind": kind}, "source": source or None},
        ).run(status=status)
        (trial,) = project.trials()
        return trial, project.values(trial)

    return one_trial


def test_both_output_streams_are_read_and_skipped_lines_are_in_the_status(run):
    trial, values = run(
        r"echo loss=nan; echo loss=None; printf 'loss=\377\n'; echo loss=0.3 >&2; printf loss=inf"
    )
    assert values == ["nan", "0.3", "inf"]
    assert trial["status"]["observation"]["metrics"][0]["min"] == "0.3"
    assert trial["status"]["skippedLines"] == 2
    assert any("`None`" in each["message"] for each in trial["status"]["conditions"])


def test_a_text_file_is_followed_through_rotation(run):
    script = (
        "f=/var/log/katib/metrics.log; echo loss=0.5 > $f; mv $f $f.1; printf loss=0.25 > $f; echo loss=9"
    )
    assert run(script, "File")[1] == ["0.5", "0.25"]


def test_json_lines_are_ordered_by_their_own_times(run):
    lines = '{"loss": 1, "timestamp": 10.5}\n{"loss": 2, "timestamp": 10.25}\n{"acc": '
    trial, values = run(
        f"echo '{lines}' > /out/m.json", "File", fileSystemPath={"path": "/out/m.json", "format": "JSON"}
    )
    assert values == ["2", "1"]
    assert trial["status"]["skippedLines"] == 1


def test_event_files_are_read(run):
    script = f'cp -R "{EVENTS}/." "$TUNERY_METRICS_PATH"'
    assert run(script, "TensorFlowEvent", objective="test/accuracy")[1] == ["0.4", "0.6", "0.8"]


def test_a_name_in_two_event_folders_gives_no_result_and_the_full_names(run):
    script = f'cp -R "{EVENTS}/." "$TUNERY_METRICS_PATH"'
    trial, _ = run(script, "TensorFlowEvent", objective="accuracy", status=1)
    assert state(trial) == "MetricsUnavailable"
    assert all(name in str(trial["status"]["conditions"]) for name in ("test/accuracy", "train/accuracy"))


def test_a_prometheus_gauge_is_stored_while_the_trial_runs(run):
    assert run(EXPORTER, "PrometheusMetric", python=True)[1] == ["0.5", "0.25"]


def test_a_trial_may_push_its_points(run):
    assert run(PUSHER, "Push", python=True)[1] == ["0.25"]


def test_text_is_stored_but_is_no_result(run):
    trial, values = run(
        "echo 'Best-Genotype=Genotype(normal=[1, 2])'",
        objective="Best-Genotype",
        filter={"metricsFormat": [r"([\w-]+)=(Genotype.*)"]},
        status=1,
    )
    assert (state(trial), values) == ("MetricsUnavailable", ["Genotype(normal=[1, 2])"])


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("StdOut", "found `val_acc`; the objective is `val_accuracy`, and the nearest is `val_acc`"),
        ("Push", "ReportObservationLog"),
    ],
)
def test_a_trial_without_its_objective_says_why(run, kind, words):
    trial, values = run("echo val_acc=0.9", kind, objective="val_accuracy", status=1)
    assert (state(trial), values) == ("MetricsUnavailable", [])
    assert words in last_condition(trial)["message"]


def test_an_assigned_value_replaces_the_stored_rows_of_a_table(run):
    stored = (
        f'until {sys.executable} -m tunery metrics "$KATIB_TRIAL_NAME" | grep -q 0.125; do sleep 0.1; done'
    )
    _, values = run(rf"printf 'epoch  loss\n1      0.125\n'; {stored}; echo loss=0.5")
    assert values == ["0.5"]


def test_a_csv_file_is_found_by_a_star(run):
    script = r"mkdir /out/v_0; printf 'epoch,loss\n0,\n1,0.25\n' > /out/v_0/m.csv"
    _, values = run(script, "File", fileSystemPath={"path": "/out/v_*/m.csv", "format": "CSV"})
    assert values == ["0.25"]
