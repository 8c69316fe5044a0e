"""Maintain the database that holds trials' metrics."""

from typing import Annotated

import typer

from tunery.cli.database_option import refuse_password

DatabaseOption = Annotated[
    str | None,
    typer.Option(
        "--db",
        metavar="URL",
        envvar="TUNERY_DB",
        callback=refuse_password,
        help="sqlite:///path, mysql://user@host:port/name or postgresql://... "
        "By default, what Katib's DB_NAME and its other variables say, or else $TUNERY_HOME/metrics.db.",
    ),
]
