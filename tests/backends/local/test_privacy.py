"""One live run whose trial pushes, as its owner and another user of the machine find it."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import grpc
import psutil
import pytest

from tests.support.outside import program
from tests.support.projects import Project, until_exists
from tunery.rpc.channel import open_channel
from tunery.rpc.credentials import PLAIN
from tunery_proto import api_pb2 as api
from tunery_proto import api_pb2_grpc, observations_pb2, observations_pb2_grpc

NOBODY = 65534
SECRET = "open-sesame"

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a run opens no port")


class Live(NamedTuple):
    project: Project
    processes: list[psutil.Process]
    trial: str
    port: str
    db_manager: str

    def listening(self, kind):
        """What the run's own processes listen at."""
        connections = [each for process in self.processes for each in process.net_connections(kind)]
        return {each.laddr for each in connections if each.laddr and each.status in ("LISTEN", "NONE")}


@pytest.fixture(scope="module")
def live():
    # pytest's own folders are closed to other users, which would hide a home that is not.
    with tempfile.TemporaryDirectory(dir="/tmp") as shared:
        folder = Path(shared, "longer-than-a-socket-may-be" * 4)
        folder.mkdir()
        for each in (folder, folder.parent):
            each.chmod(0o755)
        project = Project(folder)
        project.env |= dict.fromkeys(("TUNERY_SERVER_TOKEN", "TUNERY_DASHBOARD_TOKEN"), SECRET)
        push = "python -c 'import tunery; tunery.report(loss=0.5)'"
        project.write(
            f"env; {push}; echo $KATIB_TRIAL_NAME $TUNERY_DB_MANAGER > started; {until_exists('go')}",
            maxTrialCount=1,
            metricsCollectorSpec={"collector": {"kind": "Push"}},
            earlyStopping={"algorithmName": "medianstop"},
        ).file.chmod(0o644)
        with project.running() as run:
            try:
                trial, port = project.wait_for_lines("started", 1)[0].split()
                services = project.json("show", "demo")["status"]["services"]
                controller = psutil.Process(run.pid)
                yield Live(project, [controller, *controller.children()], trial, port, services["dbManager"])
            finally:
                project.touch("go")
                status = run.wait()
        assert status == 0
        assert not [each for each in services.values() if Path(each.removeprefix("unix://")).parent.exists()]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_every_file_socket_and_port_refuses_another_user(live):
    home, sockets = live.project.home, live.listening("unix")
    ports = [f"{each.ip}:{each.port}" for each in live.listening("inet")]
    assert (len(sockets), ports) == (4, [live.port])
    files = [live.project.file, home, *home.rglob("*"), *(Path(each).parent for each in sockets)]
    run = {"files": list(map(str, files)), "sockets": list(sockets), "addresses": ports, "trial": live.trial}

    command = [sys.executable, Path(__file__).with_name("second_user.py"), str(NOBODY)]
    admitted = subprocess.run(command, input=json.dumps(run), stdout=subprocess.PIPE, text=True, check=True)

    assert json.loads(admitted.stdout) == [str(live.project.file)]
    assert live.project.values({"metadata": {"name": live.trial}}) == ["0.5"]


async def test_the_port_takes_nothing_but_reports_even_from_the_owner(live):
    async with open_channel(live.port, PLAIN) as channel:
        katib, own = api_pb2_grpc.DBManagerStub(channel), observations_pb2_grpc.ObservationsStub(channel)
        for method, request in (
            (katib.GetObservationLog, api.GetObservationLogRequest(trial_name=live.trial)),
            (katib.DeleteObservationLog, api.DeleteObservationLogRequest(trial_name=live.trial)),
            (own.PurgeTrials, observations_pb2.PurgeTrialsRequest(trial_names=[live.trial])),
        ):
            with pytest.raises(grpc.RpcError) as refusal:
                await method(request)
            assert refusal.value.code() is grpc.StatusCode.UNIMPLEMENTED


def test_the_owner_calls_the_socket_with_grpcurl(live):
    request = json.dumps({"trial_name": live.trial})
    call = ("-plaintext", "-d", request, live.db_manager, "api.v1.beta1.DBManager/GetObservationLog")
    reply = json.loads(subprocess.check_output([program("grpcurl"), *call]))
    assert [each["metric"]["value"] for each in reply["observation_log"]["metric_logs"]] == ["0.5"]


def test_no_token_reaches_a_trial_or_an_argument_list(live):
    log = live.project.tunery("logs", live.trial).stdout
    assert "KATIB_TRIAL_NAME=" in log
    assert SECRET not in log + "".join(word for each in live.processes for word in each.cmdline())


def test_the_points_are_private_even_in_a_home_that_others_can_enter(live):
    assert {each.stat().st_mode & 0o777 for each in live.project.home.glob("metrics.db*")} == {0o600}
