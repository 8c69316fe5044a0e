"""The options that `dashboard` and `serve dashboard` share."""

from typing import Annotated

import typer

DEFAULT_LISTEN = "127.0.0.1:6790"

Listen = Annotated[str, typer.Option(metavar="HOST:PORT", help="Where to listen; port 0 picks one.")]
AllowHost = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="Also answer to this host name, such as a proxy's. May be repeated."),
]
Steer = Annotated[
    bool,
    typer.Option(
        "--steer", help="Let whoever is signed in steer experiments from the page, and not only read."
    ),
]
