"""HOST:PORT."""

import ipaddress
import re
from typing import NamedTuple

from tunery.errors import InvalidInput

_FORM = re.compile(r"(?:(?:(?P<host>[\w.-]*)|\[(?P<ipv6>[\w:.%]+)\]):)?(?P<port>[0-9]{1,5})")


class Address(NamedTuple):
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> "Address":
        """Read `HOST:PORT` or `[IPV6]:PORT`. With no host, it is loopback."""
        match = _FORM.fullmatch(text)
        if not match or int(match["port"]) > 65535:
            raise InvalidInput(f"{text!r} is not an address: write HOST:PORT, such as 127.0.0.1:6789")
        return cls(match["host"] or match["ipv6"] or "127.0.0.1", int(match["port"]))

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"
