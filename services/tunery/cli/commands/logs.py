"""`tunery logs`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from tunery.cli.client_options import Json, TrialName, site_command

if TYPE_CHECKING:
    from tunery.backends.client import Site


@site_command
async def command(
    site: "Site",
    trial: TrialName,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on until the trial ends.")] = False,
    as_json: Json = False,
) -> None:
    """Print a trial's output."""
    from tunery.display.text import print_json

    chunks = site.log(trial, follow=follow)
    if as_json:
        output = b"".join([chunk async for chunk in chunks])
        print_json({"trial": trial, "log": output.decode(errors="replace")})
        return
    async for chunk in chunks:
        sys.stdout.buffer.write(chunk)
        sys.stdout.buffer.flush()
