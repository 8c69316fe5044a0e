"""Keeps the end of a trial's log in the database, before the log goes with its pod."""

import asyncio
import logging
from typing import TYPE_CHECKING

from tunery.backends.kubernetes.api.http import Api
from tunery.backends.kubernetes.objects.pods import Pod
from tunery.errors import TuneryError
from tunery.metrics.shipper import calling_db_manager
from tunery.rpc.channel import CALL_TIMEOUT
from tunery_proto.observations_pb2 import SaveOutputRequest

if TYPE_CHECKING:
    from tunery_proto.observations_pb2_grpc import ObservationsAsyncStub

log = logging.getLogger(__name__)

_LINES = 2000
_BYTES = 64 * 1024
_READ_SECONDS = 15.0


async def keep_output(
    api: Api, stub: "ObservationsAsyncStub", trial_name: str, pod: Pod, container: str
) -> None:
    """Raises TemporaryError while the DB manager is unavailable. A log that cannot be read is given up."""
    tail, query = b"", {"container": container, "tailLines": str(_LINES)}
    try:
        async with asyncio.timeout(_READ_SECONDS):
            async for chunk in api.log(pod.raw["metadata"]["namespace"], pod.name, query):
                tail = (tail + chunk)[-_BYTES:]
    except (TimeoutError, TuneryError) as error:
        log.info("cannot keep a trial's output", extra={"trial": trial_name, "cause": str(error)})
        return
    with calling_db_manager():
        await stub.SaveOutput(SaveOutputRequest(trial_name=trial_name, output=tail), timeout=CALL_TIMEOUT)
