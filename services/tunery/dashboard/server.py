"""Runs the dashboard: for one user, or for everyone who has a token of a cluster."""

import asyncio
import secrets
import socket
import ssl
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack

from aiohttp import web

from tunery.backends.client import ExperimentClient
from tunery.dashboard.access import ClusterAuthenticator, Hosts, TokenAuthenticator
from tunery.dashboard.app import make_app
from tunery.rpc.address import Address
from tunery.rpc.http import serving_http

Listening = Callable[[str], None]
"""Is told the dashboard's URL."""

# Some identity providers' tokens list every group of the user.
_LIMITS = dict.fromkeys(("max_line_size", "max_field_size"), 32 * 1024)


async def serve_own(
    client: ExperimentClient,
    listen: Address,
    token: str | None,
    hosts: Sequence[str],
    listening: Listening,
    *,
    steer: bool,
) -> None:
    """Until cancelled. The URL holds a token that ends with this process, so `token` is never printed."""
    fresh = secrets.token_urlsafe(24)
    authenticator = TokenAuthenticator(client, fresh, *filter(None, [token]))
    app = make_app(authenticator, Hosts(listen, hosts), steer=steer)
    await client.namespaces()  # A cluster that cannot be reached is better reported here than in the browser.
    # A browser sends no fragment, so the token reaches no proxy's log.
    await _serve(app, listen, lambda url: listening(f"{url}#token={fresh}"))


async def serve_viewers(
    listen: Address,
    hosts: Sequence[str],
    namespace: str | None,
    db_manager: Address,
    listening: Listening,
    tls: tuple[Address, ssl.SSLContext] | None = None,
    *,
    steer: bool,
) -> None:
    """Until cancelled. `tls` is a second port."""
    from tunery.backends.kubernetes.api.http import connect
    from tunery.backends.kubernetes.client.viewers import Viewers

    async with connect() as own, AsyncExitStack() as stack:
        authenticator = ClusterAuthenticator(Viewers(own, namespace, db_manager).client)
        if tls:
            app = make_app(authenticator, Hosts(tls[0], hosts), steer=steer)
            await stack.enter_async_context(serving_http(app, tls[0], tls[1], **_LIMITS))
        await _serve(make_app(authenticator, Hosts(listen, hosts), steer=steer), listen, listening)


async def _serve(app: web.Application, listen: Address, listening: Listening) -> None:
    async with serving_http(app, listen, None, **_LIMITS) as bound:
        listening(f"http://{bound._replace(host=socket.gethostname()) if bound.is_wildcard else bound}/")
        await asyncio.Event().wait()
