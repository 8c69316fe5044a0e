"""File locks. The kernel frees one when its last holder dies, so a lock is never stale."""

import asyncio
import fcntl
import os
from contextlib import suppress
from pathlib import Path

_TRIES = 10
_TRIES_BEHIND_A_BRIEF_HOLDER = 400
_PAUSE_SECONDS = 0.05
_BRIEFLY = "briefly"


def try_lock(path: Path) -> int | None:
    """A descriptor, open for appending, that holds the file's lock; None if someone else does."""
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        os.close(descriptor)
        if isinstance(error, BlockingIOError):
            return None
        raise
    return descriptor


def is_locked(path: Path) -> bool:
    """Looking takes the lock for an instant, so a `try_lock` that fails deserves a second try."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except FileNotFoundError:
        return False
    try:
        return is_held(descriptor)
    finally:
        os.close(descriptor)


def is_held(descriptor: int) -> bool:
    """As `is_locked`, for a file that was opened to look, and is closed soon."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    return False


async def acquire(path: Path, *, briefly: bool = False) -> int | None:
    """As `try_lock`, but outlasts a probe by `is_locked`, and writes this process's id into the file.

    It also outlasts a holder that took the lock `briefly`, which is one that does not run the experiment.
    """
    tries = 0
    for _ in range(_TRIES_BEHIND_A_BRIEF_HOLDER):
        if (lock := try_lock(path)) is not None:
            # A full disk must not keep `delete` from making room.
            with suppress(OSError):
                os.ftruncate(lock, 0)
                os.write(lock, f"{os.getpid()}\n{_BRIEFLY * briefly}".encode())
            return lock
        if _BRIEFLY not in _content(path) and (tries := tries + 1) == _TRIES:
            break
        await asyncio.sleep(_PAUSE_SECONDS)
    return None


def announce_release(path: Path) -> None:
    """For the holder, whose run is over: from now on it holds the lock only briefly."""
    with suppress(OSError), path.open("a") as file:
        file.write(f"\n{_BRIEFLY}")


def holder(path: Path) -> str:
    """The id of the process that took the lock last."""
    return next(iter(_content(path)), "unknown")


def is_held_for_a_run(path: Path) -> bool:
    return is_locked(path) and _BRIEFLY not in _content(path)


def _content(path: Path) -> list[str]:
    with suppress(FileNotFoundError):
        return path.read_text().split()
    return []
