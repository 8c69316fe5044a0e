"""What the API server sees of each kind of user, and the ways to reach it."""

import shutil
import socket

import pytest
import yaml
from aiohttp import test_utils

from tests.support.api_servers import encoded, proxy_to, serving
from tests.support.certificates import Authority
from tunery import in_cluster
from tunery.backends.kubernetes.api.auth import login
from tunery.backends.kubernetes.api.auth.kubeconfig import load_context
from tunery.backends.kubernetes.api.auth.proxy import proxy_from_environment
from tunery.backends.kubernetes.api.http import Api, connect
from tunery.errors import InvalidInput, TemporaryError, TuneryError

TOKEN = {"token": "mine"}
ME = {"authorization": "Bearer mine"}


@pytest.mark.parametrize(
    ("user", "authorization"),
    [
        ({"username": "ann", "password": "p:w"}, "Basic YW5uOnA6dw=="),
        ({"token": "stated", "tokenFile": "token"}, "Bearer from-file"),
        (
            {
                "token": "stated",
                "auth-provider": {"name": "oidc", "config": {"idp-issuer-url": "x", "client-id": "x"}},
            },
            "Bearer stated",
        ),
    ],
)
async def test_the_ways_to_log_in_have_an_order(either, cluster, tmp_path, user, authorization):
    (tmp_path / "token").write_text("from-file")
    cluster.configure(user)
    assert await either() == {"authorization": authorization}


async def test_certificates_may_be_in_the_kubeconfig(either, cluster):
    ann = cluster.authority.client("ann")
    cluster.configure(
        {"client-certificate-data": encoded(ann.certificate), "client-key-data": encoded(ann.key)},
        certificate_authority=None,
        certificate_authority_data=encoded(cluster.authority.certificate),
    )
    assert await either() == {"certificate": "ann"}


async def test_impersonation_is_sent(either, cluster):
    extra = {"example.org/scopes %": ["read", "write"]}
    cluster.configure(TOKEN | {"as": "bob", "as-uid": "7", "as-groups": ["a", "b"], "as-user-extra": extra})
    assert await either() == ME | {
        "impersonate-user": ["bob"],
        "impersonate-uid": ["7"],
        "impersonate-group": ["a", "b"],
        "impersonate-extra-example.org%2fscopes%20%25": ["read", "write"],
    }


async def test_a_viewer_gets_nothing_of_our_identity_even_after_a_401(cluster):
    ann = cluster.authority.client("ann")
    cluster.configure(
        TOKEN | {"as": "bob", "client-certificate": str(ann.certificate), "client-key": str(ann.key)}
    )
    async with connect() as own:
        assert (await own.request("GET", "/who"))["certificate"] == "ann"
        viewer = Api(own.session, own.credentials.with_token("theirs"))
        assert await viewer.request("GET", "/who") == {"authorization": "Bearer theirs"}
        cluster.rejected.add("Bearer theirs")
        with pytest.raises(TemporaryError, match="rejects our credentials"):
            await viewer.request("GET", "/who")


async def test_a_server_of_another_authority_is_refused_unless_verification_is_off(either, cluster, tmp_path):
    for authority in (None, str(Authority(tmp_path, "other").certificate)):
        cluster.configure(TOKEN, certificate_authority=authority)
        with pytest.raises(TuneryError):
            await either()
    assert cluster.calls == []
    cluster.configure(TOKEN, certificate_authority=None, insecure_skip_tls_verify=True)
    assert await either() == ME


async def test_the_certificate_is_checked_against_tls_server_name(either, cluster):
    async with serving(cluster.answer, cluster.authority, "api.invalid") as url:
        cluster.configure(TOKEN, server=url)
        with pytest.raises(TuneryError):
            await either()
        cluster.configure(TOKEN, server=url, tls_server_name="api.invalid")
        assert await either() == ME


async def test_what_kubectl_refuses_or_withholds_but_is_unambiguous_is_accepted(tunery, cluster):
    cluster.configure(TOKEN, certificate_authority="gone", insecure_skip_tls_verify=True)
    assert await tunery() == ME
    async with test_utils.RawTestServer(cluster.answer) as plain:
        cluster.configure(TOKEN, server=f"http://127.0.0.1:{plain.port}/prefix/")
        assert await tunery() == ME
    assert cluster.calls[-1].path == "/prefix/who"


