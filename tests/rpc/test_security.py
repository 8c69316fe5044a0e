import json
from dataclasses import replace

import grpc
import pytest
from packaging.version import Version

from tests.rpc.grpcurl import grpcurl
from tests.rpc.processes import ask, health, scripted
from tests.rpc.scripted_service import SERVICES
from tests.support.certificates import Authority
from tunery.errors import TemporaryError, Unsupported
from tunery.rpc.channel import open_channel
from tunery.rpc.credentials import PLAIN, Credentials
from tunery.rpc.environment import without_client_credentials, without_server_settings
from tunery.rpc.server import Server, ServerOptions
from tunery.rpc.status import calling
from tunery.rpc.tls import ServerTls
from tunery_proto import observations_pb2, observations_pb2_grpc

TOKEN = "0pen-sesame"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("secrets")


@pytest.fixture(scope="module")
def ca(folder):
    return Authority(folder)


@pytest.fixture(scope="module")
def stranger(folder):
    return Authority(folder, "stranger")


@pytest.fixture(scope="module")
def client(ca):
    return ca.client()


@pytest.fixture(scope="module")
def good(ca, client):
    return Credentials(
        ca.certificate.read_bytes(), client.key.read_bytes(), client.certificate.read_bytes(), TOKEN
    )


@pytest.fixture(scope="module")
def secured(folder, ca):
    identity = ca.server()
    (folder / "token").write_text(f"{TOKEN}\n")
    with scripted(
        *("--tls-cert", identity.certificate, "--tls-key", identity.key, "--tls-client-ca", ca.certificate),
        *("--token-file", folder / "token", "--health-listen", ":0", "--log-level", "debug"),
    ) as running:
        yield running


def tls_server(identity):
    return Server(SERVICES, ServerOptions(tls=ServerTls(identity.certificate, identity.key)))


async def refusal(address, credentials):
    with pytest.raises(TemporaryError) as caught, calling("the service"):
        await ask(str(address), credentials=credentials)
    return str(caught.value)


async def test_a_caller_needs_nothing_but_the_client_variables(secured, folder, ca, client, monkeypatch):
    monkeypatch.setenv("TUNERY_CLIENT_TLS_CA", str(ca.certificate))
    monkeypatch.setenv("TUNERY_CLIENT_TLS_CERT", str(client.certificate))
    monkeypatch.setenv("TUNERY_CLIENT_TLS_KEY", str(client.key))
    monkeypatch.setenv("TUNERY_CLIENT_TOKEN_FILE", str(folder / "token"))
    assert await ask(secured.address, credentials=None) == "hello"
    async with open_channel(secured.address) as channel:
        pages = observations_pb2_grpc.ObservationsStub(channel).ReadPoints(
            observations_pb2.ReadPointsRequest(limit=3)
        )
        assert len([page async for page in pages]) == 3


@pytest.mark.parametrize(
    ("token", "cause"),
    [
        (None, "this service needs a bearer token"),
        ("guess", "the bearer token is wrong"),
        (TOKEN[:-1], "the bearer token is wrong"),
        (TOKEN + "x", "the bearer token is wrong"),
    ],
)
async def test_a_call_without_the_token_never_reaches_the_servicer(secured, good, token, cause):
    before = len(secured.logged("began"))
    assert await refusal(secured.address, replace(good, token=token)) == (
        f"the service refused the call: {cause}; "
        "set TUNERY_CLIENT_TOKEN_FILE or TUNERY_CLIENT_TOKEN to its token"
    )
    assert len(secured.logged("began")) == before


async def test_a_stream_needs_the_token_too(secured, good):
    async with open_channel(secured.address, replace(good, token=None)) as channel:
        pages = observations_pb2_grpc.ObservationsStub(channel).ReadPoints(
            observations_pb2.ReadPointsRequest(limit=1)
        )
        with pytest.raises(TemporaryError, match="needs a bearer token"), calling("the service"):
            await pages.read()


async def test_no_token_reaches_a_log_or_a_repr(secured, good):
    await ask(secured.address, credentials=good)
    await refusal(secured.address, replace(good, token="mistyped"))
    assert secured.logged("listening", tls="mutual", token="required")
    assert secured.logged("call failed", code="UNAUTHENTICATED")
    seen = secured.log_file.read_text() + repr(good) + repr(ServerOptions(token=TOKEN))
    assert not [secret for secret in (TOKEN, "mistyped", "PRIVATE KEY") if secret in seen]


