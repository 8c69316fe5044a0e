import asyncio
import json
import os
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.bench.foreign import KatibOnly, foreign_server
from tests.support.processes import TUNERY, free_port, serving, tunery
from tests.support.waiting import PATIENCE, wait_until
from tunery.bench import requests
from tunery.bench.curves import Curves
from tunery.bench.load import Load
from tunery.bench.runner import measure, measure_each, named
from tunery.bench.workloads import Empty, Read, Report, Suggest
from tunery.errors import InvalidInput, PermanentError, Refused, TemporaryError, Unsupported
from tunery.rpc.channel import open_channel
from tunery.rpc.credentials import Credentials
from tunery_proto import api_pb2, api_pb2_grpc

BRIEF = Load(seconds=0.05, concurrency=2)


def trials_in(database):
    with closing(sqlite3.connect(database, timeout=PATIENCE)) as connection:
        if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'observation_logs'").fetchall():
            return []
        return [name for (name,) in connection.execute("SELECT DISTINCT trial_name FROM observation_logs")]


def test_every_workload_runs_on_private_services_and_leaves_no_row(tmp_path):
    database = tmp_path / "bench.db"
    names = ["empty", "report", "read", "suggest", "curves", "searches"]
    # Private services take none of these.
    foreign = {
        "TUNERY_SERVER_TOKEN": "a",
        "TUNERY_SERVER_TLS_CERT": "absent",
        "TUNERY_CLIENT_TLS_CA": "absent",
    }
    sizes = (
        "--points",
        7,
        "--rows",
        500,
        "--trials",
        20,
        "--experiments",
        2,
        "--concurrency",
        2,
        "--duration",
        0.2,
    )
    done = tunery(
        "bench", *names, *sizes, "--db", f"sqlite:///{database}", "--json", env=os.environ | foreign
    )
    assert done.returncode == 0, done.stderr
    results = json.loads(done.stdout)
    assert [each["workload"] for each in results] == names
    for each in results:
        assert each["errors"] == {}
        assert 0 < each["p50_ms"] <= each["p99_ms"]
        assert each["calls_per_second"] == pytest.approx(each["calls"] / each["seconds"], rel=0.01)
    assert results[1]["points_per_second"] == pytest.approx(7 * results[1]["calls_per_second"], rel=0.01)
    assert database.stat().st_size
    assert trials_in(database) == []


@pytest.mark.parametrize("workload", [Report(), Curves()])
async def test_a_database_that_has_rows_is_left_as_it_is(tmp_path, workload):
    database = tmp_path / "katib.db"
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("CREATE TABLE observation_logs AS SELECT 'theirs' AS trial_name")
    before = database.read_bytes()
    with pytest.raises(Refused, match="has rows; give an empty database"):
        await measure_each([workload], BRIEF, db=f"sqlite://{database}")
    assert database.read_bytes() == before


