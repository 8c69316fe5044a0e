"""`tunery delete`."""

from typing import TYPE_CHECKING

from tunery.cli.client_options import ExperimentName, client_command

if TYPE_CHECKING:
    from tunery.backends.client import ExperimentClient


@client_command
async def command(client: "ExperimentClient", name: ExperimentName) -> None:
    """Stop an experiment, and delete it with its trials, their points and their files."""
    await client.delete(name)
    print(f"{name} is deleted")
