"""Loopback ports that lead to a Unix socket, for this user's processes alone."""

import asyncio
import os
import socket
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress

from tunery.errors import TemporaryError
from tunery.rpc.address import SocketPath
from tunery.rpc.peers import user_of_peer

_CHUNK_BYTES = 65536


class Relays:
    def __init__(self, target: Callable[[], Awaitable[SocketPath]]) -> None:
        self._target = target
        self._servers: list[asyncio.Server] = []
        self._connections: set[asyncio.Task[None]] = set()

    async def add(self, listener: socket.socket) -> None:
        self._servers.append(await asyncio.start_server(self._accept, sock=listener))

    async def close(self) -> None:
        for server in self._servers:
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
            own, peer = writer.get_extra_info("sockname"), writer.get_extra_info("peername")
            if peer and await asyncio.to_thread(user_of_peer, own, peer) == os.geteuid():
                replies, requests = await asyncio.open_unix_connection((await self._target()).path)
                await asyncio.gather(_copy(reader, requests), _copy(replies, writer))


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(OSError):
        while chunk := await reader.read(_CHUNK_BYTES):
            writer.write(chunk)
            await writer.drain()
