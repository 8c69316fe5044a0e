"""What happens to a trial's folder between its attempts, wherever it runs."""

import fcntl
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from tunery.suggestion.checkpoints import copy_checkpoint, make_checkpoint_folder


def set_aside(folder: Path, attempt: int, paths: Iterable[PurePosixPath | str]) -> None:
    """Move the paths into `attempt-N`, once: a later call leaves the next attempt's files alone."""
    if (earlier := folder / f"attempt-{attempt}").exists():
        return
    staging = earlier.with_suffix(".partial")
    staging.mkdir(exist_ok=True)
    for path in paths:
        if os.path.lexists(folder / path):
            (staging / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).rename(staging / path)
    staging.rename(earlier)


def prepare_on_volume(folder: Path, paths: Sequence[str], first_attempt: int, parent: Path | None) -> None:
    """Each pod of a trial calls this, perhaps at once and as another user than the one who will write."""
    for each in (folder.parent, folder):
        make_checkpoint_folder(each, for_any_user=True)
    with open(os.open(folder / ".lock", os.O_RDWR | os.O_CREAT, 0o666)) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if first_attempt:
            set_aside(folder, first_attempt - 1, paths)
        if parent:
            copy_checkpoint(parent / "checkpoint", folder / "checkpoint", for_any_user=True)
        for path in map(PurePosixPath, paths):
            for inside in (*reversed(path.parents), path):
                make_checkpoint_folder(folder / inside, for_any_user=True)


def checkpoint_mark(folder: Path) -> str:
    """Changes when a file in the folder does. Empty while there is none."""
    changes = []
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                status = os.lstat(os.path.join(parent, name))
                changes.append((status.st_mtime_ns, status.st_size))
    return f"{len(changes)}-{max(changes)[0]}-{sum(size for _, size in changes)}" if changes else ""
