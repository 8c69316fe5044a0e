"""Mount namespaces, in which a test can have a disk of its own to fill."""

import functools
import os
import shutil
import subprocess
import tempfile


@functools.cache
def in_own_mounts():
    """The words to put before a command so that it may mount a tmpfs, unseen; none if that is not allowed."""
    words = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    with tempfile.TemporaryDirectory() as folder:
        probe = [*words, "mount", "-t", "tmpfs", "tmpfs", folder]
        works = shutil.which("unshare") and not subprocess.run(probe, capture_output=True).returncode
    return words if works else []
