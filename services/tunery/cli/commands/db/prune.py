import os
import sys
from typing import Annotated

import typer

from tunery.cli.commands.db import DatabaseOption


def command(
    keep: Annotated[
        typer.FileBinaryRead,
        typer.Option(metavar="FILE", help="The trials that exist, one a line; - is standard input."),
    ],
    db: DatabaseOption = None,
    idle_days: Annotated[
        float, typer.Option(help="Spare trials that were active within this many days.")
    ] = 7,
    delete: Annotated[bool, typer.Option("--delete", help="Without this, only list what would go.")] = False,
) -> None:
    """Delete the points of trials that no longer exist."""
    import asyncio

    from tunery.db_manager.environment import choose_database
    from tunery.db_manager.maintenance import prune

    url = choose_database(db, os.environ)
    leftovers = asyncio.run(prune(url, keep.read(), idle_days, delete=delete))
    for each in leftovers:
        print(f"{each.trial}\t{each.points}")
    total = f"trials: {len(leftovers)}, points: {sum(each.points for each in leftovers)}"
    print(f"Deleted {total}" if delete else f"With --delete, this would delete {total}", file=sys.stderr)
