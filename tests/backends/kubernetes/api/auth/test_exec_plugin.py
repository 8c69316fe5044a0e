"""Credential plugins, which are shell scripts here."""

import asyncio
import json
import os
import pty

import pytest

from tests.support.api_servers import encoded
from tests.support.waiting import eventually
from tunery.backends.kubernetes.api.http import connect
from tunery.errors import InvalidInput, TemporaryError, TuneryError

V1 = "client.authentication.k8s.io/v1"
PAST, FUTURE = "2001-01-01T00:00:00Z", "2999-01-01T00:00:00Z"


def printing(**status):
    """`$run` is the number of the plugin's run."""
    return f"cat <<END\n{json.dumps({'apiVersion': V1, 'kind': 'ExecCredential', 'status': status})}\nEND"


@pytest.fixture
def plugin(tmp_path):
    def user(script, **fields):
        file = tmp_path / "plugin"
        file.write_text(f"#!/bin/sh\ncd {tmp_path}\necho >>runs\nrun=$(grep -c '' runs)\n{script}\n")
        file.chmod(0o700)
        return {"exec": {"apiVersion": V1, "command": "./plugin", "interactiveMode": "IfAvailable", **fields}}

    return user


async def test_a_plugin_gets_its_arguments_its_variables_and_the_cluster(either, cluster, plugin, tmp_path):
    user = plugin(
        f'printf %s "$KUBERNETES_EXEC_INFO" >info\n{printing(token="$1-$PROFILE")}',
        args=["a b"],
        env=[{"name": "PROFILE", "value": "work"}],
        provideClusterInfo=True,
        interactiveMode="Never",
    )
    extensions = [{"name": "client.authentication.k8s.io/exec", "extension": {"audience": 7}}]
    cluster.configure(user, tls_server_name="localhost", extensions=extensions)
    assert await either() == {"authorization": "Bearer a b-work"}
    assert json.loads((tmp_path / "info").read_text()) == {
        "kind": "ExecCredential",
        "apiVersion": V1,
        "spec": {
            "interactive": False,
            "cluster": {
                "server": cluster.url,
                "tls-server-name": "localhost",
                "certificate-authority-data": encoded(cluster.authority.certificate),
                "config": {"audience": 7},
            },
        },
    }


async def test_a_prompt_is_seen_while_the_plugin_waits(either, cluster, plugin, tmp_path, capfd):
    wait = "echo Enter the code ABCD >&2\nuntil [ -e entered ]; do sleep 0.02; done"
    cluster.configure(plugin(f"{wait}\n{printing(token='mine')}"))
    call = asyncio.create_task(either())
    try:
        await eventually(lambda: call.done() or "ABCD" in capfd.readouterr().err, "the prompt")
    finally:
        (tmp_path / "entered").touch()
    assert await call == {"authorization": "Bearer mine"}


@pytest.fixture
def _terminal():
    """Makes standard input a terminal, at which a line has been typed."""
    keyboard, terminal = pty.openpty()
    former = os.dup(0)
    os.dup2(terminal, 0)
    os.write(keyboard, b"typed\n")
    yield
    os.dup2(former, 0)
    for descriptor in (keyboard, terminal, former):
        os.close(descriptor)


@pytest.mark.usefixtures("_terminal")
@pytest.mark.parametrize(("mode", "heard"), [("Never", ""), ("IfAvailable", "typed"), ("Always", "typed")])
async def test_interactive_mode_decides_who_gets_the_terminal(either, cluster, plugin, tmp_path, mode, heard):
    script = f'printf %s "$KUBERNETES_EXEC_INFO" >info\nread line\n{printing(token="<$line>")}'
    cluster.configure(plugin(script, interactiveMode=mode))
    assert await either() == {"authorization": f"Bearer <{heard}>"}
    assert json.loads((tmp_path / "info").read_text())["spec"] == {"interactive": bool(heard)}


