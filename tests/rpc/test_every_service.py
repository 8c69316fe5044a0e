"""The real `serve` commands get all that the base server offers."""

import json
import socket

import pytest

from tests.rpc.grpcurl import grpcurl
from tests.rpc.processes import scrape
from tests.support.certificates import Authority
from tests.support.processes import serving, tunery
from tests.support.waiting import wait_until


@pytest.mark.parametrize(
    ("command", "service", "method"),
    [
        ("suggestion", "api.v1.beta1.Suggestion", "ValidateAlgorithmSettings"),
        ("early-stopping", "api.v1.beta1.EarlyStopping", "ValidateEarlyStoppingSettings"),
        ("db-manager", "api.v1.beta1.DBManager", "GetObservationLog"),
    ],
)
def test_it_is_secured_and_monitored_through_the_environment(tmp_path, monkeypatch, command, service, method):
    ca = Authority(tmp_path)
    identity, client = ca.server(), ca.client()
    settings = {
        "TUNERY_HOME": str(tmp_path),
        "TUNERY_SERVER_TLS_CERT": str(identity.certificate),
        "TUNERY_SERVER_TLS_KEY": str(identity.key),
        "TUNERY_SERVER_TLS_CLIENT_CA": str(ca.certificate),
        "TUNERY_SERVER_TOKEN": "t0ken",
        "TUNERY_SERVER_METRICS_LISTEN": "127.0.0.1:0",
    }
    monkeypatch.setenv("TUNERY_CLIENT_TOKEN", "t0ken")
    tls = ("-cacert", ca.certificate, "-cert", client.certificate, "-key", client.key)
    token = ("-expand-headers", "-H", "authorization: Bearer ${TUNERY_CLIENT_TOKEN}")
    log = tmp_path / "log"
    with log.open("w") as file, serving(command, env=settings, stderr=file) as server:
        call = (server.address, f"{service}/{method}")
        assert "needs a bearer token" in grpcurl(*tls, *call).stderr
        assert "Code: InvalidArgument" in grpcurl(*tls, *token, *call).stderr
        (start,) = [each for each in map(json.loads, log.read_text().splitlines()) if "tls" in each]
        assert start["tls"] == "mutual"
        labels = {"service": service, "method": method, "code": "INVALID_ARGUMENT"}
        counted = ("tunery_rpc_calls_total", labels, 1)
        wait_until(lambda: counted in [each[:3] for each in scrape(start["metrics_address"])], "the count")


def test_a_port_in_use_is_bad_input():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = tunery("serve", "suggestion", "--listen", f"127.0.0.1:{taken.getsockname()[1]}")
    assert done.returncode == 2
    assert "address already in use" in done.stderr
