"""`tunery show`."""

from typing import TYPE_CHECKING

from tunery.cli.client_options import ExperimentName, Json, client_command

if TYPE_CHECKING:
    from tunery.backends.client import ExperimentClient


@client_command
async def command(client: "ExperimentClient", name: ExperimentName, as_json: Json = False) -> None:
    """Show an experiment: its state, what it waits for, and its best trial."""
    from tunery.display.summary import summary
    from tunery.display.text import print_json

    experiment = await client.experiment(name)
    if as_json:
        print_json(experiment.to_dict())
    else:
        print(await summary(client, experiment))
