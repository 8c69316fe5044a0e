"""What proves who we are, whichever way it was obtained."""

import math
import time
from dataclasses import dataclass

from tunery.errors import TemporaryError


@dataclass(frozen=True, repr=False)
class Identity:
    authorization: str = ""
    """The value of the header."""
    key_pair: bytes = b""
    """A client certificate and its key, in PEM."""
    expires: float = math.inf
    """In Unix time."""

    @property
    def is_expired(self) -> bool:
        return time.time() >= self.expires


def login_failed(message: str) -> TemporaryError:
    """Temporary, since the cause is often the network, and a running operator must try again."""
    return TemporaryError(message, reason="Unauthorized")
