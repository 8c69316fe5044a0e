"""Runs the dashboard: for one user, or for everyone who has a token of a cluster."""

import asyncio
import errno
import os
import secrets
import socket
from collections.abc import Callable, Sequence

from aiohttp import web

from tunery.backends.client import ExperimentReader
from tunery.dashboard.access import Authenticator, ClusterAuthenticator, Hosts, TokenAuthenticator
from tunery.dashboard.app import make_app
from tunery.errors import InvalidInput
from tunery.rpc.address import Address

Listening = Callable[[str], None]
"""Is told the dashboard's URL."""

# Some identity providers' tokens list every group of the user.
_MAX_HEADER_BYTES = 32 * 1024


async def serve_own(
    client: ExperimentReader, listen: Address, token: str | None, hosts: Sequence[str], listening: Listening
) -> None:
    """Until cancelled. The URL holds a token that ends with this process, so `token` is never printed."""
    fresh = secrets.token_urlsafe(24)
    authenticator = TokenAuthenticator(client, fresh, *filter(None, [token]))
    allowed = Hosts(listen, hosts)
    await client.namespaces()  # A cluster that cannot be reached is better reported here than in the browser.
    # A browser sends no fragment, so the token reaches no proxy's log.
    await _serve(authenticator, listen, allowed, lambda url: listening(f"{url}#token={fresh}"))


async def serve_viewers(
    listen: Address, hosts: Sequence[str], namespace: str | None, db_manager: Address, listening: Listening
) -> None:
    """Until cancelled."""
    from tunery.backends.kubernetes.api.http import connect
    from tunery.backends.kubernetes.client.viewers import Viewers

    allowed = Hosts(listen, hosts)
    async with connect() as own:
        await _serve(
            ClusterAuthenticator(Viewers(own, namespace, db_manager).client), listen, allowed, listening
        )


async def _serve(authenticator: Authenticator, listen: Address, hosts: Hosts, listening: Listening) -> None:
    runner = web.AppRunner(
        make_app(authenticator, hosts),
        access_log=None,
        shutdown_timeout=1,
        max_line_size=_MAX_HEADER_BYTES,
        max_field_size=_MAX_HEADER_BYTES,
    )
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, listen.host, listen.port).start()
        except OSError as error:
            known = error.errno and not isinstance(error, socket.gaierror)
            cause = os.strerror(error.errno or 0) if known else error.strerror or str(error)
            way_out = "; choose another port, or 0 for any" * (error.errno == errno.EADDRINUSE)
            raise InvalidInput(f"--listen: cannot listen on {listen}: {cause.lower()}{way_out}") from None
        host = socket.gethostname() if listen.host in ("0.0.0.0", "::") else listen.host
        listening(f"http://{Address(host, runner.addresses[0][1])}/")
        await asyncio.Event().wait()
    finally:
        await runner.cleanup()
