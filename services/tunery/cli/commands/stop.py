"""`tunery stop`."""

from typing import TYPE_CHECKING

from tunery.cli.client_options import ExperimentName, site_command

if TYPE_CHECKING:
    from tunery.backends.client import Site


@site_command
async def command(site: "Site", name: ExperimentName) -> None:
    """End an experiment now, and keep its results. Trials under way are killed, and use up budget."""
    from tunery.display.experiments import acknowledgement

    print(acknowledgement(await site.set_desired_state(name, "Stopped")))
