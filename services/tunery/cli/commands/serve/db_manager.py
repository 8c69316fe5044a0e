import os
from typing import TYPE_CHECKING, Annotated

import typer

from tunery.cli.commands.db import DatabaseOption
from tunery.cli.server_options import server_command

if TYPE_CHECKING:
    from tunery.rpc.server import ServerOptions


@server_command(port=6789)
def command(
    options: "ServerOptions",
    db: DatabaseOption = None,
    reports_fd: Annotated[int | None, typer.Option(hidden=True)] = None,
) -> None:
    """Store and serve trials' metrics, as Katib's DB manager does."""
    import asyncio
    import socket

    from tunery.db_manager.environment import choose_database, skips_initialization
    from tunery.db_manager.service import serve_db_manager

    url = choose_database(db, os.environ)
    reports = None if reports_fd is None else socket.socket(fileno=reports_fd)
    asyncio.run(
        serve_db_manager(url, options, initialize=not skips_initialization(os.environ), reports=reports)
    )
