"""The one way to open a channel."""

import functools
from collections.abc import Callable
from typing import Any

import grpc

from tunery.rpc.credentials import Credentials

MAX_MESSAGE_BYTES = 64 * 1024 * 1024

CALL_TIMEOUT = 60.0
"""Seconds to allow a call, as Katib's controller does."""

MESSAGE_LIMITS = (
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.max_send_message_length", MAX_MESSAGE_BYTES),
)

_OPTIONS = (
    *MESSAGE_LIMITS,
    # By default gRPC backs off for up to two minutes, long after a restarted service is back.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 2000),
    # Our peers are on this machine or in this cluster, which a user's https_proxy does not reach.
    ("grpc.enable_http_proxy", 0),
    # Otherwise a new channel inherits the backoff of an earlier one to the same address.
    ("grpc.use_local_subchannel_pool", 1),
    # A peer whose node has vanished never closes its connection. Go servers hang up on more eager pings.
    ("grpc.keepalive_time_ms", 300_000),
    ("grpc.keepalive_timeout_ms", 20_000),
)


# Not gRPC's call credentials: they start a thread for each call, and need TLS, which a mesh may be providing.
class _Bearer:
    def __init__(self, token: str) -> None:
        self._header = _authorization(token)

    async def _call(self, continuation: Any, client_call_details: Any, request: Any) -> Any:
        metadata = grpc.aio.Metadata(*(client_call_details.metadata or ()), self._header)
        return await continuation(client_call_details._replace(metadata=metadata), request)


class _UnaryBearer(_Bearer, grpc.aio.UnaryUnaryClientInterceptor):
    intercept_unary_unary = _Bearer._call


class _StreamBearer(_Bearer, grpc.aio.UnaryStreamClientInterceptor):
    intercept_unary_stream = _Bearer._call


def open_channel(address: str, credentials: Credentials | None = None) -> grpc.aio.Channel:
    """A channel that connects on first use and reconnects by itself. The caller closes it.

    By default the credentials come from the TUNERY_CLIENT_* variables.
    """
    credentials = credentials or Credentials.from_environment()
    token = credentials.token
    interceptors: Any = [_UnaryBearer(token), _StreamBearer(token)] if token else None
    if credentials.authority is None:
        return grpc.aio.insecure_channel(address, options=_OPTIONS, interceptors=interceptors)
    name = [("grpc.ssl_target_name_override", credentials.server_name)] if credentials.server_name else []
    return grpc.aio.secure_channel(
        address, _tls(credentials), options=[*_OPTIONS, *name], interceptors=interceptors
    )


def blocking_method(address: str, method: str) -> Callable[..., bytes]:
    """A unary method from bytes to bytes, for code without an event loop. It keeps its channel open."""
    credentials = Credentials.from_environment()
    if credentials.authority is None:
        channel = grpc.insecure_channel(address, options=_OPTIONS)
    else:
        channel = grpc.secure_channel(address, _tls(credentials), options=_OPTIONS)
    metadata = (_authorization(credentials.token),) if credentials.token else ()
    return functools.partial(channel.unary_unary(method), metadata=metadata, timeout=CALL_TIMEOUT)


def _tls(credentials: Credentials) -> grpc.ChannelCredentials:
    return grpc.ssl_channel_credentials(credentials.authority, credentials.key, credentials.certificate)


def _authorization(token: str) -> tuple[str, str]:
    return "authorization", f"Bearer {token}"
