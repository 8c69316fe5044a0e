"""The options by which a command says what a revision means for the earlier trials."""

from typing import Annotated

import typer

EarlierResults = Annotated[
    str | None,
    typer.Option(
        metavar="compete|exclude",
        help="For a changed program: whether the results so far still compete, or are only kept.",
    ),
]
RanWith = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=VALUE", help="For an added parameter: the value that earlier trials ran with."
    ),
]


def stated_values(pairs: list[str] | None) -> dict[str, str]:
    for pair in pairs or ():
        if "=" not in pair:
            raise typer.BadParameter(f"needs NAME=VALUE, got {pair!r}", param_hint="--ran-with")
    return {name: value for name, _, value in (pair.partition("=") for pair in pairs or ())}
