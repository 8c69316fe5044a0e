"""`tunery metrics`."""

from typing import TYPE_CHECKING

from tunery.cli.client_options import Json, TrialName, client_command

if TYPE_CHECKING:
    from tunery.backends.client import ExperimentClient


@client_command
async def command(client: "ExperimentClient", trial: TrialName, as_json: Json = False) -> None:
    """Print a trial's metric points."""
    from tunery.display.text import print_json_list, table

    points = [point async for point in client.points(trial)]
    if as_json:
        print_json_list({"time": each.time, "name": each.name, "value": each.value} for each in points)
    else:
        print(table([("TIME", "NAME", "VALUE"), *(each[:3] for each in points)]))
