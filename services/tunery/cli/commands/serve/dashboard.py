from pathlib import Path
from typing import Annotated

import typer

from tunery.cli.dashboard_options import DEFAULT_LISTEN, AllowHost, Listen, Steer


def command(
    db_manager: Annotated[str, typer.Option(metavar="HOST:PORT", help="Where trials' points are read.")],
    listen: Listen = DEFAULT_LISTEN,
    allow_host: AllowHost = None,
    steer: Steer = False,
    namespace: Annotated[str | None, typer.Option(metavar="NAME", help="Show no other namespace.")] = None,
    tls_listen: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Also serve HTTPS here.")
    ] = None,
    tls_cert: Annotated[Path | None, typer.Option(metavar="FILE", help="Its PEM certificate chain.")] = None,
    tls_key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="That certificate's private key.")
    ] = None,
) -> None:
    """Run a cluster's dashboard, where each viewer signs in with a Kubernetes token."""
    import logging
    from contextlib import suppress

    from tunery.dashboard.server import serve_viewers
    from tunery.errors import InvalidInput
    from tunery.interrupts import run_interruptibly
    from tunery.logs import configure_logging
    from tunery.rpc.address import Address
    from tunery.rpc.http import server_context

    def listening(url: str) -> None:
        logging.getLogger(__name__).info("listening", extra={"url": url})

    configure_logging()
    address, points = Address.parse(listen), Address.parse(db_manager)
    tls = None
    if tls_listen and tls_cert and tls_key:
        tls = Address.parse(tls_listen), server_context(tls_cert, tls_key)
    elif tls_listen or tls_cert or tls_key:
        raise InvalidInput("HTTPS needs all of --tls-listen, --tls-cert and --tls-key")
    with suppress(KeyboardInterrupt):
        run_interruptibly(
            serve_viewers(address, allow_host or [], namespace, points, listening, tls, steer=steer)
        )
