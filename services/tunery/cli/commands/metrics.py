"""`tunery metrics`."""

from typing import TYPE_CHECKING

from tunery.cli.client_options import Json, TrialName, client_command

if TYPE_CHECKING:
    from tunery.backends.client import ExperimentClient


@client_command
async def command(client: "ExperimentClient", trial: TrialName, as_json: Json = False) -> None:
    """Print a trial's metric points."""
    from tunery.backends.client import numbered_points
    from tunery.display.text import print_json_list, table

    points = [point async for point in numbered_points(client, trial)]
    if as_json:
        print_json_list(
            {"time": each.time, "name": each.name, "value": each.value, "step": each.step} for each in points
        )
    else:
        rows = ((each.time, str(each.step), each.name, each.value) for each in points)
        print(table([("TIME", "STEP", "NAME", "VALUE"), *rows]))
