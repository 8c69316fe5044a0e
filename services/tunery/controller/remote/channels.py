"""The controller's open channels."""

from collections.abc import Callable

import grpc


class Channels:
    """One channel for each peer, replaced when the peer's address changes."""

    def __init__(self, open_channel: Callable[[str], grpc.aio.Channel]) -> None:
        self._open_channel = open_channel
        self._open: dict[str, tuple[str, grpc.aio.Channel]] = {}

    async def to(self, peer: str, address: str) -> grpc.aio.Channel:
        old = self._open.get(peer)
        if old and old[0] == address:
            return old[1]
        channel = self._open_channel(address)
        self._open[peer] = (address, channel)
        if old:
            # Calls in flight get time to fail by themselves; closing at once would cancel their callers.
            await old[1].close(grace=1.0)
        return channel

    async def close(self) -> None:
        while self._open:
            _, (_, channel) = self._open.popitem()
            await channel.close()
