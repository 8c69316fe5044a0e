"""Whether the disk has room for the files that a trial writes by itself, whose errors only it gets to see."""

import ctypes
import errno
import glob
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from tunery.backends.local.store.home import Home

NO_ROOM = (errno.ENOSPC, errno.EDQUOT)

_RESERVED_BYTES = 64 * 1024
_KEEP_SIZE = 1
_FASTEST_BYTES_PER_SECOND = 4e9
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.002, 0.2
_PROBE_SECONDS = 1.0
_fallocate = ctypes.CDLL(None).fallocate if sys.platform == "linux" and sys.maxsize > 2**32 else None


def check_room(folder: str | Path, probe_bytes: int = 0) -> None:
    """Raises OSError if there is none. Only a probe that is written shows a quota."""
    if Home(Path(folder)).is_full():
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    if probe_bytes:
        probe = Path(folder, f".probe-{os.getpid()}")
        try:
            probe.write_bytes(os.urandom(probe_bytes))
        finally:
            probe.unlink(missing_ok=True)


class RoomWatch:
    """Looks as often as the disk could fill, and keeps room past each file's end for the time in between."""

    def __init__(self, folder: str, pattern: str) -> None:
        self._folder = folder
        self._pattern = pattern
        self._sizes: dict[str, int] = {}
        self._listed: list[str] = []
        self._next_look = self._next_listing = 0.0
        self._next_probe = time.monotonic() + _PROBE_SECONDS

    def look(self) -> float:
        """Returns the seconds until the next look. Raises OSError if a write may have failed."""
        now = time.monotonic()
        if now < self._next_look:
            return self._next_look - now
        is_probing = now >= self._next_probe
        if is_probing:
            self._next_probe = now + _PROBE_SECONDS
        self._check(is_probing)
        if now >= self._next_listing:
            self._listed = glob.glob(self._pattern, recursive=True)
            # A folder of events may hold much else, and listing it must not take over a core.
            self._next_listing = now + (time.monotonic() - now) * 50
        pause = _LONGEST_PAUSE
        with suppress(OSError):
            disk = os.statvfs(self._folder)
            if disk.f_blocks:
                pause = min(pause, disk.f_bavail * disk.f_frsize / _FASTEST_BYTES_PER_SECOND)
        for path in self._listed:
            with suppress(OSError):
                self._reserve(path)
        self._next_look = now + max(pause, _SHORTEST_PAUSE)
        return self._next_look - now

    def finish(self) -> None:
        """Once nothing writes any more: a last look, and what was reserved is given back."""
        try:
            self._check(is_probing=True)
        finally:
            for path in self._sizes:
                with suppress(OSError):
                    stat = os.stat(path)
                    os.truncate(path, stat.st_size)
                    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))

    def _check(self, is_probing: bool) -> None:
        try:
            check_room(self._folder, 4096 * is_probing)
        except OSError as error:
            if error.errno in NO_ROOM:
                raise

    def _reserve(self, path: str) -> None:
        size = os.stat(path).st_size
        if _fallocate and self._sizes.get(path) != size:
            file = os.open(path, os.O_WRONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
            self._sizes[path] = size
            # Where the file system cannot reserve, the looks must do.
            _fallocate(file, _KEEP_SIZE, ctypes.c_int64(size), ctypes.c_int64(_RESERVED_BYTES))
            os.close(file)
