import asyncio
import json
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tunery
from tests.support.db_manager_client import managing
from tunery.errors import TemporaryError
from tunery.metrics.formats import reports
from tunery.metrics.formats.prefilter import REPORT_MARKER
from tunery.rpc.channel import blocking_method
from tunery.trial import delivery, pushing
from tunery.trial.pushing import encode_request
from tunery.trial.reporting import MARKER, RETURNED
from tunery_proto import api_pb2


def send_with(monkeypatch, method):
    monkeypatch.setattr(pushing, "_deliver", delivery.deliver)
    monkeypatch.setattr(delivery, "_method", lambda: method)


@pytest.fixture(autouse=True)
def outside_any_job(monkeypatch):
    for name in ("TUNERY_COLLECTOR", "RANK", "LOCAL_RANK", "SLURM_PROCID", "TF_CONFIG"):
        monkeypatch.delenv(name, raising=False)


def test_outside_a_trial_it_prints(capsys):
    tunery.report({"val/loss": np.float32(0.5)}, step=3, hits=np.array([7]), bad=float("nan"))

    assert capsys.readouterr().out == "step=3 val/loss=0.5 hits=7 bad=nan\n"


def test_a_value_that_is_not_one_number_is_refused_by_name():
    with pytest.raises(TypeError, match="the metric loss must be one number") as refusal:
        tunery.report(loss=np.zeros(2))
    assert isinstance(refusal.value, tunery.InvalidInput)


def task(role, index, *roles):
    return {
        "TF_CONFIG": json.dumps({"cluster": dict.fromkeys(roles, ()), "task": {"type": role, "index": index}})
    }


@pytest.mark.parametrize(
    ("env", "reports"),
    [
        ({"RANK": "0", "SLURM_PROCID": "3"}, True),
        ({"RANK": "2", "LOCAL_RANK": "0"}, False),
        ({"OMPI_COMM_WORLD_RANK": "1"}, False),
        (task("worker", 0, "worker"), True),
        (task("worker", 0, "worker", "chief"), False),
        (task("chief", 0, "worker", "chief"), True),
    ],
)
def test_only_rank_zero_reports(monkeypatch, capsys, env, reports):
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    tunery.report(loss=1)

    assert bool(capsys.readouterr().out) == reports


def test_it_loads_nothing_outside_the_standard_library():
    code = "import sys; a = {*sys.modules}; import tunery; tunery.report(x=1); print(*{*sys.modules} - a)"
    env = os.environ | {"TUNERY_COLLECTOR": "StdOut"}
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True, env=env).splitlines()[-1]

    assert {name.partition(".")[0] for name in loaded.split()} - sys.stdlib_module_names == {"tunery"}


@given(
    st.text(min_size=1),
    st.dictionaries(st.text(min_size=1), st.text(max_size=300)),
    st.integers(0, 2**63),
    st.none() | st.floats(allow_nan=False),
)
def test_a_push_is_encoded_as_protobuf_would(trial_name, values, sequence, step):
    encoded = encode_request(trial_name, "then", step, values, "me", sequence)
    request = api_pb2.ReportObservationLogRequest.FromString(encoded)

    logs = request.observation_log.metric_logs
    assert (request.trial_name, request.sender, request.sequence) == (trial_name, "me", sequence)
    assert list(logs) == [
        api_pb2.MetricLog(time_stamp="then", metric={"name": name, "value": value}, step=step, reported=True)
        for name, value in values.items()
    ]


@pytest.mark.parametrize(
    ("stated", "values", "step"),
    [
        ("", {"loss": 1}, None),
        ("", {"epoch": 0}, 0),
        ("", {"epoch": 2, "step": 500}, 500),
        ("", {"epoch": 2.5, "step": "warm-up"}, 2.5),
        ("", {"step": float("nan")}, None),
        ("round", {"epoch": 2, "step": 500, "round": 7}, 7),
        ("round", {"step": 500}, 500),
    ],
)
def test_a_push_has_the_stated_metrics_step_or_else_step_or_epoch(monkeypatch, stated, values, step):
    sent = []
    send_with(monkeypatch, sent.append)
    for name, value in {
        "TUNERY_COLLECTOR": "Push",
        "KATIB_TRIAL_NAME": "t",
        "TUNERY_STEP_METRIC": stated,
    }.items():
        monkeypatch.setenv(name, value)
    tunery.report(values)

    logs = api_pb2.ReportObservationLogRequest.FromString(*sent).observation_log.metric_logs
    assert [log.metric.name for log in logs] == list(values)
    assert {log.step if log.HasField("step") else None for log in logs} == {step}


@pytest.mark.parametrize(
    "collector",
    [
        {"collector": {"kind": "StdOut"}, "source": {"filter": {"metricsFormat": [r"(\w+) is (\d+)"]}}},
        {"collector": {"kind": "File"}},
        {"collector": {"kind": "Push"}},
    ],
)
def test_it_works_under_any_collector_with_no_protobuf_and_no_declared_names(project, collector):
    code = (
        "import sys; sys.modules['google.protobuf'] = None; import tunery\n"
        "tunery.report({'tunery:stops-itself': 1})\n"
        "for step in (1, 2): tunery.report(loss=1 / step, extra=step * 10, step=step)"
    )
    template = {"command": ["python", "-c", code, "${trialParameters.x}"]}
    project.write(template=template, metricsCollectorSpec=collector, maxTrialCount=1)
    client = tunery.Client(home=project.home)

    best = client.run(project.file, quiet=True).best

    assert best.metrics == {"loss": 0.5, "extra": 20, "step": 2}
    assert [point["value"] for point in client.metrics(best.name)] == [1, 1, 10, 2, 0.5, 20]


async def test_a_push_whose_answer_is_lost_is_stored_once(monkeypatch, tmp_path):
    async with managing(f"sqlite://{tmp_path}/metrics.db") as manager:
        call = blocking_method(manager.address, "/api.v1.beta1.DBManager/ReportObservationLog")
        losses = [TemporaryError("the connection broke")]

        def lose_the_first_answer(request):
            call(request)
            if losses:
                raise losses.pop()

        send_with(monkeypatch, lose_the_first_answer)
        monkeypatch.setenv("KATIB_TRIAL_NAME", "t")
        await asyncio.to_thread(lambda: [pushing.push({"loss": value}) for value in "122"])

        assert await manager.values("t") == ["1", "2", "2"]


def test_the_sender_and_the_reader_agree_on_the_marker():
    assert (MARKER, RETURNED) == (REPORT_MARKER, reports.RETURNED)


FORKING = """
import os, sys, tunery
tunery.report(loss=1)
if not os.fork():
    tunery.report(loss=2)
    tunery.report(loss=3)
    sys.exit()
assert os.wait()[1] == 0
tunery.report(loss=4)
assert "grpc" not in sys.modules
assert not [name for name in os.environ if name.startswith("GRPC_")]
"""


async def test_a_forked_child_pushes_too_and_the_trial_gets_neither_grpc_nor_its_settings(tmp_path):
    async with managing(f"sqlite://{tmp_path}/metrics.db") as manager:
        env = {"TUNERY_COLLECTOR": "Push", "KATIB_TRIAL_NAME": "t", "TUNERY_DB_MANAGER": manager.address}
        trial = await asyncio.create_subprocess_exec(sys.executable, "-c", FORKING, env=env)

        assert await trial.wait() == 0
        assert await manager.values("t") == ["1", "2", "3", "4"]
