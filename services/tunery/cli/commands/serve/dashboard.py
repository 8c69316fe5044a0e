from typing import Annotated

import typer

from tunery.cli.dashboard_options import DEFAULT_LISTEN, AllowHost, Listen


def command(
    db_manager: Annotated[str, typer.Option(metavar="HOST:PORT", help="Where trials' points are read.")],
    listen: Listen = DEFAULT_LISTEN,
    allow_host: AllowHost = None,
    namespace: Annotated[str | None, typer.Option(metavar="NAME", help="Show no other namespace.")] = None,
) -> None:
    """Run a cluster's dashboard, where each viewer signs in with a Kubernetes token."""
    import logging
    from contextlib import suppress

    from tunery.dashboard.server import serve_viewers
    from tunery.interrupts import run_interruptibly
    from tunery.logs import configure_logging
    from tunery.rpc.address import Address

    def listening(url: str) -> None:
        logging.getLogger(__name__).info("listening", extra={"url": url})

    configure_logging()
    address, points = Address.parse(listen), Address.parse(db_manager)
    with suppress(KeyboardInterrupt):
        run_interruptibly(serve_viewers(address, allow_host or [], namespace, points, listening))
