import json
import subprocess

import grpc
import pytest
from grpc_health.v1 import health_pb2

from tests.rpc.grpcurl import grpcurl
from tests.rpc.processes import COMMAND, ask, health, scripted
from tests.rpc.scripted_service import SERVICES
from tests.support.outside import ROOT
from tests.support.waiting import eventually
from tunery import errors
from tunery.rpc.channel import open_channel
from tunery.rpc.server import Server, ServerOptions
from tunery.rpc.status import InvalidRequest, calling
from tunery.timestamps import parse_time
from tunery_proto import observations_pb2, observations_pb2_grpc

MIB = 1024 * 1024
GET = "/api.v1.beta1.DBManager/GetObservationLog"
READY_NAMES = ["api.v1.beta1.DBManager", "tunery.v1.Observations", "manager.v1beta1.Suggestion"]


@pytest.fixture(scope="module")
def server():
    with scripted("--log-level", "debug") as running:
        yield running


async def failure(call):
    with pytest.raises(grpc.RpcError) as caught:
        await call
    return caught.value.code().name, caught.value.details()


@pytest.mark.parametrize("name", ["", *READY_NAMES])
async def test_health_answers_under_every_name_that_probes_use(server, name):
    assert await health(server.address, name) == "SERVING"


async def test_health_knows_no_other_name(server):
    assert (await failure(health(server.address, "other")))[0] == "NOT_FOUND"


@pytest.mark.skipif(not hasattr(health_pb2, "HealthListRequest"), reason="this gRPC has no Health/List")
def test_health_lists_its_names(server):
    listed = json.loads(grpcurl("-plaintext", server.address, "grpc.health.v1.Health/List").stdout)
    assert listed["statuses"] == {name: {"status": "SERVING"} for name in ["", *READY_NAMES]}


async def test_a_server_that_is_not_ready_still_lives():
    async with Server(SERVICES, ServerOptions(), ready=False) as server:
        address = str(server.address)
        assert await health(address) == "SERVING"
        assert {await health(address, name) for name in READY_NAMES} == {"NOT_SERVING"}
        await server.set_ready(True)
        assert {await health(address, name) for name in READY_NAMES} == {"SERVING"}


def test_grpcurl_lists_describes_and_calls_with_no_proto_file(server):
    assert grpcurl("-plaintext", server.address, "list").stdout.split() == [
        "api.v1.beta1.DBManager",
        "grpc.health.v1.Health",
        "grpc.reflection.v1alpha.ServerReflection",
        "tunery.v1.Observations",
    ]
    described = grpcurl("-plaintext", server.address, "describe")
    assert described.returncode == 0, described.stderr
    assert "rpc ReadPoints ( .tunery.v1.ReadPointsRequest )" in described.stdout
    called = grpcurl("-plaintext", "-d", '{"metric_name": "hi"}', server.address, GET[1:])
    assert json.loads(called.stdout) == {"observation_log": {"metric_logs": [{"metric": {"value": "hi"}}]}}


async def test_a_message_of_just_under_64_mib_goes_both_ways(server):
    assert len(await ask(server.address, argument="x" * (64 * MIB - 100))) == 64 * MIB - 100


async def test_the_server_refuses_a_message_over_64_mib(server):
    async with grpc.aio.insecure_channel(server.address) as unlimited:
        code, details = await failure(unlimited.unary_unary(GET)(bytes(64 * MIB + 1)))
    assert code == "RESOURCE_EXHAUSTED"
    assert str(64 * MIB) in details


@pytest.mark.parametrize(
    ("raised", "code", "received"),
    [
        ("InvalidInput", "INVALID_ARGUMENT", InvalidRequest),
        ("NotFound", "NOT_FOUND", errors.NotFound),
        ("Refused", "FAILED_PRECONDITION", errors.Refused),
        ("PermanentError", "FAILED_PRECONDITION", errors.Refused),
        ("Unsupported", "UNIMPLEMENTED", errors.Unsupported),
        ("Overloaded", "RESOURCE_EXHAUSTED", errors.Overloaded),
        ("Conflict", "ABORTED", errors.Conflict),
        ("TemporaryError", "UNAVAILABLE", errors.TemporaryError),
    ],
)
async def test_an_error_crosses_the_wire_as_its_status(server, raised, code, received):
    assert await failure(ask(server.address, raised, "né 100%")) == (code, "né 100%")
    with pytest.raises(received, match="né 100%") as caught, calling("the peer"):
        await ask(server.address, raised, "né 100%")
    assert type(caught.value) is received


