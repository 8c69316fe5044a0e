"""Server CPU for an empty call: the base server and its options, beside bare grpc.aio.

Run from the repository's root: python -m benchmarks.base_server
"""

import asyncio
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path

import grpc

from tests.support.certificates import Authority
from tunery.bench.load import Load, apply
from tunery.rpc.channel import open_channel
from tunery.rpc.credentials import PLAIN, Credentials
from tunery.rpc.server import ServerOptions, Service, serve
from tunery.rpc.tls import ServerTls
from tunery_proto import api_pb2, api_pb2_grpc

VARIANTS = ("bare", "base", "metrics", "token", "metrics+token+mtls")
ROUNDS = 7
TOKEN = "benchmark"


class Idle(api_pb2_grpc.SuggestionServicer):
    async def ValidateAlgorithmSettings(self, request, context):
        return api_pb2.ValidateAlgorithmSettingsReply()

    async def GetSuggestions(self, request, context):
        """Tells the CPU time that this process has used."""
        return api_pb2.GetSuggestionsReply(algorithm={"algorithm_name": str(time.process_time())})


async def be_server(variant, folder):
    if variant == "bare":
        server = grpc.aio.server()
        api_pb2_grpc.add_SuggestionServicer_to_server(Idle(), server)
        port = server.add_insecure_port("127.0.0.1:0")
        await server.start()
        print(f"127.0.0.1:{port}", flush=True)
        await asyncio.to_thread(sys.stdin.read)
        await server.stop(None)
        return
    tls = ServerTls(folder / "ca-server.crt", folder / "ca-server.key", folder / "ca.crt")
    options = ServerOptions(
        supervised=True,
        metrics_listen=":0" if "metrics" in variant else None,
        token=TOKEN if "token" in variant else None,
        tls=tls if "mtls" in variant else None,
    )
    descriptor = api_pb2.DESCRIPTOR.services_by_name["Suggestion"]
    await serve([Service(descriptor, api_pb2_grpc.add_SuggestionServicer_to_server, Idle())], options)


async def microseconds_a_call(stub):
    async def cpu():
        return float((await stub.GetSuggestions(api_pb2.GetSuggestionsRequest())).algorithm.algorithm_name)

    request = api_pb2.ValidateAlgorithmSettingsRequest()
    before = await cpu()
    stats = await apply(
        lambda _, timeout: stub.ValidateAlgorithmSettings(request, timeout=timeout), Load(0.7)
    )
    assert not stats.errors, stats.errors
    return 1e6 * (await cpu() - before) / len(stats.latencies)


async def compare():
    async with AsyncExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        ca = Authority(folder)
        ca.server()
        client = ca.client()
        pems = [path.read_bytes() for path in (ca.certificate, client.key, client.certificate)]
        credentials = {"token": Credentials(token=TOKEN), "metrics+token+mtls": Credentials(*pems, TOKEN)}
        stubs = {}
        for variant in VARIANTS:
            command = [sys.executable, "-m", __spec__.name, variant, folder]
            server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            address = stack.enter_context(server).stdout.readline().strip()
            channel = await stack.enter_async_context(open_channel(address, credentials.get(variant, PLAIN)))
            stubs[variant] = api_pb2_grpc.SuggestionStub(channel)
        rounds = [
            {name: await microseconds_a_call(stub) for name, stub in stubs.items()} for _ in range(ROUNDS)
        ]
    for variant in VARIANTS:
        cost = statistics.median(each[variant] for each in rounds)
        ratio = statistics.median(each[variant] / each["bare"] for each in rounds)
        print(f"{variant:<20}{cost:5.0f} us a call  {ratio:.2f} x bare")


if __name__ == "__main__":
    asyncio.run(be_server(sys.argv[1], Path(sys.argv[2])) if sys.argv[1:] else compare())
