"""`tunery enqueue`."""

from typing import TYPE_CHECKING, Annotated

import typer

from tunery.cli.client_options import ExperimentName, client_command

if TYPE_CHECKING:
    from tunery.backends.client import ExperimentClient


@client_command
async def command(
    client: "ExperimentClient",
    name: ExperimentName,
    values: Annotated[
        list[str], typer.Argument(metavar="PARAMETER=VALUE", help="The algorithm chooses the others.")
    ],
) -> None:
    """Run this point next, on top of the budget."""
    from tunery.backends import steering
    from tunery.display.steering import answer

    point: dict[str, str] = {}
    for each in values:
        parameter, equals, value = each.partition("=")
        if not (parameter and equals):
            raise typer.BadParameter(f"write each as PARAMETER=VALUE, without spaces, not {each[:60]!r}")
        if point.setdefault(parameter, value) != value:
            raise typer.BadParameter(f"{parameter} has two values; enqueue one point at a time")
    print(answer(await steering.enqueue(client, name, point)))
