"""`tunery metrics`."""

from typing import TYPE_CHECKING

from tunery.cli.client_options import Json, TrialName, site_command

if TYPE_CHECKING:
    from tunery.backends.client import Site


@site_command
async def command(site: "Site", trial: TrialName, as_json: Json = False) -> None:
    """Print a trial's metric points."""
    from tunery.display.text import print_json_list, table

    points = [point async for point in site.points(trial)]
    if as_json:
        print_json_list(point._asdict() for point in points)
    else:
        print(table([("TIME", "NAME", "VALUE"), *points]))
