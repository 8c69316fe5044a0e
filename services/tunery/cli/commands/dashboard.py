"""`tunery dashboard`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tunery.cli.client_options import client_command
from tunery.cli.dashboard_options import DEFAULT_LISTEN, AllowHost, Listen, Steer

if TYPE_CHECKING:
    from tunery.backends.client import ExperimentClient


@client_command
async def command(
    client: "ExperimentClient",
    listen: Listen = DEFAULT_LISTEN,
    token_file: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            readable=False,
            help="Also accept this token, which outlasts a restart; or put it in TUNERY_DASHBOARD_TOKEN.",
        ),
    ] = None,
    allow_host: AllowHost = None,
    steer: Steer = False,
) -> None:
    """Show experiments in a browser, live. Without --steer, it only reads."""
    from tunery.dashboard.server import serve_own
    from tunery.display.text import tell
    from tunery.rpc.address import Address
    from tunery.rpc.secret_files import read_token

    def listening(url: str) -> None:
        print(url, flush=True)
        rights = ", and lets them steer your experiments" * steer
        tell(f"That link signs in whoever opens it{rights}. Ctrl-C ends the dashboard, and no experiment.")

    token = read_token(token_file, "--token-file", os.environ, "TUNERY_DASHBOARD_TOKEN")
    await serve_own(client, Address.parse(listen), token, allow_host or [], listening, steer=steer)
