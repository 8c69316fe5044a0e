"""The options that every gRPC `serve` command has."""

import functools
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

if TYPE_CHECKING:
    from tunery.rpc.server import ServerOptions

LogLevel = Annotated[
    Literal["debug", "info", "warning", "error"],
    typer.Option(envvar="TUNERY_LOG_LEVEL", help="debug logs every call."),
]
LogFormat = Annotated[
    Literal["auto", "json", "text"],
    typer.Option(envvar="TUNERY_LOG_FORMAT", help="auto is text on a terminal and JSON elsewhere."),
]


def _prepare(
    listen: Annotated[str, typer.Option(metavar="HOST:PORT", help="Where to listen; port 0 picks one.")],
    log_level: LogLevel = "info",
    log_format: LogFormat = "auto",
    supervised: Annotated[bool, typer.Option(hidden=True)] = False,
) -> "ServerOptions":
    from tunery.logs import configure_logging
    from tunery.rpc.server import ServerOptions

    configure_logging(log_level, log_format)
    return ServerOptions(listen=listen, supervised=supervised)


def server_command(*, port: int) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the shared options. It receives them, with logging set up, as its first argument."""
    shared = dict(inspect.signature(_prepare).parameters)
    shared["listen"] = shared["listen"].replace(default=f"127.0.0.1:{port}")

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(function)
        def command(**values: Any) -> None:
            options = _prepare(**{name: values.pop(name) for name in shared})
            function(options, **values)

        own = list(inspect.signature(function).parameters.values())[1:]
        parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *shared.values())]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        return command

    return decorate
