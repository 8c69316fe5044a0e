"""Deciding on a call by who makes it, where one token for everyone will not do."""

import hashlib
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, cast
from urllib.parse import unquote

import grpc

from tunery.errors import Forbidden

Context = grpc.aio.ServicerContext[Any, Any]
Guard = Callable[[str, Any, Context], Awaitable[None]]
"""Is given a call's path, request and context before its servicer is, and raises Forbidden to refuse it."""

# Not all of loopback: Istio's proxy passes everyone's calls on from 127.0.0.6.
_PORT_FORWARD = ("127.0.0.1", "::1")


def peer_host(peer: str) -> str:
    """Of gRPC's `ipv4:HOST:PORT` or `ipv6:[HOST]:PORT`."""
    return unquote(peer).partition(":")[2].rpartition(":")[0].strip("[]").removeprefix("::ffff:")


def is_port_forward(peer: str) -> bool:
    """The call comes from inside this pod, which is where the kubelet ends a port-forward."""
    return peer_host(peer) in _PORT_FORWARD


def is_encrypted(context: Context) -> bool:
    return b"ssl" in context.auth_context().get("transport_security_type", ())


def bearer_token(metadata: object) -> str | None:
    for key, value in cast("Iterable[tuple[str, str]]", metadata or ()):
        if key == "authorization":
            scheme, _, token = value.partition(" ")
            return token if scheme.lower() == "bearer" else ""
    return None


def token_digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def operator_only(digest: str) -> Guard:
    """For a server in a user's pod. Anyone may read the pod's spec, so it holds the token's digest only."""

    async def guard(_path: str, _request: object, context: Context) -> None:
        token = bearer_token(context.invocation_metadata()) or ""
        if token_digest(token) != digest and not is_port_forward(context.peer()):
            raise Forbidden("this port answers only the operator: call it through `kubectl port-forward`")

    return guard
