"""What it costs a DB manager to check its callers: CPU time for a trial's report of one point, 32 at a time.

The Kubernetes API is asked once for each connection, so the pod and its trial are given here.
Run from the repository's root: python -m benchmarks.authorization
"""

import asyncio
import statistics
import subprocess
import sys
import tempfile
from contextlib import AsyncExitStack

from benchmarks.process_tree import cpu_seconds
from tests.support.db_manager_client import Client, losses
from tunery.backends.kubernetes.db_access.callers import Caller, Callers
from tunery.backends.kubernetes.db_access.guard import NamespaceGuard
from tunery.backends.kubernetes.db_access.owners import TrialOwners
from tunery.backends.kubernetes.objects.tokens import Tokens
from tunery.bench.load import Load, apply
from tunery.db_manager.service import serve_db_manager
from tunery.db_manager.url import DatabaseUrl
from tunery.rpc.channel import open_channel
from tunery.rpc.server import ServerOptions

ROUNDS = 15


class OnePod(Callers):
    async def _identify(self, peer, token):
        return Caller("a pod", "team", "trial")


class OneTrial:
    async def pages(self, *_, **__):
        metadata = {
            "name": "trial",
            "namespace": "team",
            "uid": "1",
            "creationTimestamp": "",
            "resourceVersion": "1",
        }
        yield {"metadata": metadata, "items": [{"metadata": metadata}]}

    async def watch(self, *_, **__):
        yield await asyncio.Future()


async def be_server(variant, folder):
    owners = TrialOwners(OneTrial(), [])
    watching = asyncio.create_task(owners.informer.run())
    guard = NamespaceGuard(OnePod(None, Tokens(b"key"), "home", []), owners) if variant == "checked" else None
    options = ServerOptions(supervised=True, guard=guard)
    await serve_db_manager(DatabaseUrl.parse(f"sqlite://{folder}/{variant}.db"), options, initialize=True)
    watching.cancel()


async def microseconds_a_call(client, pid):
    before = cpu_seconds(pid)
    stats = await apply(
        lambda number, timeout: client.report("trial", losses([number]), timeout=timeout), Load(1.0, 32)
    )
    assert not stats.errors, stats.errors
    return 1e6 * (cpu_seconds(pid) - before) / len(stats.latencies)


async def compare():
    async with AsyncExitStack() as stack:
        folder, sides = stack.enter_context(tempfile.TemporaryDirectory()), {}
        for variant in ("open", "checked"):
            command = [sys.executable, "-m", __spec__.name, variant, folder]
            server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            address = stack.enter_context(server).stdout.readline().strip()
            sides[variant] = Client(await stack.enter_async_context(open_channel(address))), server.pid
        rounds = [
            {name: await microseconds_a_call(*side) for name, side in sides.items()} for _ in range(ROUNDS)
        ]
    ratios = sorted(each["checked"] / each["open"] for each in rounds)
    for variant in sides:
        print(f"{variant:<8}{statistics.median(each[variant] for each in rounds):5.0f} us a call")
    print(f"checked / open: {statistics.median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})")


if __name__ == "__main__":
    asyncio.run(be_server(*sys.argv[1:]) if sys.argv[1:] else compare())
