"""The chaos run's small disks: file systems in memory, which only a mount namespace of its own can see."""

import errno
import os
import subprocess
from contextlib import contextmanager


class SmallDisk:
    def __init__(self, folder):
        self._filler = folder / "filler"

    @property
    def is_full(self):
        return self._filler.exists()

    def fill(self):
        """Called again, it takes what has been freed since."""
        assert os.path.ismount(self._filler.parent), "this would fill the machine's own disk"
        with open(self._filler, "ab", buffering=0) as file:
            try:
                while True:
                    file.write(bytes(1 << 20))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise

    def empty(self):
        self._filler.unlink(missing_ok=True)


@contextmanager
def small_disk(folder, megabytes):
    """For a process that `tests.support.mounts.in_own_mounts` has started."""
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", folder], check=True)
    try:
        yield SmallDisk(folder)
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)
