"""`tunery confirm`."""

from typing import TYPE_CHECKING, Annotated

import typer

from tunery.cli.client_options import ExperimentName, client_command
from tunery.spec.model.limits import DEFAULT_FINALISTS, DEFAULT_REPEATS

if TYPE_CHECKING:
    from tunery.backends.client import ExperimentClient


@client_command
async def command(
    client: "ExperimentClient",
    name: ExperimentName,
    top: Annotated[int, typer.Option(help="How many of the best trials to run again.")] = DEFAULT_FINALISTS,
    repeats: Annotated[int, typer.Option(help="How often to run each.")] = DEFAULT_REPEATS,
    detach: Annotated[bool, typer.Option("--detach", help="Do not wait for the repeats.")] = False,
) -> None:
    """Run the best trials again, each time with another TUNERY_SEED, and judge them by their means."""
    from tunery.backends import steering
    from tunery.display.confirmation import confirmation_text
    from tunery.display.steering import answer
    from tunery.display.text import tell

    steered = await steering.confirm(client, name, top, repeats)
    if detach or steered.experiment.spec.desired_state == "Paused":
        print(answer(steered))
    else:
        tell(answer(steered))
        print(confirmation_text(await steering.wait_for_repeats(client, name)))
