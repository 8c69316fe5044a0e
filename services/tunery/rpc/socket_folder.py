"""A folder for a private service's sockets, which only this user can enter.

It is not in the home, whose path may be too long for a socket, and whose file system may have none.
"""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from tunery.errors import TemporaryError

# A socket's whole path may have 103 bytes on macOS.
_MAX_PARENT_BYTES = 64


def socket_folder(earlier: Path | None) -> Path:
    """The earlier folder again, so that an address stays valid, unless another user has taken its name."""
    if earlier:
        with suppress(OSError):
            earlier.mkdir(0o700, exist_ok=True)
            if earlier.lstat().st_uid == os.geteuid():
                return earlier
    causes = []
    # /tmp may be read-only in a container, or on the full disk that a deletion is to make room on.
    for parent in ("/tmp", os.environ.get("TMPDIR", ""), "/dev/shm"):
        if os.path.isabs(parent) and len(os.fsencode(parent)) <= _MAX_PARENT_BYTES:
            try:
                return Path(tempfile.mkdtemp(prefix="tunery-", dir=parent))
            except OSError as error:
                causes.append(f"{parent}: {error.strerror}")
    raise TemporaryError(
        f"cannot make a folder for sockets ({'; '.join(causes)}); "
        f"set TMPDIR to a local folder whose path has at most {_MAX_PARENT_BYTES} bytes",
        reason="ServiceNotStarting",
    )
