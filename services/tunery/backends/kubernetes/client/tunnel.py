"""A way to a pod's port through the API server, as `kubectl port-forward` has, over a WebSocket."""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import aiohttp

from tunery.backends.kubernetes.api.http import Api
from tunery.backends.kubernetes.api.resources import PODS
from tunery.errors import Forbidden, TemporaryError

# Each message begins with its channel's number. The first on each channel only repeats the port.
_PROTOCOL = "v4.channel.k8s.io"
_DATA = b"\0"
_CHUNK_BYTES = 32 * 1024


@asynccontextmanager
async def tunnel(api: Api, namespace: str, pod: str, port: int) -> AsyncIterator[str]:
    """A gRPC address that is good for one connection. It is a socket that only this user can open."""
    async with await _dial(api, namespace, pod, port) as remote:
        unused = [remote]

        async def carry(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            try:
                if unused:
                    await _bridge(unused.pop(), reader, writer)
            finally:
                writer.close()

        # Not under TMPDIR, whose name can be longer than a socket's may be.
        with tempfile.TemporaryDirectory(prefix="tunery-", dir="/tmp") as folder:
            server = await asyncio.start_unix_server(carry, f"{folder}/tunnel")
            try:
                yield f"unix:{folder}/tunnel"
            finally:
                server.close()


async def _dial(api: Api, namespace: str, pod: str, port: int) -> aiohttp.ClientWebSocketResponse:
    access = await api.credentials.access()
    url = f"{api.credentials.host}{PODS.path(namespace, pod, 'portforward')}?ports={port}"
    try:
        remote: aiohttp.ClientWebSocketResponse = await api.session.ws_connect(
            url, protocols=[_PROTOCOL], headers=access.headers, **access.options
        )
    except (aiohttp.ClientError, TimeoutError) as error:
        if getattr(error, "status", None) == 403:
            raise Forbidden(f"you may not port-forward to the pod {namespace}/{pod}") from None
        # The error's own text would show the request's headers.
        cause = getattr(error, "message", "") or getattr(error, "strerror", "") or "no answer"
        raise TemporaryError(f"cannot port-forward to the pod {namespace}/{pod}: {cause}") from None
    return remote


async def _bridge(
    remote: aiohttp.ClientWebSocketResponse, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    async def send() -> None:
        with suppress(OSError):
            while chunk := await reader.read(_CHUNK_BYTES):
                await remote.send_bytes(_DATA + chunk)

    sending = asyncio.create_task(send())
    greeted: set[bytes] = set()
    try:
        with suppress(OSError):
            async for message in remote:
                if message.type != aiohttp.WSMsgType.BINARY:
                    break
                channel = message.data[:1]
                if channel not in greeted:
                    greeted.add(channel)
                elif channel == _DATA:
                    writer.write(message.data[1:])
                    await writer.drain()
                else:
                    break
    finally:
        sending.cancel()
