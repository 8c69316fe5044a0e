"""`tunery list`."""

from typing import TYPE_CHECKING

from tunery.cli.client_options import Json, site_command

if TYPE_CHECKING:
    from tunery.backends.client import Site


@site_command
async def command(site: "Site", as_json: Json = False) -> None:
    """List the experiments."""
    from tunery.display.experiments import experiment_table
    from tunery.display.text import print_json, tell

    experiments = await site.experiments()
    if as_json:
        print_json([experiment.to_dict() for experiment in experiments])
    elif experiments:
        print(experiment_table(experiments))
    else:
        tell("There are no experiments here yet. Start one with `tunery run FILE`.")
