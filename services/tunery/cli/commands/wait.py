"""`tunery wait`."""

from typing import TYPE_CHECKING

import typer

from tunery.cli.client_options import ExperimentName, client_command

if TYPE_CHECKING:
    from tunery.backends.client import ExperimentClient


@client_command
async def command(client: "ExperimentClient", name: ExperimentName) -> None:
    """Wait for the end of an experiment that runs in the background, and show it."""
    from tunery.backends import steering
    from tunery.display.summary import summary

    experiment = await steering.wait(client, name)
    print(await summary(client, experiment))
    if experiment.status.outcome == "Failed":
        raise typer.Exit(1)
