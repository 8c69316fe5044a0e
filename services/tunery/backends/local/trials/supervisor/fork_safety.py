"""Whether this process may be forked for trials. This takes Linux."""

import fcntl
import os
import sys
import threading
import time
from collections.abc import Collection
from contextlib import suppress

_WITHOUT_STATE = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")
_GPU_DRIVERS = ("/dev/nvidia", "/dev/kfd", "/dev/dri/", "/dev/dxg", "/dev/accel")
# Arrow's allocator, which pandas loads, provides for a fork.
_HARMLESS_THREADS = {"jemalloc_bg_thd"}
_LOOKS, _PAUSE_SECONDS = 20, 0.01


def open_files() -> dict[int, str]:
    found = {}
    for name in os.listdir("/proc/self/fd"):
        with suppress(OSError):
            found[int(name)] = os.readlink(f"/proc/self/fd/{name}")
    return found


def obstacle(own: Collection[int]) -> str:
    """What has happened that rules a fork out; or nothing. `own` are descriptors that no trial gets."""
    opened = {number: path for number, path in open_files().items() if number not in own}
    if any(path.startswith(_GPU_DRIVERS) for path in opened.values()):
        return "uses a GPU"
    if threading.active_count() > 1:
        return f"starts the thread {threading.enumerate()[-1].name}"
    if "grpc" in sys.modules and _threads() and "anon_inode:[eventpoll]" in opened.values():
        return "starts gRPC"
    # Trials would share its position, or the other end's state.
    for number, path in opened.items():
        if path not in _WITHOUT_STATE and not fcntl.fcntl(number, fcntl.F_GETFL) & os.O_APPEND:
            return f"leaves {path if path.startswith('/') else 'a connection or a pipe'} open"
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
        return "starts another process"
    return "starts a pool of threads, such as OpenMP's" if _threads_outlast_a_fork() else ""


def _threads_outlast_a_fork() -> bool:
    """OpenBLAS starts its threads as NumPy is imported, and ends them before a fork to start them again."""
    if not _threads():
        return False
    if (child := os.fork()) == 0:
        os._exit(0)
    os.waitpid(child, 0)
    # A thread that has been joined is listed a little longer.
    for _ in range(_LOOKS):
        if not _threads():
            return False
        time.sleep(_PAUSE_SECONDS)
    return True


def _threads() -> set[str]:
    """The names of all but this one."""
    names = set()
    for thread in set(os.listdir("/proc/self/task")) - {str(os.getpid())}:
        with suppress(OSError), open(f"/proc/self/task/{thread}/comm") as file:
            names.add(file.read().strip())
    return names - _HARMLESS_THREADS
