"""HOST:PORT, and the path of a Unix socket."""

import ipaddress
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from tunery.errors import InvalidInput

_HOST = re.compile(r"[\w.:%-]*")


def split_host_and_port(text: str) -> tuple[str, int | None]:
    """Of `HOST`, `HOST:PORT`, `[IPV6]:PORT` or `:PORT`. The host is in lower case. Raises ValueError."""
    parts = urlsplit(f"//{text}")
    host = parts.hostname or ""
    if parts.netloc != text or "@" in text or text.endswith(":") or not _HOST.fullmatch(host):
        raise ValueError("it holds more than a host and a port")
    return host, parts.port


class Address(NamedTuple):
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> "Address":
        """Read `HOST:PORT` or `[IPV6]:PORT`. With no host, it is loopback."""
        with suppress(ValueError):
            host, port = split_host_and_port(text if ":" in text else f":{text}")
            if port is not None:
                return cls(host or "127.0.0.1", port)
        raise InvalidInput(f"{text!r} is not an address: write HOST:PORT, such as 127.0.0.1:6789")

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    @property
    def is_wildcard(self) -> bool:
        """Either spelling means every address of both families, as it does to gRPC."""
        return self.host in ("0.0.0.0", "::")

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


class SocketPath(NamedTuple):
    """A Unix socket, which gRPC and grpcurl spell `unix:///PATH`."""

    path: Path

    @classmethod
    def of(cls, text: str) -> "SocketPath | None":
        return cls(Path(unquote(text.removeprefix("unix://")))) if text.startswith("unix:///") else None

    @property
    def for_reports(self) -> "SocketPath":
        """Where the DB manager that listens here takes the calls to its port."""
        return SocketPath(self.path.with_name("reports"))

    def __str__(self) -> str:
        return f"unix://{quote(str(self.path))}"
