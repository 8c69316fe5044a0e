import os
from pathlib import Path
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
    cluster_credentials: Annotated[Path | None, typer.Option(hidden=True)] = None,
    only_namespace: Annotated[str | None, typer.Option(hidden=True)] = None,
    check_callers: Annotated[bool, typer.Option(hidden=True)] = True,
    plain_text: Annotated[bool, typer.Option(hidden=True)] = True,
) -> None:
    """Store and serve trials' metrics, as Katib's DB manager does."""
    import asyncio
    import socket

    from tunery.db_manager.environment import choose_database, skips_initialization
    from tunery.db_manager.service import serve_db_manager

    url, initialize = choose_database(db, os.environ), not skips_initialization(os.environ)
    if cluster_credentials:
        from tunery.backends.kubernetes.db_access.service import ClusterAccess, serve_in_cluster

        access = ClusterAccess(cluster_credentials, only_namespace, check_callers, needs_tls=not plain_text)
        asyncio.run(serve_in_cluster(url, options, access, initialize=initialize))
    else:
        reports = None if reports_fd is None else socket.socket(fileno=reports_fd)
        asyncio.run(serve_db_manager(url, options, initialize=initialize, reports=reports))
