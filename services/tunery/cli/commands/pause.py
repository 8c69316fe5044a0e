"""`tunery pause`."""

from typing import TYPE_CHECKING

from tunery.cli.client_options import ExperimentName, site_command

if TYPE_CHECKING:
    from tunery.backends.client import Site


@site_command
async def command(site: "Site", name: ExperimentName) -> None:
    """Start no more trials for now. Those under way run to their end."""
    from tunery.display.experiments import acknowledgement

    print(acknowledgement(await site.set_desired_state(name, "Paused")))
