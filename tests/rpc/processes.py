"""The scripted service as a real process, and calls to it."""

import http.client
import json
import os
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from grpc_health.v1 import health_pb2, health_pb2_grpc
from prometheus_client.parser import text_string_to_metric_families

from tests.support.outside import ROOT
from tests.support.waiting import PATIENCE, eventually
from tunery.rpc.channel import open_channel
from tunery.rpc.credentials import PLAIN
from tunery_proto import api_pb2, api_pb2_grpc

COMMAND = [sys.executable, "-m", "tests.rpc.scripted_service"]


@dataclass
class Scripted:
    process: subprocess.Popen
    address: str
    log_file: Path

    def logged(self, message, **fields):
        """Reading them also proves that every line of the log is JSON."""
        wanted = {"message": message, **fields}.items()
        entries = map(json.loads, self.log_file.read_text().split("\n")[:-1])
        return [entry for entry in entries if wanted <= entry.items()]

    async def began(self, action):
        await eventually(lambda: self.logged("began", action=action), f"the {action} call to begin")


@contextmanager
def scripted(*arguments, **variables):
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(
            [*COMMAND, "--supervised", *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            cwd=ROOT,
            env=os.environ | variables,
        ) as process,
    ):
        try:
            address = process.stdout.readline().strip()
            assert address, Path(log.name).read_text()
            yield Scripted(process, address, Path(log.name))
        finally:
            process.kill()


async def ask(address, action="echo", argument="hello", *, credentials=PLAIN):
    request = api_pb2.GetObservationLogRequest(trial_name=action, metric_name=argument)
    async with open_channel(address, credentials) as channel:
        reply = await api_pb2_grpc.DBManagerStub(channel).GetObservationLog(request, timeout=PATIENCE)
    return reply.observation_log.metric_logs[0].metric.value


async def health(address, name="", *, credentials=PLAIN):
    async with open_channel(address, credentials) as channel:
        request = health_pb2.HealthCheckRequest(service=name)
        reply = await health_pb2_grpc.HealthStub(channel).Check(request, timeout=PATIENCE)
    return health_pb2.HealthCheckResponse.ServingStatus.Name(reply.status)


def scrape(address):
    with closing(http.client.HTTPConnection(address)) as connection:
        connection.request("GET", "/metrics")
        text = connection.getresponse().read().decode()
    return [sample for family in text_string_to_metric_families(text) for sample in family.samples]