@pytest.mark.parametrize(("workload", "number"), [("report", signal.SIGINT), ("curves", signal.SIGTERM)])
def test_an_interrupted_run_deletes_its_rows(tmp_path, workload, number):
    database = tmp_path / "bench.db"
    command = [
        *TUNERY,
        "bench",
        workload,
        "--db",
        f"sqlite:///{database}",
        "--duration",
        "500",
        "--rate",
        "50",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as bench:
        try:
            wait_until(lambda: database.exists() and len(trials_in(database)) > 1, "the first rows")
            os.killpg(bench.pid, number)
            assert (bench.communicate(timeout=PATIENCE)[1].strip(), bench.returncode) == ("", 130)
        finally:
            bench.kill()
    assert trials_in(database) == []


async def test_a_secured_service_is_measured_and_keeps_its_own_rows(tmp_path):
    database = tmp_path / "theirs.db"
    token = os.environ | {"TUNERY_SERVER_TOKEN": "t0ken", "TUNERY_CLIENT_TOKEN": "t0ken"}
    with serving("db-manager", "--db", f"sqlite:///{database}", env=token) as server:
        async with open_channel(server.address, Credentials(token="t0ken")) as channel:
            await api_pb2_grpc.DBManagerStub(channel).ReportObservationLog(requests.report("theirs", 3))
        arguments = ("bench", "report", "--address", server.address, "--duration", 0.1, "--concurrency", 2)
        done = tunery(*arguments, env=token)
        with pytest.raises(TemporaryError, match="needs a bearer token; set TUNERY_CLIENT_TOKEN"):
            await measure(server.address, Report(), BRIEF)
        with pytest.raises(Unsupported, match=r"does not offer .*GetSuggestions"):
            await measure(server.address, Suggest(), BRIEF)
    assert done.returncode == 0, done.stderr
    assert [line.split()[0] for line in done.stdout.splitlines()[:2]] == ["WORKLOAD", "report"]
    assert trials_in(database) == ["theirs"]


async def test_katibs_rpcs_are_enough():
    servicer = KatibOnly()
    async with foreign_server(servicer) as address:
        results = await measure_each([Empty(), Report(), Read(rows=20_000)], BRIEF, addresses=[address])
    assert [(each.errors, each.calls > 0) for each in results] == [({}, True)] * 3
    assert (servicer.most_rows, servicer.points) == (20_000, {})


async def test_failed_calls_are_shown_and_fail_the_command():
    servicer = KatibOnly()
    servicer.room = 1
    async with foreign_server(servicer) as address:
        done = await asyncio.to_thread(tunery, "bench", "report", "--address", address, "--duration", 0.05)
    assert done.returncode == 1
    assert "UNKNOWN: Too many connections" in done.stdout
    assert servicer.points == {}


async def test_a_read_that_returns_the_wrong_points_is_not_measured():
    class Forgetful(KatibOnly):
        async def GetObservationLog(self, request, context):
            return api_pb2.GetObservationLogReply()

    async with foreign_server(Forgetful()) as address:
        with pytest.raises(PermanentError, match="was given 100 points, but returned 0"):
            await measure(address, Read(), BRIEF)


async def test_an_address_where_nothing_listens_is_named():
    address = f"127.0.0.1:{free_port()}"
    with pytest.raises(TemporaryError, match=f"the service at {address} .*refused"):
        await measure(address, Report(), BRIEF)


async def test_a_bad_database_url_is_explained_without_its_password():
    with pytest.raises(InvalidInput, match="must begin with") as caught:
        await measure_each([Report()], BRIEF, db="oracle://me:s3cret@127.0.0.1/x")
    assert "s3cret" not in str(caught.value)


async def test_bad_input_names_its_option():
    sizes = {"points": 0, "rows": 0, "trials": -1, "algorithm": "random", "experiments": 1, "reads": 0}
    for name, message in [
        ("report", "--points"),
        ("suggest", "--trials"),
        ("curves", "--points"),
        ("searches", "--trials"),
        ("write", "choose from empty"),
    ]:
        with pytest.raises(InvalidInput, match=message):
            named(name, **sizes)
    with pytest.raises(InvalidInput, match="leave out --db or --address"):
        await measure_each([Empty()], BRIEF, addresses=["127.0.0.1:1"], db="sqlite:///x")
    with pytest.raises(InvalidInput, match="is given twice"):
        await measure_each([Empty()], BRIEF, addresses=["127.0.0.1:1"] * 2)
    with pytest.raises(InvalidInput, match="--replicas: needs --address"):
        await measure_each([Empty()], BRIEF, replicas=True)


async def test_a_module_in_the_current_folder_does_not_break_a_private_service(tmp_path, monkeypatch):
    (tmp_path / "random.py").write_text("raise SystemExit('this is the wrong module')")
    monkeypatch.chdir(tmp_path)
    [result] = await measure_each([Report()], BRIEF)
    assert result.calls > 0
