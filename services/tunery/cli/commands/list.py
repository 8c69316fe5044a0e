"""`tunery list`."""

from typing import TYPE_CHECKING

from tunery.cli.client_options import Json, client_command

if TYPE_CHECKING:
    from tunery.backends.client import ExperimentClient


@client_command
async def command(client: "ExperimentClient", as_json: Json = False) -> None:
    """List the experiments."""
    from tunery.display.experiments import experiment_table, listed_documents
    from tunery.display.text import print_json, tell

    experiments, damaged = await client.experiments(), await client.damaged()
    if as_json:
        print_json(listed_documents(experiments, damaged))
    elif experiments or damaged:
        print(experiment_table(experiments, damaged), flush=True)
        for message in damaged.values():
            tell(f"warning: {message}")
    else:
        tell("There are no experiments here yet. Start one with `tunery run FILE`.")
