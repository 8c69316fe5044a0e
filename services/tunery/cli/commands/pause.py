"""`tunery pause`."""

from typing import TYPE_CHECKING

from tunery.cli.client_options import ExperimentName, client_command

if TYPE_CHECKING:
    from tunery.backends.client import ExperimentClient


@client_command
async def command(client: "ExperimentClient", name: ExperimentName) -> None:
    """Start no more trials for now. Those under way run to their end."""
    from tunery.display.experiments import acknowledgement

    print(acknowledgement(await client.set_desired_state(name, "Paused")))
