"""`tunery metrics`."""

from typing import TYPE_CHECKING

from tunery.cli.client_options import Json, TrialName, client_command

if TYPE_CHECKING:
    from tunery.backends.client import ExperimentClient


@client_command
async def command(client: "ExperimentClient", trial: TrialName, as_json: Json = False) -> None:
    """Print a trial's metric points."""
    from tunery.backends.client import numbered_points
    from tunery.display.streams import print_json_items, print_long_table

    points = numbered_points(client, trial)
    if as_json:
        await print_json_items(
            {"time": each.time, "name": each.name, "value": each.value, "step": each.step}
            async for each in points
        )
    else:
        rows = ((each.time, str(each.step), each.name, each.value) async for each in points)
        await print_long_table(("TIME", "STEP", "NAME", "VALUE"), rows)
