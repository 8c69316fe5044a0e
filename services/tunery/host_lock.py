"""Keeps a folder on a network file system to one host at a time.

SQLite's write-ahead log is indexed in shared memory, which two hosts do not share, so even a reader on a
second host can damage a database. Some mounts keep file locks to one host too, so none is relied on across
hosts: a host says that it is there with a file of its name, and its own processes count each other with a
shared lock on that.
"""

import fcntl
import functools
import os
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from tunery.errors import Refused

HOSTS_FOLDER = "tunery-hosts"

_MOUNTS = Path("/proc/self/mountinfo")
_NETWORK_TYPES = frozenset(
    {"9p", "afs", "beegfs", "ceph", "cifs", "fuse", "gfs2", "gpfs", "lustre", "nfs", "nfs4", "ocfs2"}
    | {"panfs", "pvfs2", "smb3", "virtiofs", "wekafs"}
)
_TRIES = 4


class HeldByAnotherHost(Refused):
    reason = "HeldByAnotherHost"

    def __init__(self, record: Path) -> None:
        super().__init__(
            f"{record.parent.parent} is on a network file system, and in use by the host {record.name}: "
            f"run the command there. Any tunery command on {record.name} frees it once nothing runs. "
            f"If that host is down, remove {record}; doing so while it runs can damage the databases"
        )


def host_name() -> str:
    return os.uname().nodename


class HostLock:
    """Raises HeldByAnotherHost. On a local disk it does nothing."""

    def __init__(self, folder: Path) -> None:
        self._record = folder / HOSTS_FOLDER / quote(host_name(), safe="")
        self.descriptor: int | None = None
        """A process that inherits it keeps the folder for this host."""
        # To the file server the folder is local, and only its clients' records tell otherwise.
        if not (os.path.isdir(self._record.parent) or is_on_network(folder)):
            return
        for tries_left in reversed(range(_TRIES)):
            # Of two hosts that come at once, each writes before it looks, so at most one sees nobody.
            with suppress(OSError):  # A folder that is full or read-only can still be read.
                self._enter()
            if not (others := self._others()):
                return
            self.close()
            if tries_left:
                time.sleep(os.urandom(1)[0] / 2560)
        raise HeldByAnotherHost(others[0])

    def close(self) -> None:
        """The host's last holder removes its record."""
        if self.descriptor is None:
            return
        os.close(self.descriptor)
        self.descriptor = None
        with suppress(OSError), self._record.open("r+b") as record:
            fcntl.flock(record, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if self._is_current(record.fileno()):
                self._record.unlink()

    __del__ = close

    def _enter(self) -> None:
        self._record.parent.mkdir(exist_ok=True)
        while self.descriptor is None:
            with open(self._record, "a+b") as record:
                fcntl.flock(record, fcntl.LOCK_SH)
                if self._is_current(record.fileno()):
                    self.descriptor = os.dup(record.fileno())

    def _is_current(self, descriptor: int) -> bool:
        """The last holder may have removed the file between its opening and its locking."""
        try:
            return os.path.samestat(os.fstat(descriptor), self._record.stat())
        except FileNotFoundError:
            return False

    def _others(self) -> list[Path]:
        # NFS gives a file that is removed while open a name that begins with a dot.
        return sorted(each for each in self._record.parent.glob("[!.]*") if each != self._record)


def is_on_network(folder: Path) -> bool:
    try:
        return _is_network_device(folder.stat().st_dev)
    except OSError:
        return False


@functools.cache
def _is_network_device(device: int) -> bool:
    number = f"{os.major(device)}:{os.minor(device)}"
    mounts = _MOUNTS.read_text(errors="replace").split("\n")
    types = [line.partition(" - ")[2].split(" ")[0] for line in mounts if line.split(" ")[2:3] == [number]]
    # A container's own root may be FUSE too.
    return any(each.partition(".")[0] in _NETWORK_TYPES and "overlay" not in each for each in types)
