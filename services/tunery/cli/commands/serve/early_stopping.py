from typing import TYPE_CHECKING

from tunery.cli.server_options import server_command

if TYPE_CHECKING:
    from tunery.rpc.server import ServerOptions


@server_command(port=6788)
def command(options: "ServerOptions") -> None:
    """Serve the EarlyStopping service, which says when a running trial is no longer worth its cost."""
    import asyncio

    from tunery.rpc.address import SocketPath
    from tunery.rpc.server import serve
    from tunery.suggestion.early_stopping import early_stopping_services

    services = early_stopping_services(reads_sockets=bool(SocketPath.of(options.listen)))
    asyncio.run(serve(services, options))
