import asyncio
import json
import os
import subprocess

import pytest

from tests.support.api_servers import Cluster, serving
from tests.support.certificates import Authority
from tests.support.outside import program
from tunery.backends.kubernetes.api.http import connect
from tunery.errors import TuneryError


@pytest.fixture(autouse=True)
def _only_the_tests_kubeconfig(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith(("KUBERNETES_", "POD_NAMESPACE")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "config"))
    monkeypatch.setenv("KUBECACHEDIR", str(tmp_path / "cache"))


@pytest.fixture
async def cluster(tmp_path):
    cluster = Cluster(tmp_path, Authority(tmp_path))
    async with serving(cluster.answer, cluster.authority) as cluster.url:
        yield cluster


async def _tunery():
    async with connect() as api:
        return await api.request("GET", "/who")


async def _kubectl():
    command = [program("kubectl"), "get", "--raw", "/who"]
    done = await asyncio.to_thread(subprocess.run, command, stdout=subprocess.PIPE)
    if done.returncode:
        raise TuneryError("kubectl failed", reason="Kubectl")
    return json.loads(done.stdout)


@pytest.fixture
def tunery():
    """Makes one call, and returns who the server took the caller for."""
    return _tunery


@pytest.fixture
def kubectl():
    return _kubectl


@pytest.fixture(params=["tunery", "kubectl"])
def either(request):
    """A test that takes this shows that both clients do the same."""
    return request.getfixturevalue(request.param)
