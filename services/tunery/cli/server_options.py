"""The options that every gRPC `serve` command has."""

import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from tunery.cli.shared_options import with_shared_options
from tunery.errors import InvalidInput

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


def _file(variable: str, description: str) -> Any:
    # Typer's own check of the file would repeat the value, which may be a secret given by mistake.
    return typer.Option(
        envvar=variable, metavar="FILE", help=description, readable=False, rich_help_panel="Security"
    )


def _port(variable: str, description: str) -> Any:
    return typer.Option(envvar=variable, metavar="HOST:PORT", help=description, rich_help_panel="Monitoring")


def _prepare(
    listen: Annotated[str, typer.Option(metavar="HOST:PORT", help="Where to listen; port 0 picks one.")],
    tls_cert: Annotated[
        Path | None, _file("TUNERY_SERVER_TLS_CERT", "Serve TLS with this PEM certificate chain.")
    ] = None,
    tls_key: Annotated[Path | None, _file("TUNERY_SERVER_TLS_KEY", "The certificate's private key.")] = None,
    tls_client_ca: Annotated[
        Path | None, _file("TUNERY_SERVER_TLS_CLIENT_CA", "Require client certificates from this authority.")
    ] = None,
    tls_listen: Annotated[
        str | None,
        typer.Option(
            metavar="HOST:PORT",
            help="Serve TLS here, and plain text at --listen.",
            rich_help_panel="Security",
        ),
    ] = None,
    token_file: Annotated[
        Path | None,
        _file("TUNERY_SERVER_TOKEN_FILE", "Require this bearer token; or put it in TUNERY_SERVER_TOKEN."),
    ] = None,
    insecure: Annotated[
        bool,
        typer.Option(
            "--insecure",
            envvar="TUNERY_SERVER_INSECURE",
            help="Listen beyond loopback without TLS and a token or client certificates.",
            rich_help_panel="Security",
        ),
    ] = False,
    metrics_listen: Annotated[
        str | None, _port("TUNERY_SERVER_METRICS_LISTEN", "Serve Prometheus metrics here, over HTTP.")
    ] = None,
    health_listen: Annotated[
        str | None, _port("TUNERY_SERVER_HEALTH_LISTEN", "Also serve gRPC health here, without TLS.")
    ] = None,
    log_level: LogLevel = "info",
    log_format: LogFormat = "auto",
    supervised: Annotated[bool, typer.Option(hidden=True)] = False,
    operator_token_digest: Annotated[str | None, typer.Option(hidden=True)] = None,
) -> "ServerOptions":
    from tunery.logs import configure_logging
    from tunery.rpc.address import Address, SocketPath
    from tunery.rpc.guards import operator_only
    from tunery.rpc.secret_files import read_token
    from tunery.rpc.server import ServerOptions
    from tunery.rpc.tls import ServerTls

    configure_logging(log_level, log_format)
    if (tls_cert or tls_key or tls_client_ca or tls_listen) and not (tls_cert and tls_key):
        raise InvalidInput("TLS needs both --tls-cert and --tls-key")
    token = read_token(token_file, "--token-file", os.environ, "TUNERY_SERVER_TOKEN")
    knows_callers = bool(tls_cert and (token or tls_client_ca))
    ports = {
        "--listen": (listen, knows_callers and not tls_listen),
        "--tls-listen": (tls_listen, knows_callers),
    }
    for option, (place, is_protected) in ports.items():
        if place and not (
            is_protected or insecure or SocketPath.of(place) or Address.parse(place).is_loopback
        ):
            raise InvalidInput(
                f"{option}: other machines can reach {place}, so it needs TLS (--tls-cert and --tls-key) "
                "with --token-file or --tls-client-ca. If a network policy or a mesh protects it, add "
                "--insecure"
            )
    return ServerOptions(
        listen=listen,
        supervised=supervised,
        tls=ServerTls(tls_cert, tls_key, tls_client_ca) if tls_cert and tls_key else None,
        tls_listen=tls_listen,
        token=token,
        guard=operator_only(operator_token_digest) if operator_token_digest else None,
        metrics_listen=metrics_listen,
        health_listen=health_listen,
    )


def server_command(
    *, port: int, insecure: bool = False
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the shared options. It receives them, with logging set up, as its first argument."""
    shared = dict(inspect.signature(_prepare).parameters)
    shared["listen"] = shared["listen"].replace(default=f"127.0.0.1:{port}")
    shared["insecure"] = shared["insecure"].replace(default=insecure)

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        return with_shared_options(
            function, shared, lambda options, own: function(_prepare(**options), **own)
        )

    return decorate
