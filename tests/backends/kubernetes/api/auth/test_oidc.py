"""`auth-provider: oidc`, with a provider that takes each refresh token once."""

import asyncio
import base64
import errno
import json
import os
import time

import pytest
import yaml
from aiohttp import web

from tests.support.api_servers import encoded, serving
from tests.support.certificates import Authority
from tests.support.waiting import eventually
from tunery.backends.kubernetes.api.auth import write_back
from tunery.backends.kubernetes.api.http import connect
from tunery.errors import TemporaryError, TuneryError


def id_token(seconds):
    claims = json.dumps({"exp": time.time() + seconds, "name": "~~~???"}).encode()
    return f"e30.{base64.urlsafe_b64encode(claims).decode().rstrip('=')}.signature"


class Provider:
    def __init__(self, authority):
        self.authority = authority
        self.url = self.token_endpoint = self.id_token = ""
        self.refresh_token = "refresh-0"
        self.refreshes = 0
        self.rotates = self.takes_basic = True
        self.may_answer = asyncio.Event()
        self.may_answer.set()

    async def answer(self, request):
        if request.path == "/.well-known/openid-configuration":
            return web.json_response({"token_endpoint": self.token_endpoint or f"{self.url}/token"})
        form = await request.post()
        if self.takes_basic:
            is_known = (
                request.headers.get("Authorization") == f"Basic {base64.b64encode(b'app:s%26t').decode()}"
            )
        else:
            is_known = (form.get("client_id"), form.get("client_secret")) == ("app", "s&t")
        if not is_known or (form["grant_type"], form["refresh_token"]) != (
            "refresh_token",
            self.refresh_token,
        ):
            return web.json_response({"error": "invalid_grant"}, status=400)
        self.refreshes += 1
        self.id_token = id_token(3600)
        reply = {"access_token": "unused", "id_token": self.id_token}
        if self.rotates:
            reply["refresh_token"] = self.refresh_token = f"refresh-{self.refreshes}"
        await self.may_answer.wait()
        return web.json_response(reply)

    def user(self, **changes):
        config = {
            "idp-issuer-url": self.url,
            "idp-certificate-authority": str(self.authority.certificate),
            "client-id": "app",
            "client-secret": "s&t",
            "id-token": id_token(-60),
            "refresh-token": "refresh-0",
        } | {name.replace("_", "-"): value for name, value in changes.items()}
        return {"auth-provider": {"name": "oidc", "config": {k: v for k, v in config.items() if v}}}

    @property
    def caller(self):
        return {"authorization": f"Bearer {self.id_token}"}


@pytest.fixture
async def provider(tmp_path):
    provider = Provider(Authority(tmp_path, "provider"))
    async with serving(provider.answer, provider.authority) as provider.url:
        yield provider


def stored(file):
    return yaml.safe_load(file.read_text())["users"][0]["user"]["auth-provider"]["config"]


async def test_a_valid_token_is_used_as_it_is(either, cluster, provider):
    token = id_token(3600)
    cluster.configure(provider.user(id_token=token))
    assert (await either(), provider.refreshes) == ({"authorization": f"Bearer {token}"}, 0)


@pytest.mark.parametrize("variant", ["file", "data", "no id-token", "no rotation", "secret in form"])
async def test_new_tokens_are_saved(either, cluster, provider, variant):
    data = encoded(provider.authority.certificate)
    changes = {
        "data": {"idp_certificate_authority": None, "idp_certificate_authority_data": data},
        "no id-token": {"id_token": None},
    }
    provider.rotates, provider.takes_basic = variant != "no rotation", variant != "secret in form"
    file = cluster.configure(provider.user(**changes.get(variant, {})))
    before = stored(file)
    assert await either() == provider.caller
    assert stored(file) == before | {"id-token": provider.id_token, "refresh-token": provider.refresh_token}


async def test_nothing_is_sent_to_a_provider_that_cannot_be_verified(either, cluster, provider):
    cluster.configure(provider.user(idp_certificate_authority=None))
    with pytest.raises(TuneryError, match=r"name its CA in idp-certificate-authority|kubectl failed"):
        await either()
    assert provider.refreshes == 0


