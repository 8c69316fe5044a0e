"""`tunery stop`."""

from typing import TYPE_CHECKING

from tunery.cli.client_options import ExperimentName, client_command

if TYPE_CHECKING:
    from tunery.backends.client import ExperimentClient


@client_command
async def command(client: "ExperimentClient", name: ExperimentName) -> None:
    """End an experiment now, and keep its results. Trials under way run again if it is resumed."""
    from tunery.display.experiments import acknowledgement

    print(acknowledgement(await client.set_desired_state(name, "Stopped")))
