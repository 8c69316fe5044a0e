"""Taking a port, or saying why it cannot be had."""

import errno
import socket

import grpc

from tunery.errors import InvalidInput
from tunery.rpc.address import Address, SocketPath

# Without this, a second server would silently share the port and get half of the calls.
EXCLUSIVE_PORT = ("grpc.so_reuseport", 0)

_NOT_ON_THIS_MACHINE = (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT)


def cannot_listen(address: Address | SocketPath, option: str, error: Exception) -> InvalidInput:
    cause = (getattr(error, "strerror", None) or str(error)).lower()
    return InvalidInput(f"cannot listen on {address}: {cause}; choose another {option} address")


def bind(
    server: grpc.aio.Server, address: Address, option: str, tls: grpc.ServerCredentials | None = None
) -> Address:
    """Return the address with the port that was really bound."""
    try:
        _probe(address)
        port = server.add_secure_port(str(address), tls) if tls else server.add_insecure_port(str(address))
    except (OSError, UnicodeError) as error:
        raise cannot_listen(address, option, error) from None
    except RuntimeError:
        raise cannot_listen(address, option, OSError("the bind failed")) from None
    return address._replace(port=port)


def bind_socket(server: grpc.aio.Server, place: SocketPath, tls: grpc.ServerCredentials | None) -> None:
    try:
        server.add_secure_port(str(place), tls) if tls else server.add_insecure_port(str(place))
    except RuntimeError:
        raise cannot_listen(place, "--listen", OSError("the bind failed")) from None


def _probe(address: Address) -> None:
    # gRPC gives no cause for a failed bind, and is content with one of a name's several addresses.
    endpoints = socket.getaddrinfo(*address, type=socket.SOCK_STREAM)
    absent = 0
    for family, _, _, _, endpoint in endpoints:
        try:
            with socket.socket(family) as probe:
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                probe.bind(endpoint)
        except OSError as error:
            absent += 1
            if error.errno not in _NOT_ON_THIS_MACHINE or absent == len(endpoints):
                raise
