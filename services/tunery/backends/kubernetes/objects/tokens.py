"""The tokens of one install. Each is a subject with its signature, so nothing has to store them."""

import hmac
from pathlib import Path

from tunery.errors import InvalidInput

SIGNING_KEY = "signing-key"
"""Its key in the install's Secret, and so its file's name."""
OPERATOR = "operator"


def workload_subject(namespace: str, trial_name: str = "") -> str:
    """It reads its namespace's points, and reports for the trial if it has one."""
    return f"workload/{namespace}/{trial_name}"


def server_subject(host: str) -> str:
    """The operator, towards one server in a user's pod. Whoever runs that pod gains nothing by seeing it."""
    return f"server/{host}"


class Tokens:
    def __init__(self, key: bytes) -> None:
        self._key = key

    @classmethod
    def read(cls, folder: Path) -> "Tokens":
        try:
            key = (folder / SIGNING_KEY).read_bytes()
        except OSError as error:
            raise InvalidInput(f"cannot read {folder / SIGNING_KEY}: {error.strerror}") from None
        if not key:
            raise InvalidInput(f"{folder / SIGNING_KEY} is empty, so anyone could make tokens")
        return cls(key)

    def sign(self, subject: str) -> str:
        return f"{subject}:{hmac.digest(self._key, subject.encode(errors='replace'), 'sha256').hex()}"

    def subject(self, token: str) -> str | None:
        """None if it is not one of ours."""
        subject = token.rpartition(":")[0]
        return subject if token.isascii() and hmac.compare_digest(token, self.sign(subject)) else None