async def test_a_plugin_that_needs_a_terminal_is_not_run_without_one(either, cluster, plugin, tmp_path):
    if os.isatty(0):
        pytest.skip("standard input is a terminal")
    cluster.configure(plugin(printing(token="mine"), interactiveMode="Always"))
    with pytest.raises(TuneryError):
        await either()
    assert not (tmp_path / "runs").exists()


def key_pair(cluster, name):
    identity = cluster.authority.client(name)
    return {
        "clientCertificateData": identity.certificate.read_text(),
        "clientKeyData": identity.key.read_text(),
    }


async def test_a_plugin_may_give_a_certificate_and_a_token(either, cluster, plugin):
    cluster.configure(plugin(printing(token="mine", **key_pair(cluster, "ann"))))
    assert await either() == {"authorization": "Bearer mine", "certificate": "ann"}


async def test_a_stated_token_or_certificate_comes_before_a_plugin(either, cluster, plugin, tmp_path):
    ann = cluster.authority.client("ann")
    for stated in ({"token": "a"}, {"client-certificate": str(ann.certificate), "client-key": str(ann.key)}):
        cluster.configure(plugin(printing(token="mine")) | stated)
        assert len(await either()) == 1
    assert not (tmp_path / "runs").exists()


async def test_an_expired_certificate_is_replaced_on_a_new_connection(cluster, plugin):
    cluster.configure(plugin(printing(**key_pair(cluster, "ann"), expirationTimestamp=PAST)))
    async with connect() as api:
        assert await api.request("GET", "/who") == {"certificate": "ann"}
        plugin(printing(**key_pair(cluster, "bob")))
        assert await api.request("GET", "/who") == {"certificate": "bob"}


@pytest.mark.parametrize("expiry", [None, FUTURE])
async def test_a_token_is_kept_until_a_401_and_then_renewed_once_for_all_calls(cluster, plugin, expiry):
    cluster.configure(plugin(printing(token="$run", expirationTimestamp=expiry)))
    async with connect() as api:
        for token in ("Bearer 1", "Bearer 2"):
            callers = await asyncio.gather(*(api.request("GET", "/who") for _ in range(4)))
            assert callers == [{"authorization": token}] * 4
            cluster.rejected.add(token)


@pytest.mark.parametrize(
    ("script", "fields", "error", "words"),
    [
        ("exit 3", {}, TemporaryError, "plugin failed with exit code 3"),
        ("echo hush", {}, TemporaryError, "did not print an ExecCredential: Invalid JSON"),
        (printing(), {}, TemporaryError, "status: needs a token or a client certificate"),
        (printing(clientKeyData="hush"), {}, TemporaryError, "needs both clientCertificateData and"),
        (
            printing(token="hush", expirationTimestamp="soon"),
            {},
            TemporaryError,
            "status.expirationTimestamp",
        ),
        (printing(token="hush"), {"apiVersion": f"{V1}beta1"}, InvalidInput, "v1beta1: update one of them"),
        ("", {"command": "./gone", "installHint": "Get it"}, InvalidInput, "gone: No such file.*Get it"),
    ],
    ids=["exit", "json", "empty", "key-only", "expiry", "version", "missing"],
)
async def test_a_failure_is_named_and_no_call_is_made(tunery, cluster, plugin, script, fields, error, words):
    cluster.configure(plugin(script, **fields))
    with pytest.raises(error, match=words) as raised:
        await tunery()
    assert ("hush" in str(raised.value), cluster.calls) == (False, [])


@pytest.mark.parametrize(("expiry", "token"), [(FUTURE, "cached"), (PAST, "a b")])
async def test_gclouds_old_provider_runs_its_command_when_the_token_has_expired(
    tunery, cluster, plugin, tmp_path, expiry, token
):
    plugin(f"cat <<END\n{json.dumps({'credential': {'access_token': '$2', 'token_expiry': FUTURE}})}\nEND")
    command = {"cmd-path": str(tmp_path / "plugin"), "cmd-args": "config 'a b'"}
    config = {"access-token": "cached", "expiry": expiry, **command}
    cluster.configure({"auth-provider": {"name": "gcp", "config": config}})
    assert await tunery() == {"authorization": f"Bearer {token}"}
