"""Keeps the DB manager reachable at its former addresses, which running trials still call."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress

from tunery.errors import TemporaryError
from tunery.rpc.address import Address

_CHUNK_BYTES = 65536


class Relays:
    def __init__(self, current: Callable[[], Awaitable[str]]) -> None:
        self._current = current
        self._servers: dict[str, asyncio.Server] = {}
        self._connections: set[asyncio.Task[None]] = set()
        self._turn = asyncio.Lock()

    async def cover(self, address: str) -> None:
        """To be called again and again: while an earlier DB manager lives, the port is still its own."""
        async with self._turn:
            if address not in self._servers and address != await self._current():
                place = Address.parse(address)
                with suppress(OSError):
                    self._servers[address] = await asyncio.start_server(self._accept, place.host, place.port)

    async def close(self) -> None:
        for server in self._servers.values():
            server.close()
        for connection in self._connections:
            connection.cancel()
        await asyncio.gather(*self._connections, return_exceptions=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connection = asyncio.create_task(self._relay(reader, writer))
        self._connections.add(connection)
        connection.add_done_callback(self._connections.discard)

    async def _relay(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, TemporaryError):
            place = Address.parse(await self._current())
            replies, requests = await asyncio.open_connection(place.host, place.port)
            await asyncio.gather(_copy(reader, requests), _copy(replies, writer))


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(OSError):
        while chunk := await reader.read(_CHUNK_BYTES):
            writer.write(chunk)
            await writer.drain()
