"""Maintain the database that holds trials' metrics."""

from typing import Annotated

import typer

DatabaseOption = Annotated[
    str | None,
    typer.Option(
        "--db",
        metavar="URL",
        envvar="TUNERY_DB",
        help="sqlite:///path, mysql://user:password@host:port/name or postgresql://... "
        "By default, what Katib's DB_NAME and its other variables say, or else $TUNERY_HOME/metrics.db.",
    ),
]
