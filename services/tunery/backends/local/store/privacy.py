"""Closes a home to other users: it holds logs, manifests' variables and pickled functions."""

import stat
from contextlib import suppress
from pathlib import Path

_OWN_PATTERNS = ("experiments", "locks", "metrics.db*", "tunery-hosts")


def make_private(home: Path) -> None:
    """A folder that serves other purposes too, as with `--home .`, keeps its mode. Only our entries close."""
    # Someone else's home, or one on a read-only disk, can still be read as it is.
    with suppress(OSError):
        if not (home / "locks").is_dir():
            return
        own = {path for pattern in _OWN_PATTERNS for path in home.glob(pattern)}
        marker = home / ".gitignore"
        made_by_us = marker.is_file() and marker.read_bytes() == b"*\n"
        is_shared = home.stat().st_mode & stat.S_ISVTX
        if not is_shared and (made_by_us or own == set(home.iterdir())):
            _close(home)
        for path in own:
            _close(path)


def _close(path: Path) -> None:
    with suppress(OSError):
        if (mode := stat.S_IMODE(path.stat().st_mode)) & 0o077:
            path.chmod(mode & ~0o077)
