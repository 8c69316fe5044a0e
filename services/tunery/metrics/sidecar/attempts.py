"""Gives each pod of a trial its own attempt. A retried pod has the same template, so it cannot be told."""

from typing import TYPE_CHECKING

from tunery.metrics.shipper import calling_db_manager
from tunery.rpc.channel import CALL_TIMEOUT
from tunery_proto.observations_pb2 import AppendPointsRequest, OpenStreamRequest, Stream

if TYPE_CHECKING:
    from tunery_proto.observations_pb2_grpc import ObservationsAsyncStub


async def claim_attempt(stub: "ObservationsAsyncStub", trial_name: str, pod: str, first: int) -> int:
    """The lowest attempt from `first` on that no other pod holds. The same pod always gets the same one."""
    attempt = first
    with calling_db_manager():
        while True:
            stream = Stream(trial_name=trial_name, attempt=attempt, source="sidecar")
            holder = (await stub.OpenStream(OpenStreamRequest(stream=stream), timeout=CALL_TIMEOUT)).cursor
            if not holder:
                claim = AppendPointsRequest(stream=stream, expected_cursor="", next_cursor=pod)
                holder = (await stub.AppendPoints(claim, timeout=CALL_TIMEOUT)).cursor
            if holder == pod:
                return attempt
            attempt += 1


async def confirm_attempt(stub: "ObservationsAsyncStub", trial_name: str, pod: str, attempt: int) -> None:
    """Raises Refused if another pod has claimed a later attempt, whose points would be scored instead."""
    stream = Stream(trial_name=trial_name, attempt=attempt, source="sidecar")
    with calling_db_manager():
        # The cursor does not match, so nothing changes; but a call for an attempt that is over is refused.
        claim = AppendPointsRequest(stream=stream, expected_cursor="unclaimed", next_cursor=pod)
        await stub.AppendPoints(claim, timeout=CALL_TIMEOUT)
