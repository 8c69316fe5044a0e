"""The one way to open a channel."""

import grpc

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
)


def open_channel(address: str) -> grpc.aio.Channel:
    """A channel that connects on first use and reconnects by itself. The caller closes it."""
    return grpc.aio.insecure_channel(address, options=_OPTIONS)
