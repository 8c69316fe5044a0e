"""The one way to serve HTTP. This module does not load gRPC."""

import errno
import os
import socket
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from aiohttp import web

from tunery.errors import InvalidInput
from tunery.rpc.address import Address


@asynccontextmanager
async def serving_http(
    application: web.Application, address: Address, tls: ssl.SSLContext | None = None, **limits: Any
) -> AsyncIterator[Address]:
    """Yields the address with the port that was really bound. `limits` go to aiohttp's request parser."""
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=1, **limits)
    await runner.setup()
    try:
        try:
            await web.SockSite(runner, _listener(address), ssl_context=tls).start()
        except (OSError, UnicodeError) as error:
            number = None if isinstance(error, socket.gaierror) else getattr(error, "errno", None)
            cause = os.strerror(number) if number else getattr(error, "strerror", None) or str(error)
            way_out = "; choose another port, or 0 for any" * (number == errno.EADDRINUSE)
            raise InvalidInput(f"--listen: cannot listen on {address}: {cause.lower()}{way_out}") from None
        yield address._replace(port=runner.addresses[0][1])
    finally:
        await runner.cleanup()


def _listener(address: Address) -> socket.socket:
    if address.is_wildcard and socket.has_dualstack_ipv6():
        return socket.create_server(("", address.port), family=socket.AF_INET6, dualstack_ipv6=True)
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    return socket.create_server(socket.getaddrinfo(*address, family)[0][4][:2], family=family)


def server_context(certificate: os.PathLike[str], key: os.PathLike[str]) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(certificate, key)
    except OSError:
        raise InvalidInput(
            f"--tls-cert: {certificate} and {key} are not a PEM certificate and its key"
        ) from None
    return context