async def test_only_the_users_file_changes_and_kubectl_stays_logged_in(
    tunery, kubectl, cluster, provider, tmp_path, monkeypatch
):
    first = tmp_path / "config"
    first.write_text(text := yaml.safe_dump(cluster.document({}) | {"users": []}))
    real, link = tmp_path / "real", tmp_path / "link"
    users = yaml.safe_dump({"users": [{"name": "me", "user": provider.user()}]})
    real.write_text(users + '- {name: "1e3", user: {token: "y"}}\n')
    real.chmod(0o640)
    link.symlink_to(real)
    monkeypatch.setenv("KUBECONFIG", f"{first}:{link}")
    files = set(tmp_path.iterdir())
    await tunery()
    assert (first.read_text(), link.is_symlink(), real.stat().st_mode & 0o777) == (text, True, 0o640)
    assert set(tmp_path.iterdir()) == files
    real.write_text(real.read_text().replace(provider.id_token, id_token(-60)))
    assert (await kubectl(), provider.refreshes) == (provider.caller, 2)


async def test_json_stays_json(tunery, cluster, provider, tmp_path):
    (tmp_path / "config").write_text(json.dumps(cluster.document(provider.user()), indent="\t"))
    await tunery()
    user = provider.user(id_token=provider.id_token, refresh_token="refresh-1")
    assert json.loads((tmp_path / "config").read_text()) == cluster.document(user)


async def test_of_a_key_that_is_repeated_the_one_that_counts_is_saved(tunery, cluster, provider):
    file = cluster.configure(provider.user())
    file.write_text(f"users: []\n{file.read_text()}")
    await tunery()
    assert stored(file)["refresh-token"] == "refresh-1"


async def test_clients_that_start_together_refresh_once(tunery, cluster, provider):
    cluster.configure(provider.user())
    callers = await asyncio.gather(*(tunery() for _ in range(3)))
    assert (callers, provider.refreshes) == ([provider.caller] * 3, 1)


async def test_a_rejected_token_is_refreshed(cluster, provider):
    cluster.configure(provider.user())
    async with connect() as api:
        cluster.rejected.add(provider.caller["authorization"])
        assert (await api.request("GET", "/who"), provider.refreshes) == (provider.caller, 2)


async def test_an_interrupted_refresh_is_saved_with_an_edit_made_meanwhile(tunery, cluster, provider):
    file = cluster.configure(provider.user())
    provider.may_answer.clear()
    call = asyncio.create_task(tunery())
    await eventually(lambda: provider.refreshes, "the refresh")
    call.cancel()
    file.write_text(file.read_text().replace("current-context: it", "current-context: other"))
    provider.may_answer.set()
    await eventually(lambda: stored(file)["refresh-token"] == "refresh-1", "the new token")
    assert "current-context: other" in file.read_text()


async def test_a_lock_that_a_crash_left_does_not_cost_the_token(tunery, cluster, provider, monkeypatch):
    monkeypatch.setattr(write_back, "_LOCK_PATIENCE_SECONDS", 0.05)
    file = cluster.configure(provider.user())
    (lock := file.with_name("config.lock")).touch()
    await tunery()
    assert (stored(file)["refresh-token"], lock.exists()) == ("refresh-1", True)


def failing(number):
    def fail(*_):
        raise OSError(number, os.strerror(number))

    return fail


async def test_a_mounted_file_is_written_in_place(tunery, cluster, provider, monkeypatch):
    monkeypatch.setattr(os, "replace", failing(errno.EBUSY))
    file = cluster.configure(provider.user(id_token="a.long.one" * 100))
    await tunery()
    assert stored(file)["id-token"] == provider.id_token


async def test_a_full_disk_leaves_the_file_whole_and_the_process_logged_in(
    tunery, cluster, provider, monkeypatch, caplog
):
    file = cluster.configure(provider.user())
    text = file.read_text()
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", failing(errno.ENOSPC))
        assert [await tunery(), await tunery(), provider.refreshes] == [provider.caller, provider.caller, 1]
    assert file.read_text() == text
    assert "cannot save the new OIDC refresh token" in caplog.text
    cluster.rejected.add(provider.caller["authorization"])
    await tunery()
    assert stored(file)["refresh-token"] == "refresh-2"


@pytest.mark.parametrize(
    ("changes", "scheme", "words"),
    [
        ({"refresh_token": None}, "https", "no refresh-token: log in again"),
        ({"refresh_token": "spent"}, "https", r"answered 400 \(invalid_grant\); log in again"),
        ({}, "http", "does not use https"),
    ],
)
async def test_a_refresh_that_fails_says_why(tunery, cluster, provider, changes, scheme, words):
    provider.token_endpoint = provider.url.replace("https", scheme)
    file = cluster.configure(provider.user(**changes))
    text = file.read_text()
    with pytest.raises(TemporaryError, match=words):
        await tunery()
    assert file.read_text() == text
