from pathlib import Path
from typing import Annotated

import typer

from tunery.cli.server_options import LogFormat, LogLevel


def command(
    config: Annotated[
        Path, typer.Option(metavar="FILE", help="The operator's configuration, which the chart writes.")
    ],
    listen: Annotated[
        str, typer.Option(metavar="HOST:PORT", help="Where to serve /healthz, /readyz and /metrics.")
    ] = "127.0.0.1:8080",
    context: Annotated[
        str | None, typer.Option(metavar="NAME", help="The kubeconfig's context, outside a cluster.")
    ] = None,
    log_level: LogLevel = "info",
    log_format: LogFormat = "auto",
) -> None:
    """Run the Kubernetes operator."""
    import asyncio

    from tunery.backends.kubernetes.operator.config import load_config
    from tunery.backends.kubernetes.operator.main import operate
    from tunery.logs import configure_logging
    from tunery.rpc.address import Address

    configure_logging(log_level, log_format)
    asyncio.run(operate(load_config(config), Address.parse(listen), context))
