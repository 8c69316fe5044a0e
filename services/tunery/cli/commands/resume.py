"""`tunery resume`."""

from typing import TYPE_CHECKING

from tunery.cli.client_options import ExperimentName, site_command

if TYPE_CHECKING:
    from tunery.backends.client import Site


@site_command
async def command(site: "Site", name: ExperimentName) -> None:
    """Take up a paused, stopped or interrupted experiment, in the background."""
    from tunery.display.experiments import acknowledgement

    print(acknowledgement(await site.set_desired_state(name, "Running")))
