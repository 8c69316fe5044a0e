"""Files that another process is writing."""

import errno
import os
import stat
import weakref
from pathlib import Path

from tunery.errors import TemporaryError

_LASTING_ERRORS = (
    errno.EACCES,
    errno.EPERM,
    errno.EISDIR,
    errno.ENOTDIR,
    errno.ELOOP,
    errno.ENAMETOOLONG,
    errno.ENXIO,
)


class OpenFile:
    """A regular file, open until nothing refers to it."""

    def __init__(self, path: Path) -> None:
        # Without O_NONBLOCK, opening a named pipe would wait for a writer.
        self._descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        weakref.finalize(self, os.close, self._descriptor)
        status = self.status()
        if not stat.S_ISREG(status.st_mode):
            raise OSError(errno.EISDIR, "not a regular file")
        self.path = path
        self.inode = status.st_ino

    @classmethod
    def if_present(cls, path: Path) -> "OpenFile | None":
        try:
            return cls(path)
        except FileNotFoundError:
            return None

    def status(self) -> os.stat_result:
        return os.fstat(self._descriptor)

    def read(self, offset: int, size: int) -> bytes:
        return os.pread(self._descriptor, size, offset)


def is_lasting(error: OSError) -> bool:
    """Whether waiting is of no use, so that the trial should end with the cause instead."""
    return error.errno in _LASTING_ERRORS


def unreadable(path: Path, error: OSError) -> TemporaryError:
    return TemporaryError(
        f"cannot read {path}: {(error.strerror or str(error)).lower()}", reason="MetricsUnreadable"
    )
