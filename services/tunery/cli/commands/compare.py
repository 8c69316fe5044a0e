"""`tunery compare`."""

from typing import TYPE_CHECKING, Annotated

import typer

from tunery.cli.client_options import Json, client_command

if TYPE_CHECKING:
    from tunery.backends.client import ExperimentClient


@client_command
async def command(
    client: "ExperimentClient",
    names: Annotated[list[str], typer.Argument(metavar="NAME", help="The names of two or more experiments.")],
    as_json: Json = False,
) -> None:
    """Compare experiments: the best of each, how soon it was found, and how their manifests differ."""
    from tunery.display.comparison import comparison, comparison_text
    from tunery.display.text import print_json

    document = await comparison(client, names)
    if as_json:
        print_json(document)
    else:
        print(comparison_text(document))
