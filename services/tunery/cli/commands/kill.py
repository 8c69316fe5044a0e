"""`tunery kill`."""

from typing import TYPE_CHECKING

from tunery.cli.client_options import TrialName, client_command

if TYPE_CHECKING:
    from tunery.backends.client import ExperimentClient


@client_command
async def command(client: "ExperimentClient", trial: TrialName) -> None:
    """End one trial for good. The search goes on."""
    from tunery.backends import steering
    from tunery.display.steering import answer

    print(answer(await steering.kill(client, trial)))
