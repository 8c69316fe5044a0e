"""`tunery report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tunery.cli.client_options import client_command

if TYPE_CHECKING:
    from tunery.backends.client import ExperimentClient


@client_command
async def command(
    client: "ExperimentClient",
    names: Annotated[
        list[str], typer.Argument(metavar="NAME", help="One experiment, or several to compare.")
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="By default NAME.html, or comparison.html."),
    ] = None,
    logs: Annotated[
        bool, typer.Option("--logs", help="Include trials' logs, messages and paths, which may hold secrets.")
    ] = False,
) -> None:
    """Write the dashboard's views of experiments to one self-contained HTML file."""
    from tunery.dashboard.report import default_path, write_report
    from tunery.display.text import tell

    path = output or default_path(names)
    tell("; ".join([f"wrote {path}", *await write_report(client, names, path, logs=logs)]))
