"""Hand a parent's checkpoint folder to its child, whole or not at all."""

import glob
import os
import secrets
import shutil
import stat
from pathlib import Path

from tunery.errors import CheckpointMissing, TemporaryError


def copy_checkpoint(source: Path, target: Path, *, for_any_user: bool = False) -> None:
    """Make `target` a copy of the folder `source`, which must hold a file, or CheckpointMissing is raised.

    A target that holds anything is left alone, so the call may be repeated after a crash and after the
    child has started. The copy is built beside the target and renamed, so the target cannot be a mount
    point. `for_any_user` opens it to a trial that runs under another user id. Raises TemporaryError.
    """
    try:
        if _holds_anything(target):
            return
        if not _holds_a_file(source):
            state = "empty" if source.is_dir() else "missing"
            raise CheckpointMissing(
                f"its parent's checkpoint, {source}, is {state}, so it would train from nothing: each trial "
                "must save its checkpoint in suggestion_trial_dir before it ends, and the folder must stay "
                "until its children have started"
            )
        _copy_then_rename(source.absolute(), target.absolute(), for_any_user)
    except OSError as error:
        raise _failure(f"copy the checkpoint {source} to {target}", error) from error


def make_checkpoint_folder(target: Path, *, for_any_user: bool = False) -> None:
    """The empty folder of a trial that has no parent. Raises TemporaryError."""
    try:
        if not target.is_dir():
            target.mkdir(parents=True, exist_ok=True)
            if for_any_user:
                target.chmod(0o777)
    except OSError as error:
        raise _failure(f"create the checkpoint folder {target}", error) from error


def _failure(action: str, error: OSError) -> TemporaryError:
    return TemporaryError(f"cannot {action}: {error}", reason="CheckpointNotCopied")


def _holds_anything(folder: Path) -> bool:
    return folder.is_dir() and any(folder.iterdir())


def _holds_a_file(folder: Path) -> bool:
    entries = folder.iterdir() if folder.is_dir() else ()
    return any(
        each.exists() if each.is_symlink() else each.is_file() or _holds_a_file(each) for each in entries
    )


def _copy_then_rename(source: Path, target: Path, for_any_user: bool) -> None:
    prefix = f".{target.name}.partial-"
    partial = target.with_name(prefix + secrets.token_hex(4))
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        _copy_tree(source, partial, (source, target), for_any_user)
        partial.rename(target)
    except OSError:
        # Another caller may have finished the same copy first, and removed ours.
        if not _holds_anything(target):
            raise
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    for abandoned in target.parent.glob(f"{glob.escape(prefix)}*"):
        shutil.rmtree(abandoned, ignore_errors=True)


def _copy_tree(folder: Path, copy: Path, roots: tuple[Path, Path], for_any_user: bool) -> None:
    """Links are copied and never followed. Sockets, pipes and devices hold no state and are left out."""
    copy.mkdir()
    for entry in folder.iterdir():
        mode = entry.lstat().st_mode
        twin = copy / entry.name
        if stat.S_ISLNK(mode):
            twin.symlink_to(_moved(entry.readlink(), *roots))
        elif stat.S_ISDIR(mode):
            _copy_tree(entry, twin, roots, for_any_user)
        elif stat.S_ISREG(mode):
            # Training code often takes the newest file for the latest checkpoint, so times are kept.
            shutil.copy2(entry, twin)
            twin.chmod(mode & 0o777 | (0o666 if for_any_user else 0))
            _flush(twin)
    shutil.copystat(folder, copy)
    copy.chmod(0o777 if for_any_user else stat.S_IMODE(folder.stat().st_mode) | stat.S_IRWXU)
    _flush(copy)


def _moved(link: Path, source: Path, target: Path) -> Path:
    """A link such as `latest` must lead into the copy, or the child would write over its parent."""
    return target / link.relative_to(source) if link.is_relative_to(source) else link


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
