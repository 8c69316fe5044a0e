"""Which user is at the other end of a loopback connection. Katib's clients cannot send a token."""

import socket
import struct
import sys
from contextlib import suppress

CAN_TELL_USERS = sys.platform == "linux"

# gRPC's clients reach an IPv4 address through an IPv6 socket.
_PREFIXES = {"/proc/net/tcp6": bytes(10) + b"\xff\xff", "/proc/net/tcp": b""}
# A table is read a page at a time, and may skip a line while other sockets close.
_READINGS = 3


def user_of_peer(own: tuple[str, int], peer: tuple[str, int]) -> int | None:
    """None if no process of this machine holds that end."""
    for table, prefix in [*_PREFIXES.items()] * _READINGS:
        ends = f" {_spelt(prefix, *peer)} {_spelt(prefix, *own)} "
        with suppress(FileNotFoundError), open(table) as lines:
            for line in lines:
                if ends in line:
                    user, _, inode = line.split()[7:10]
                    # A socket that its process has closed is listed as root's, with no inode.
                    if inode != "0":
                        return int(user)
    return None


def _spelt(prefix: bytes, host: str, port: int) -> str:
    words = struct.iter_unpack("=I", prefix + socket.inet_aton(host))
    return "".join(f"{word:08X}" for (word,) in words) + f":{port:04X}"
