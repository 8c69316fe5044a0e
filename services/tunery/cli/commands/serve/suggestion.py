from typing import TYPE_CHECKING, Annotated

import typer

from tunery.cli.server_options import server_command

if TYPE_CHECKING:
    from tunery.rpc.server import ServerOptions


@server_command(port=6789)
def command(
    options: "ServerOptions",
    algorithm: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Serve this algorithm only. By default, whichever is asked for."),
    ] = None,
) -> None:
    """Serve the Suggestion service, which proposes the next points to try."""
    import asyncio

    from tunery.rpc.server import serve
    from tunery.suggestion.servicer import suggestion_services, use_one_math_thread

    use_one_math_thread()
    asyncio.run(serve(suggestion_services(algorithm), options))
