"""Requests are received a few at a time, so that a flood of large ones waits in its senders' memory."""

import asyncio
from typing import Any

import grpc

from tunery.errors import InvalidInput, Overloaded

# Otherwise gRPC widens each call's window until whole requests fit, whether or not anyone reads them.
SMALL_WINDOWS = (("grpc.http2.bdp_probe", 0), ("grpc.http2.lookahead_bytes", 64 * 1024))

_AT_ONCE = 16
_MAX_CALLS = 2000
# A sender that has stalled half-way keeps its call, but gives up its turn.
_TURN_SECONDS = 5.0


class Intake:
    def __init__(self) -> None:
        self._turns = asyncio.Semaphore(_AT_ONCE)
        self._calls = 0

    async def receive(self, context: grpc.aio.ServicerContext[Any, Any]) -> bytes:
        """The call must be served as a stream of requests: only then does gRPC wait to be asked for one."""
        if self._calls >= _MAX_CALLS:
            raise Overloaded("too many calls are waiting to be received: try again shortly")
        self._calls += 1
        try:
            data = await self._read_in_turn(context)
        finally:
            self._calls -= 1
        if not isinstance(data, bytes):
            raise InvalidInput("the call ended before its request arrived")
        return data

    async def _read_in_turn(self, context: grpc.aio.ServicerContext[Any, Any]) -> object:
        holding = True

        def end_turn() -> None:
            nonlocal holding
            if holding:
                holding = False
                self._turns.release()

        await self._turns.acquire()
        timer = asyncio.get_running_loop().call_later(_TURN_SECONDS, end_turn)
        try:
            return await context.read()
        finally:
            timer.cancel()
            end_turn()
