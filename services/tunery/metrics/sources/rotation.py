"""Finds a file again after it was renamed, copied or replaced, and the files that came after it."""

import errno
import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tunery.metrics.sources.open_files import OpenFile

_OPENING_BYTES = 256
_SAMPLE_BYTES = 4096
_SERIAL = r"[-._]([0-9][-0-9_.:T]*)"


class Mark(NamedTuple):
    """A place in a file. Inodes are reused and files rewritten, so the bytes before it identify it too."""

    inode: int = 0
    offset: int = 0
    opening: str = ""
    """The file's first bytes, in hexadecimal."""
    digest: str = ""
    modified: int = 0

    @classmethod
    def at(cls, file: OpenFile, offset: int, inode: int) -> "Mark":
        opening = file.read(0, min(offset, _OPENING_BYTES)).hex()
        return cls(inode, offset, opening, _digest(file, offset), file.status().st_mtime_ns)

    def fits(self, file: OpenFile) -> bool:
        return _digest(file, self.offset) == self.digest

    def is_beyond(self, file: OpenFile) -> bool:
        """Whether the file looks like the marked one, cut off before the mark."""
        opening = file.read(0, len(self.opening) // 2).hex()
        return file.status().st_size < self.offset and self.opening.startswith(opening)


def find(path: Path, live: OpenFile | None, mark: Mark, held: OpenFile | None) -> OpenFile | None:
    """The file that holds the mark: `live`, which is at `path` now, or what has become of an earlier one."""
    return next((file for file in _candidates(path, live, mark, held) if file and mark.fits(file)), None)


def _candidates(
    path: Path, live: OpenFile | None, mark: Mark, held: OpenFile | None
) -> Iterator[OpenFile | None]:
    if live and live.inode == mark.inode:
        yield live
    for entry, status in _listing(path.parent):
        if status.st_ino == mark.inode:
            yield OpenFile.if_present(entry)
    # A program that saves its whole history each time makes a new file that continues the old one.
    yield live
    yield held
    for entry, _ in sorted(_listing(path.parent), key=lambda each: -each[1].st_mtime_ns):
        if entry.name.startswith(path.name):
            yield OpenFile.if_present(entry)


def successor(path: Path, live: OpenFile | None, mark: Mark, current: OpenFile | None) -> OpenFile | None:
    """The next file with anything in it. `current` is the mark's file, if that still exists."""
    rotated = _rotated(path, current)
    inodes = [status.st_ino for _, status in rotated]
    if current and current.inode in inodes:
        later = rotated[inodes.index(current.inode) + 1 :]
    else:
        modified = current.status().st_mtime_ns if current else mark.modified
        later = [(entry, status) for entry, status in rotated if status.st_mtime_ns > modified]
    for entry, status in later:
        file = OpenFile.if_present(entry)
        if not file or file.inode != status.st_ino:
            raise BlockingIOError(errno.EAGAIN, "it is being rotated")
        # A copy that was made just before the last lines were read is too short to fit the mark.
        if status.st_size and (current or not mark.is_beyond(file)):
            return file
    return live if live and live.status().st_size else None


def is_rewritten(path: Path, current: OpenFile | None) -> bool:
    """Whether what was read is gone, with no sign of a rotation: not even a compressed copy is there."""
    # NFS keeps a deleted file that is still open under such a name.
    if current and current.status().st_nlink and not current.path.name.startswith(".nfs"):
        return False
    copy = re.compile(re.escape(path.name) + _SERIAL)
    return not any(copy.match(entry.name) for entry, _ in _listing(path.parent))


def _rotated(path: Path, current: OpenFile | None) -> list[tuple[Path, os.stat_result]]:
    """`metrics.log.2`, `metrics.log-20300131` and the like, oldest first."""
    pattern = re.compile(re.escape(path.name) + _SERIAL)
    # `metrics.1.log` may as well be another worker's, unless the file was seen to move to such a name.
    infixed = re.compile(re.escape(path.stem) + _SERIAL + re.escape(path.suffix))
    if current and infixed.fullmatch(current.path.name):
        pattern = infixed
    found = []
    for entry, status in _listing(path.parent):
        if match := pattern.fullmatch(entry.name):
            # Where times tie: a higher count is older, and a later date is newer.
            count = int(match[1]) if match[1].isdigit() and len(match[1]) < 6 else 0
            found.append(((status.st_mtime_ns, -count, entry.name), (entry, status)))
    return [each for _, each in sorted(found)]


def _listing(folder: Path) -> list[tuple[Path, os.stat_result]]:
    """A file that is renamed during a listing can be missed, so two listings must agree."""
    earlier = None
    for _ in range(5):
        files = []
        with suppress(FileNotFoundError, PermissionError), os.scandir(folder) as entries:
            for entry in entries:
                with suppress(FileNotFoundError):
                    if entry.is_file(follow_symlinks=False):
                        files.append((Path(entry.path), entry.stat()))
        identities = {(entry, status.st_ino) for entry, status in files}
        if identities == earlier:
            break
        earlier = identities
    return files


def _digest(file: OpenFile, offset: int) -> str:
    size = min(offset, _SAMPLE_BYTES)
    return hashlib.blake2b(file.read(0, size) + file.read(offset - size, size), digest_size=8).hexdigest()
