"""`tunery rerun`."""

from typing import TYPE_CHECKING, Annotated

import typer

from tunery.cli.client_options import client_command

if TYPE_CHECKING:
    from tunery.backends.client import ExperimentClient


@client_command
async def command(
    client: "ExperimentClient",
    trials: Annotated[
        list[str] | None, typer.Argument(metavar="TRIAL", help="Trials' names, from `tunery trials`.")
    ] = None,
    failed: Annotated[
        str | None, typer.Option(metavar="NAME", help="Rerun this experiment's trials that gave no result.")
    ] = None,
    earlier_results: Annotated[
        str | None,
        typer.Option(metavar="compete", help="After a fix of the program: the other results still compete."),
    ] = None,
) -> None:
    """Run the same points again, in place of their old results."""
    from tunery.backends import steering
    from tunery.display.steering import answer

    if bool(trials) == bool(failed):
        raise typer.BadParameter("give either trials' names or --failed NAME")
    done = (
        [await steering.rerun_failed(client, failed, earlier_results)]
        if failed
        else await steering.rerun(client, trials or (), earlier_results)
    )
    print("\n".join(map(answer, done)))
