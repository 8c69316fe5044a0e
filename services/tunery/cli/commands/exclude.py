"""`tunery exclude`."""

from typing import TYPE_CHECKING, Annotated

import typer

from tunery.cli.client_options import TrialName, client_command

if TYPE_CHECKING:
    from tunery.backends.client import ExperimentClient


@client_command
async def command(
    client: "ExperimentClient",
    trial: TrialName,
    undo: Annotated[bool, typer.Option("--undo", help="Let it count again.")] = False,
) -> None:
    """Keep a trial, but out of the best, the front and the model."""
    from tunery.backends import steering
    from tunery.display.steering import answer

    print(answer(await steering.exclude(client, trial, undo=undo)))
