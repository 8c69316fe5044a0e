import json
import shutil
import uuid
from pathlib import Path

import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.metrics.reader import append
from tests.support.databases import db_manager_address  # noqa: F401
from tests.support.processes import free_port, serving, tunery
from tests.support.waiting import PATIENCE, eventually
from tunery.metrics.sidecar.drain import drain
from tunery.metrics.sidecar.receipt import Receipt
from tunery.rpc.channel import open_channel
from tunery.rpc.credentials import Credentials
from tunery_proto.observations_pb2 import ReadPointsRequest
from tunery_proto.observations_pb2_grpc import ObservationsStub


class Pod:
    def __init__(self, folder, db_manager, trial=None):
        folder.mkdir(exist_ok=True)
        self.db_manager = db_manager
        self.trial = trial or f"trial-{uuid.uuid4()}"
        self.path = folder / "metrics"
        self._uid = str(uuid.uuid4())
        self._receipt = folder / "termination-log"

    def arguments(self, kind="File", metric="loss"):
        spec = {"collector": {"kind": kind}, "source": {"fileSystemPath": {"path": str(self.path)}}}
        return [
            *("sidecar", "--db-manager", self.db_manager, "--trial", self.trial, "--pod", self._uid),
            *("--collector", json.dumps(spec), "--metric", metric, "--receipt", self._receipt),
        ]

    def receipt(self):
        return Receipt.parse(self._receipt.read_text()) if self._receipt.exists() else None

    def terminate(self, sidecar):
        sidecar.process.terminate()
        assert sidecar.process.wait(PATIENCE) == 0
        return self.receipt()

    async def stored(self):
        async with open_channel(self.db_manager) as channel:
            pages = ObservationsStub(channel).ReadPoints(ReadPointsRequest(trial_name=self.trial))
            return [point.metric.value async for page in pages for point in page.points]


@pytest.fixture
def pod(tmp_path, db_manager_address):  # noqa: F811
    return Pod(tmp_path, db_manager_address)


async def test_it_collects_as_the_trial_runs_survives_a_kill_and_drains_on_sigterm(pod):
    with serving(*pod.arguments()):
        append(pod.path, "loss=1\nloss=1,5\n")
        await eventually(pod.stored, "the first point")
    assert pod.receipt() is None
    append(pod.path, "loss=2\n")
    with serving(*pod.arguments(), "--step-metric", "round") as sidecar:
        append(pod.path, "round=7 acc=0.9 loss=3")
        receipt = pod.terminate(sidecar)
    assert await pod.stored() == ["1", "2"]
    assert (receipt.stored, receipt.attempt, receipt.issues.skipped_lines) == (True, 0, 2)
    points, issues = receipt.if_succeeded
    assert ([(point.value, point.step) for point in points], issues.skipped_lines) == ([("3", 7)], 1)
    assert receipt.names_seen == ["loss", "round", "acc"]


async def test_a_drain_leaves_a_half_written_line_and_a_retried_pod_starts_afresh(pod, tmp_path):
    with serving(*pod.arguments()) as sidecar:
        append(pod.path, "loss=1\nloss=0.")
        assert (await drain(sidecar.address, Credentials(), final=False)).stored
        assert await pod.stored() == ["1"]
        append(pod.path, "25\n")
        assert (await drain(sidecar.address, Credentials(), final=True)).stored
        assert await pod.stored() == ["1", "0.25"]

        retry = Pod(tmp_path / "retry", pod.db_manager, pod.trial)
        shutil.copytree(Path(__file__).parents[1] / "events" / "pytorch", retry.path)
        with serving(*retry.arguments("TensorFlowEvent", "test/accuracy")) as second:
            assert retry.terminate(second).attempt == 1
        assert "is over" in (await drain(sidecar.address, Credentials(), final=True)).error, (
            "even with nothing to store"
        )

        append(pod.path, "loss=9\n")
        assert not pod.terminate(sidecar).stored
    assert await pod.stored() == ["0.4", "0.6", "0.8"]


async def test_it_passes_its_probe_and_waits_with_a_true_receipt_while_the_db_manager_is_down(tmp_path):
    pod = Pod(tmp_path, f"127.0.0.1:{free_port()}")
    with serving(*pod.arguments()) as sidecar:
        async with open_channel(sidecar.address) as channel:
            health = await health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
        assert health.status == health.SERVING
        append(pod.path, "loss=1\n")
        assert "the DB manager" in (await drain(sidecar.address, Credentials(), final=True)).error
        sidecar.process.terminate()
        await eventually(
            lambda: (receipt := pod.receipt()) and "the DB manager" in receipt.error, "a receipt"
        )
        with serving("db-manager", "--db", f"sqlite://{tmp_path}/db", listen=pod.db_manager):
            assert sidecar.process.wait(PATIENCE) == 0
            assert pod.receipt().stored
            assert await pod.stored() == ["1"]


async def test_a_pod_that_does_not_count_stores_nothing(pod):
    append(pod.path, "loss=1\n")
    with serving(*pod.arguments(), "--only-if", "worker=worker", "--only-if", "1=0") as sidecar:
        assert pod.terminate(sidecar) == Receipt(stored=True)
    assert await pod.stored() == []


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (["--collector", '{"collector": {"kind": "Files"}}'], "--collector: collector.kind"),
        (["--collector", "{}"], "StdOut needs no sidecar"),
        (["--only-if", "master"], "ACTUAL=EXPECTED"),
    ],
)
def test_a_bad_option_is_refused_by_name(pod, extra, message):
    done = tunery("serve", *pod.arguments(), "--listen", "127.0.0.1:0", *extra, timeout=PATIENCE)
    assert done.returncode == 2
    assert message in done.stderr
