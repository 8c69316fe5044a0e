"""Stores the last points of trials and reads their results, in one call for all that end together."""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING

import grpc

from tunery.controller.remote.transport import NOT_ANSWERS
from tunery.rpc.channel import CALL_TIMEOUT
from tunery_proto import observations_pb2 as pb

if TYPE_CHECKING:
    from tunery_proto.observations_pb2_grpc import ObservationsAsyncStub

_MOST_APPENDS = 64
_MOST_BYTES = 16 * 1024


class LastPoints:
    """The appends of one turn of the event loop share a call, so none waits for another."""

    def __init__(self, stub: "ObservationsAsyncStub") -> None:
        self._stub = stub
        self._open: tuple[list[pb.AppendPointsRequest], asyncio.Task[Sequence[pb.AppendedAndRead]]] | None
        self._open = None

    async def append(self, request: pb.AppendPointsRequest) -> pb.AppendedAndRead:
        """Fails as AppendPoints does."""
        if request.ByteSize() <= _MOST_BYTES:
            if self._open is None or self._open[1].done() or len(self._open[0]) == _MOST_APPENDS:
                appends: list[pb.AppendPointsRequest] = []
                self._open = appends, asyncio.create_task(self._call(appends))
            appends, call = self._open
            place = len(appends)
            appends.append(request)
            if results := await call:
                return results[place]
        return pb.AppendedAndRead(appended=await self._stub.AppendPoints(request, timeout=CALL_TIMEOUT))

    async def _call(self, appends: list[pb.AppendPointsRequest]) -> Sequence[pb.AppendedAndRead]:
        """Empty if it is refused: by an older DB manager, or for one append, which must find out alone."""
        self._open = None
        try:
            reply = await self._stub.AppendAndRead(
                pb.AppendAndReadRequest(appends=appends), timeout=CALL_TIMEOUT
            )
        except grpc.RpcError as error:
            if error.code() in NOT_ANSWERS:
                raise
            return ()
        return reply.results
