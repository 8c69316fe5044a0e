import os
import sys
from typing import Annotated

import typer

from tunery.cli.database_option import refuse_password


def command(
    keep: Annotated[
        typer.FileBinaryRead,
        typer.Option(metavar="FILE", help="The trials that exist, one a line; - is standard input."),
    ],
    db: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            envvar="TUNERY_DB",
            callback=refuse_password,
            help="Needed, unless Katib's DB_NAME is set.",
        ),
    ] = None,
    idle_days: Annotated[
        float, typer.Option(help="Spare trials that were active within this many days.")
    ] = 7,
    lost_home: Annotated[
        list[str] | None,
        typer.Option(metavar="HOST:PATH", help="A home that is gone, or has lost an experiment's folder."),
    ] = None,
    delete: Annotated[bool, typer.Option("--delete", help="Without this, only list what would go.")] = False,
) -> None:
    """Delete the points of trials that no longer exist."""
    import asyncio

    from tunery.backends.local.services.ownership import is_in_place
    from tunery.backends.local.store.database import trials_that_may_use
    from tunery.db_manager.environment import choose_database
    from tunery.db_manager.maintenance import prune

    url = choose_database(db, os.environ, must_be_named=True)
    local = trials_that_may_use(url)
    leftovers, homes = asyncio.run(
        prune(
            url,
            keep.read(),
            idle_days,
            delete=delete,
            local_trials=local,
            lost_homes=lost_home or (),
            exists=is_in_place,
        )
    )
    for each in leftovers:
        print(f"{each.trial}\t{each.points}")
    for home in homes:
        print(f"Kept the points of the home {home}; if it is gone, name it with --lost-home", file=sys.stderr)
    total = f"trials: {len(leftovers)}, points: {sum(each.points for each in leftovers)}, from {url}"
    print(f"Deleted {total}" if delete else f"With --delete, this would delete {total}", file=sys.stderr)