async def test_an_authority_without_key_identifiers_is_trusted(either, cluster, tmp_path):
    old = Authority(tmp_path, "old", key_identifiers=False)
    async with serving(cluster.answer, old) as url:
        cluster.configure(TOKEN, server=url, certificate_authority=str(old.certificate))
        assert await either() == ME


@pytest.mark.parametrize("source", ["proxy-url", "HTTPS_PROXY"])
async def test_a_proxy_is_used_and_netrc_is_not(either, cluster, tmp_path, monkeypatch, source):
    (tmp_path / "netrc").write_text("default login someone password else\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    async with (
        serving(cluster.answer, cluster.authority, "api.invalid") as url,
        proxy_to(url) as (proxy, asked),
    ):
        if source == "HTTPS_PROXY":
            monkeypatch.setenv(source, proxy.removeprefix("http://"))
        cluster.configure(TOKEN, server="https://api.invalid", proxy_url=proxy * (source == "proxy-url"))
        assert await either() == ME
    assert asked == ["api.invalid:443"]


@pytest.mark.parametrize(
    ("entry", "authorization"),
    [
        ({"server": "http://api.invalid"}, ""),
        ({"server": "http://127.0.0.1:8001", "proxy_url": "http://proxy.invalid"}, ""),
        ({"server": "http://127.0.0.1:8001"}, "Bearer mine"),
    ],
)
async def test_credentials_never_cross_a_network_in_plain_text(cluster, entry, authorization):
    cluster.configure(TOKEN, **entry)
    assert (await login.log_in(load_context(None))).authorization == authorization


async def test_loopback_is_not_proxied(either, cluster, monkeypatch):
    cluster.configure(TOKEN)
    async with proxy_to(cluster.url) as (proxy, asked):
        monkeypatch.setenv("HTTPS_PROXY", proxy)
        assert await either() == ME
    assert asked == []


@pytest.mark.parametrize(
    ("host", "no_proxy", "is_proxied"),
    [
        ("api.invalid", "other.invalid, 192.0.2.0/24", True),
        ("api.invalid", "other.invalid, .invalid", False),
        ("api.invalid", "api.invalid:443", False),
        ("api.invalid", "*", False),
        ("192.0.2.7:6443", "other.invalid, 192.0.2.0/24", False),
        ("192.0.2.7:6443", "198.51.100.0/24", True),
        ("[2001:db8::1]", "2001:db8::/32", False),
    ],
)
def test_no_proxy_takes_names_ports_and_ranges(monkeypatch, host, no_proxy, is_proxied):
    monkeypatch.setenv("HTTPS_PROXY", "http://proxy.invalid")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert bool(proxy_from_environment(f"https://{host}")) == is_proxied


async def test_after_a_401_the_same_context_is_read_again(cluster, tmp_path):
    cluster.configure({"token": "old"})
    async with connect() as api:
        cluster.rejected.add("Bearer old")
        (tmp_path / "config").write_text(yaml.safe_dump(cluster.document(TOKEN) | {"current-context": "b"}))
        assert await api.request("GET", "/who") == ME
        cluster.rejected.add("Bearer mine")
        with pytest.raises(TemporaryError, match="rejects our credentials"):
            await api.request("GET", "/who")
    assert len(cluster.calls) == 4


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


@pytest.mark.parametrize("host", ["127.0.0.1", "::1"])
async def test_a_pod_uses_its_service_account_and_follows_the_token(cluster, tmp_path, monkeypatch, host):
    if host == "::1" and not has_ipv6():
        pytest.skip("this machine has no IPv6")
    account = tmp_path / "account"
    monkeypatch.setattr(in_cluster, "SERVICE_ACCOUNT", account)
    monkeypatch.setattr(login, "_REREAD_SECONDS", 0)
    (tmp_path / "config").write_text("kind: Config")
    async with serving(cluster.answer, cluster.authority, host, host=host) as url:
        monkeypatch.setenv("KUBERNETES_SERVICE_HOST", host)
        monkeypatch.setenv("KUBERNETES_SERVICE_PORT", url.rpartition(":")[2])
        with pytest.raises(InvalidInput, match="automountServiceAccountToken"):
            await connect().__aenter__()
        account.mkdir()
        shutil.copy(cluster.authority.certificate, account / "ca.crt")
        (account / "namespace").write_text("team\n")
        (account / "token").write_text("first")
        async with connect() as api:
            assert (api.credentials.host, api.credentials.namespace) == (url, "team")
            (account / "token").write_text("mine\n")
            assert await api.request("GET", "/who") == ME
            (account / "token").unlink()
            assert await api.request("GET", "/who") == ME
