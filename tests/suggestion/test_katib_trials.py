"""SetTrialStatus, against a stand-in that serves one Trial as the Kubernetes API does."""

import json
import shutil
import ssl
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support.certificates import Authority
from tunery.errors import Conflict, InvalidInput, NotFound, Refused, TemporaryError
from tunery.rpc.address import Address
from tunery.rpc.channel import open_channel
from tunery.rpc.server import Server, ServerOptions
from tunery.suggestion.early_stopping import early_stopping_services
from tunery.suggestion.katib_trials import KatibTrials
from tunery_proto import api_pb2 as api
from tunery_proto import api_pb2_grpc

PATH = "/apis/kubeflow.org/v1beta1/namespaces/team/trials/slow"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        state = self.server
        trial = {
            "metadata": {"resourceVersion": str(state.version)},
            "status": {"conditions": state.conditions},
        }
        self.answer(200 if self.path == PATH else 404, trial)
        if state.rival_writes:
            state.conditions.append(state.rival_writes.pop())
            state.version += 1

    def do_PATCH(self):
        patch = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if (self.path, self.headers["Content-Type"]) != (f"{PATH}/status", "application/merge-patch+json"):
            self.answer(400)
        elif patch["metadata"]["resourceVersion"] != str(self.server.version):
            self.answer(409)
        else:
            self.server.conditions = patch["status"]["conditions"]
            self.answer(200)

    def answer(self, status, body=None):
        self.send_response(status if self.headers["Authorization"] == "Bearer allowed" else 403)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


def condition(kind):
    return {"type": kind, "status": "True"}


@pytest.fixture
def cluster(tmp_path):
    # As on older clusters, whose CAs Python 3.13 refuses by default.
    authority = Authority(tmp_path / "authority", key_identifiers=False)
    shutil.copy(authority.certificate, tmp_path / "ca.crt")
    (tmp_path / "token").write_text("allowed\n")
    (tmp_path / "namespace").write_text("team")
    identity, context = authority.server(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(identity.certificate, identity.key)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.conditions, server.version, server.rival_writes = [condition("Running")], 1, []
        server.trials = KatibTrials(Address(*server.server_address), tmp_path)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def kinds(cluster):
    return [each["type"] for each in cluster.conditions if each["status"] == "True"]


async def test_the_call_appends_early_stopped_once(cluster):
    services = early_stopping_services(cluster.trials)
    async with Server(services, ServerOptions()) as server, open_channel(str(server.address)) as channel:
        for _ in range(2):
            await api_pb2_grpc.EarlyStoppingStub(channel).SetTrialStatus(
                api.SetTrialStatusRequest(trial_name="slow")
            )
    assert kinds(cluster) == ["Running", "EarlyStopped"]


def test_a_condition_that_is_added_meanwhile_is_kept(cluster):
    cluster.rival_writes = [condition("Rival")]
    cluster.trials.mark_stopped_early("slow")
    assert kinds(cluster) == ["Running", "Rival", "EarlyStopped"]


def test_a_trial_that_has_ended_is_left_as_it_is(cluster):
    cluster.rival_writes = [condition("Succeeded")]
    cluster.trials.mark_stopped_early("slow")
    assert kinds(cluster) == ["Running", "Succeeded"]


@pytest.mark.parametrize("host", ["192.0.2.1", "2001:db8::1"])
def test_the_api_servers_address_comes_from_the_environment(monkeypatch, host):
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", host)
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", "443")
    assert KatibTrials.from_environment().api_server == Address(host, 443)


def test_each_failure_says_what_is_wrong(cluster, tmp_path):
    with pytest.raises(InvalidInput, match="trial_name"):
        cluster.trials.mark_stopped_early("../slow")
    with pytest.raises(NotFound, match="there is no Trial team/other"):
        cluster.trials.mark_stopped_early("other")
    cluster.rival_writes = [condition("Rival")] * 5
    with pytest.raises(Conflict, match="keeps changing"):
        cluster.trials.mark_stopped_early("slow")
    (tmp_path / "token").write_text("another account")
    with pytest.raises(Refused, match="patch trials/status"):
        cluster.trials.mark_stopped_early("slow")
    shutil.copy(Authority(tmp_path, "other").certificate, tmp_path / "ca.crt")
    with pytest.raises(TemporaryError, match="certificate verify failed"):
        cluster.trials.mark_stopped_early("slow")
