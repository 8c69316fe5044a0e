"""Writes the files of a tuned function into an experiment's folder.

A data file is named after its content, and experiments that use the same one hold hard links to it. So it
is stored once, each folder is whole by itself, and the room is free once the last of them is deleted.
"""

import os
import pickle
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from tunery.backends.local.store.home import ExperimentFolder
from tunery.errors import TemporaryError
from tunery.trial import data_files, function_file


def write_files(folder: ExperimentFolder, files: Mapping[str, bytes | memoryview]) -> None:
    """All or none. They replace those of the same name, and data that no function uses any more goes."""
    staged = {}
    try:
        folder.path.mkdir(parents=True, exist_ok=True)
        # The data first, so that no function names a file that is not there yet.
        for name in sorted(files, key=lambda name: not name.startswith(data_files.PREFIX)):
            path, content = folder.path / name, files[name]
            is_data = name.startswith(data_files.PREFIX)
            if is_data and _is_whole(path, content):
                continue
            # A trial that outlived its controller may be reading the old file.
            staged[path] = partial = folder.path / f"{name}.partial"
            partial.unlink(missing_ok=True)
            if not (is_data and _link(folder, name, content, partial)):
                _write(partial, content)
    except BaseException as error:
        for partial in staged.values():
            partial.unlink(missing_ok=True)
        with suppress(OSError):
            folder.path.rmdir()
        if not isinstance(error, OSError):
            raise
        megabytes = sum(map(len, files.values())) / 1e6
        raise TemporaryError(
            f"the function and its data, {megabytes:.0f} MB, cannot be stored in {folder.home.path}: "
            f"{error.strerror}. Make room, choose another home, or load the data inside the function"
        ) from None
    for path, partial in staged.items():
        partial.replace(path)
    if files:
        _remove_unused_data(folder.path)


def remove_other_functions(folder: ExperimentFolder, files: Mapping[str, object]) -> None:
    """Those of earlier revisions, with the data that only they use."""
    if files:
        for path in folder.path.glob(function_file.file_name("*")):
            if path.name not in files:
                path.unlink()
        _remove_unused_data(folder.path)


def _is_whole(path: Path, content: bytes | memoryview) -> bool:
    with suppress(OSError):
        return path.stat().st_size == len(content)
    return False


def _link(folder: ExperimentFolder, name: str, content: bytes | memoryview, target: Path) -> bool:
    for other in folder.path.parent.glob(f"*/{name}"):
        # It may be deleted meanwhile, and some file systems have no links.
        with suppress(OSError):
            if _is_whole(other, content):
                target.hardlink_to(other)
                return True
    return False


def _write(path: Path, content: bytes | memoryview) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _remove_unused_data(folder: Path) -> None:
    used: set[str] = set()
    for path in folder.glob(function_file.file_name("*")):
        with suppress(EOFError, pickle.UnpicklingError), path.open("rb") as file:
            used.update(pickle.load(file).get("data", ()))
    for path in folder.glob(f"{data_files.PREFIX}*"):
        if path.name not in used:
            path.unlink()