async def test_a_servicers_own_abort_is_passed_on(server):
    assert await failure(ask(server.address, "abort", "OUT_OF_RANGE")) == ("OUT_OF_RANGE", "on request")


async def test_a_long_error_is_cut_and_keeps_its_code(server):
    code, details = await failure(ask(server.address, "InvalidInput", "€" * 50_000))
    assert code == "INVALID_ARGUMENT"
    assert details == "€" * 800 + " ..."


async def test_a_bug_is_logged_in_full_but_told_only_by_type(server):
    assert await failure(ask(server.address, "crash", "private")) == (
        "INTERNAL",
        "internal error (KeyError); see the server's log",
    )
    (entry,) = server.logged("call failed", code="INTERNAL")
    assert entry["level"] == "error"
    assert "KeyError: 'private'" in entry["exception"]


async def test_bytes_that_are_no_request_are_invalid(server):
    async with open_channel(server.address) as channel:
        code, details = await failure(channel.unary_unary(GET)(b"\xff\xff\xff"))
    assert code == "INVALID_ARGUMENT"
    assert GET in details


async def test_an_unknown_method_is_named(server):
    async with open_channel(server.address) as channel:
        answer = await failure(channel.unary_unary("/api.v1.beta1.Suggestion/GetSuggestions")(b""))
    assert answer == ("UNIMPLEMENTED", "this server does not offer /api.v1.beta1.Suggestion/GetSuggestions")


async def test_an_error_in_a_stream_follows_its_pages(server):
    async with open_channel(server.address) as channel:
        request = observations_pb2.ReadPointsRequest(trial_name="Refused", limit=2)
        pages = observations_pb2_grpc.ObservationsStub(channel).ReadPoints(request)
        assert (await pages.read()).points
        assert (await pages.read()).points
        assert await failure(pages.read()) == ("FAILED_PRECONDITION", "after the pages")


async def test_a_stream_is_closed_when_its_reader_leaves(server):
    before = len(server.logged("stream closed"))
    async with open_channel(server.address) as channel:
        request = observations_pb2.ReadPointsRequest(limit=10**12)
        await observations_pb2_grpc.ObservationsStub(channel).ReadPoints(request).read()
    await eventually(lambda: len(server.logged("stream closed")) > before, "the servicer's clean-up")
    assert not server.logged("call failed", method="/tunery.v1.Observations/ReadPoints", level="error")


async def test_logs_are_json_lines_with_fields(server):
    (start,) = server.logged("listening")
    assert start.items() >= {"level": "info", "address": server.address, "tls": "off", "token": "off"}.items()
    assert parse_time(start["time"])
    await ask(server.address)
    calls = await eventually(lambda: server.logged("call", method=GET, code="OK"), "the call's entry")
    assert calls[0]["seconds"] >= 0


async def test_prometheus_is_not_loaded_unless_asked_for(server):
    assert "prometheus_client" not in (await ask(server.address, "modules")).split()


def test_a_second_server_on_the_port_says_that_it_is_in_use(server):
    done = subprocess.run([*COMMAND, "--listen", server.address], capture_output=True, text=True, cwd=ROOT)
    assert done.returncode != 0
    assert done.stderr == (
        f"error: cannot listen on {server.address}: address already in use; choose another --listen address\n"
    )


@pytest.mark.parametrize("field", ["listen", "metrics_listen", "health_listen"])
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
async def test_a_port_in_use_names_its_option(server, field, host):
    options = ServerOptions(**{field: server.address.replace("127.0.0.1", host)})
    with pytest.raises(errors.InvalidInput, match=f"in use; choose another --{field.replace('_', '-')} "):
        async with Server(SERVICES, options):
            pass
