"""What the environment adds to a kubeconfig."""

import json
import os

import pytest
from aiohttp import test_utils, web

from tests.support.processes import free_port
from tunery.backends.kubernetes.api.http import connect


@pytest.mark.parametrize("proxied", [True, False])
async def test_a_proxy_is_used_unless_no_proxy_names_the_server_and_netrc_never(
    tmp_path, monkeypatch, proxied
):
    async def answer(request):
        return web.json_response({"authorization": request.headers["Authorization"]})

    async with test_utils.RawTestServer(answer) as listening:
        live, dead = f"127.0.0.1:{listening.port}", f"127.0.0.1:{free_port()}"
        server, proxy = (dead, live) if proxied else (live, dead)
        kubeconfig = {
            "current-context": "it",
            "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
            "clusters": [{"name": "it", "cluster": {"server": f"http://{server}"}}],
            "users": [{"name": "it", "user": {"token": "mine"}}],
        }
        (tmp_path / "kubeconfig").write_text(json.dumps(kubeconfig))
        (tmp_path / "netrc").write_text("default login someone password else\n")
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kubeconfig"))
        monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
        monkeypatch.setenv("HTTP_PROXY", proxy)
        monkeypatch.setenv("NO_PROXY", "" if proxied else "127.0.0.1")
        async with connect() as api:
            assert await api.request("GET", "/version") == {"authorization": "Bearer mine"}
