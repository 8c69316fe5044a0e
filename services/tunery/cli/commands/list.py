"""`tunery list`."""

from typing import TYPE_CHECKING

from tunery.cli.client_options import Json, client_command

if TYPE_CHECKING:
    from tunery.backends.client import ExperimentClient


@client_command
async def command(client: "ExperimentClient", as_json: Json = False) -> None:
    """List the experiments."""
    from tunery.display.experiments import experiment_table
    from tunery.display.text import print_json, tell

    experiments = await client.experiments()
    if as_json:
        print_json([experiment.to_dict() for experiment in experiments])
    elif experiments:
        print(experiment_table(experiments))
    else:
        tell("There are no experiments here yet. Start one with `tunery run FILE`.")
