"""`tunery logs`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from tunery.cli.client_options import Json, TrialName, client_command

if TYPE_CHECKING:
    from tunery.backends.client import ExperimentClient


@client_command
async def command(
    client: "ExperimentClient",
    trial: TrialName,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on until the trial ends.")] = False,
    as_json: Json = False,
) -> None:
    """Print a trial's output."""
    from tunery.display.streams import print_json_log

    chunks = client.log(trial, follow=follow)
    if as_json:
        await print_json_log(trial, chunks)
        return
    async for chunk in chunks:
        sys.stdout.buffer.write(chunk)
        sys.stdout.buffer.flush()
