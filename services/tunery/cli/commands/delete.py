"""`tunery delete`."""

from typing import TYPE_CHECKING

from tunery.cli.client_options import ExperimentName, site_command

if TYPE_CHECKING:
    from tunery.backends.client import Site


@site_command
async def command(site: "Site", name: ExperimentName) -> None:
    """Stop an experiment, and delete it with its trials, their points and their files."""
    await site.delete(name)
    print(f"{name} is deleted")