async def test_health_needs_no_token(secured, good):
    assert await health(secured.address, credentials=replace(good, token=None)) == "SERVING"


async def test_the_health_port_answers_probes_in_plain_text_and_nothing_else(secured):
    address = secured.logged("listening")[0]["health_address"]
    assert await health(address, "api.v1.beta1.DBManager") == "SERVING"
    with pytest.raises(Unsupported), calling("the service"):
        await ask(address)


def test_grpcurl_needs_the_token_even_for_reflection(secured, ca, client):
    tls = ("-cacert", ca.certificate, "-cert", client.certificate, "-key", client.key)
    assert "needs a bearer token" in grpcurl(*tls, secured.address, "list").stderr
    method = "api.v1.beta1.DBManager/GetObservationLog"
    done = grpcurl(*tls, "-H", f"authorization: Bearer {TOKEN}", secured.address, method)
    assert "observation_log" in json.loads(done.stdout)


async def test_mutual_tls_refuses_all_but_its_own_authoritys_clients(secured, good, ca, stranger):
    refused = [Credentials(token=TOKEN), replace(good, key=None, certificate=None)]
    for identity in (stranger.client(), ca.client("expired", days=-1)):
        refused.append(
            replace(good, key=identity.key.read_bytes(), certificate=identity.certificate.read_bytes())
        )
    for credentials in refused:
        assert "for mutual TLS set TUNERY_CLIENT_TLS_CERT" in await refusal(secured.address, credentials)


async def test_a_client_says_what_is_wrong_with_a_servers_certificate(ca, stranger):
    trusting = Credentials(ca.certificate.read_bytes())
    grpc_reports_expiry = Version(grpc.__version__) >= Version("1.70")
    for identity, words in [
        (stranger.server(), "not trusted; put its authority in TUNERY_CLIENT_TLS_CA"),
        (ca.server("elsewhere.example", name="elsewhere"), "for another host"),
        (ca.server(name="old", days=-1), "has expired" if grpc_reports_expiry else "has a certificate"),
    ]:
        async with tls_server(identity) as server:
            assert words in await refusal(server.address, trusting)
    async with Server(SERVICES, ServerOptions()) as server:
        assert "does not speak TLS" in await refusal(server.address, trusting)


async def test_renewed_files_are_served_without_a_restart_and_broken_ones_are_not(ca, stranger):
    identity = ca.server(name="renewed")
    old, new = (Credentials(each.certificate.read_bytes()) for each in (ca, stranger))
    async with tls_server(identity) as server:
        address = str(server.address)
        assert await ask(address, credentials=old) == "hello"
        renewal = stranger.server(name="renewed")
        renewal.certificate.replace(identity.certificate)
        assert await ask(address, credentials=old) == "hello", "the key does not match yet"
        renewal.key.replace(identity.key)
        assert await ask(address, credentials=new) == "hello"
        identity.key.unlink()
        assert await ask(address, credentials=new) == "hello"


async def test_a_token_from_the_environment_works_without_tls():
    with scripted(TUNERY_SERVER_TOKEN=TOKEN) as server:
        assert await ask(server.address, credentials=Credentials(token=TOKEN)) == "hello"
        assert "needs a bearer token" in await refusal(server.address, PLAIN)


async def test_plain_credentials_ignore_the_environment(monkeypatch):
    monkeypatch.setenv("TUNERY_CLIENT_TLS_CA", "/no/such/file")
    async with Server(SERVICES, ServerOptions()) as server:
        assert await ask(str(server.address), credentials=PLAIN) == "hello"


def test_a_childs_environment_loses_only_what_was_asked():
    rest = {"PATH": "/bin", "TUNERY_LOG_LEVEL": "debug"}
    server = {"TUNERY_SERVER_TOKEN": "a", "TUNERY_SERVER_METRICS_LISTEN": ":1"}
    client = {"TUNERY_CLIENT_TOKEN": "b", "TUNERY_CLIENT_TLS_CA": "c"}
    assert without_server_settings(rest | server | client) == rest | client
    assert without_client_credentials(rest | server | client) == rest | server
