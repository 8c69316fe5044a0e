"""Asks a trial's sidecar to store what it has, before the workload is stopped or deleted."""

from tunery.metrics.sidecar.receipt import Receipt
from tunery.rpc.channel import CALL_TIMEOUT, open_channel
from tunery.rpc.credentials import Credentials
from tunery.rpc.status import calling
from tunery_proto.sidecar_pb2 import DrainRequest
from tunery_proto.sidecar_pb2_grpc import SidecarStub

SIDECAR_PORT = 6787


async def drain(address: str, credentials: Credentials, *, final: bool) -> Receipt:
    """`final` says that the primary container has exited. Raises TemporaryError if nothing answers."""
    async with open_channel(address, credentials) as channel:
        with calling("the metrics sidecar", reason="SidecarUnavailable"):
            reply = await SidecarStub(channel).Drain(DrainRequest(final=final), timeout=CALL_TIMEOUT)
    return Receipt.from_reply(reply)
