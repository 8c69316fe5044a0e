"""Points from a file of lines, which may appear late, be truncated or be rotated. It is polled."""

import asyncio
import errno
import json
import threading
import time
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from tunery.metrics.formats.lines import LineParser
from tunery.metrics.formats.prefilter import MAX_LINE_BYTES, whole_lines_end
from tunery.metrics.source import Batch, CollectionIssues, Point
from tunery.metrics.sources import rotation
from tunery.metrics.sources.open_files import OpenFile, is_lasting, unreadable
from tunery.metrics.sources.rotation import Mark
from tunery.timestamps import now

_BLOCK_BYTES = 128 * 1024
_SHORT_BYTES = 4096
_BATCH_BYTES = 32 * 1024 * 1024
_BATCH_POINTS = 2000
_BATCH_VALUE_LENGTH = 1024 * 1024
_BATCH_SECONDS = 0.25
_SAVING_SECONDS = 10.0
_SAMPLE_BYTES = 256 * 1024


@dataclass(slots=True)
class _Cursor:
    progress: int = 0
    """Grows with every byte of every file, and with a gap, so that no cursor comes twice."""
    mark: Mark = field(default_factory=Mark)
    in_long_line: bool = False
    behind: bool = False
    """The file was known to go on after the mark."""
    gap: str = ""
    parser: str = ""

    @classmethod
    def decode(cls, text: str) -> "_Cursor":
        if not text:
            return cls()
        progress, mark, *rest = json.loads(text)
        return cls(progress, Mark(*mark), *rest)

    def encode(self) -> str:
        fields = [self.progress, self.mark, self.in_long_line, self.behind, self.gap, self.parser]
        return json.dumps(fields, separators=(",", ":"))


class _Stamp(NamedTuple):
    inode: int
    size: int
    modified: int


class _Rewritten(Exception):
    """The file has other content in place of what was read."""


class FileSource:
    def __init__(
        self, name: str, path: Path, parser: LineParser, hint: str = "", *, may_be_rewritten: bool
    ) -> None:
        """Of a file that is rewritten only the last content counts: a fast trial would show no other."""
        self.name = name
        self._may_be_rewritten = may_be_rewritten
        self._path = path
        self._parser = parser
        self._has_parsed = False
        self._hint = hint
        self._held: OpenFile | None = None
        """Kept open, so that its last lines can be read even if it is deleted."""
        self._shorter_since: float | None = None
        self._note = ""
        self._rest = b""
        """What the last read found after its last whole line."""
        self._read_to: tuple[str, _Stamp | None] | None = None
        """The cursor after a read that caught up, and how the file stood before that read."""
        # A cancelled read goes on in its thread, and the parser has one state.
        self._lock = threading.Lock()

    async def read(self, cursor: str, *, final: bool, succeeded: bool = False) -> Batch:
        stamp = self._output_stamp()
        if stamp and not final and self._read_to == (cursor, stamp):
            return Batch([], cursor, caught_up=True)
        # So little costs less to read than to hand to a thread.
        if stamp and stamp.size <= _SHORT_BYTES and not cursor and not self._lock.locked():
            batch = self._read(cursor, final, succeeded)
        else:
            batch = await asyncio.to_thread(self._read, cursor, final, succeeded)
        self._read_to = (batch.cursor, stamp) if batch.caught_up else None
        return batch

    def _output_stamp(self) -> _Stamp | None:
        """Only for a process's output. What is new for another file may be anywhere in its folder."""
        if self._may_be_rewritten:
            return None
        try:
            status = self._path.stat()
        except OSError:
            return None
        return _Stamp(status.st_ino, status.st_size, status.st_mtime_ns)

    def issues(self, cursor: str) -> CollectionIssues:
        return _issues(cursor, self._note)

    async def names_seen(self) -> list[str]:
        return await asyncio.to_thread(self._names_seen)

    def _read(self, cursor: str, final: bool, succeeded: bool) -> Batch:
        with self._lock:
            at = _Cursor.decode(cursor)
            progress = at.progress
            if at.parser or self._has_parsed:
                self._parser.restore(at.parser)
            self._has_parsed = True
            self._rest = b""
            try:
                points, caught_up = self._advance(at, final, final and succeeded)
            except _Rewritten:
                self._held = self._shorter_since = None
                return Batch([], _Cursor(progress + 1).encode(), caught_up=False, replaces=True)
            except OSError as error:
                if error.errno == errno.EAGAIN:
                    return Batch([], cursor, caught_up=False)
                if not is_lasting(error):
                    raise unreadable(self._path, error) from error
                self._note = str(unreadable(self._path, error))
                return Batch([], cursor, caught_up=True)
            at.parser = self._parser.state()
            if final and caught_up:
                points += self._end(at, succeeded)
            return Batch(points, at.encode() if at.progress > progress else cursor, caught_up)

    def _end(self, at: _Cursor, succeeded: bool) -> list[Point]:
        """A line that was cut short stays unread, for a later call that knows of a success."""
        if self._path.exists():
            self._held = None
        before, points = at.parser, []
        if succeeded:
            points = self._parser.end(now())
        else:
            self._parser.cut_short(self._rest)
        at.parser = self._parser.state()
        at.progress += at.parser != before
        return points

    def _advance(self, at: _Cursor, final: bool, succeeded: bool) -> tuple[list[Point], bool]:
        """Read from one file and move `at`. The mark leaves a file only once the next has given something."""
        live = OpenFile.if_present(self._path)
        self._note = self._hint if live or at.progress else f"the trial never wrote {self._path}"
        mark = at.mark
        file = rotation.find(self._path, live, mark, self._held) if mark.offset else None
        if file and live and file.inode == live.inode:
            return self._take(at, file, mark.offset, file.inode, sealed=succeeded)

        if live and not (at.progress or self._may_be_rewritten):
            # A process's output begins in this file, whatever else the process puts beside it.
            return self._take(at, live, 0, live.inode, sealed=succeeded)

        # Asked first: a writer may add to a renamed file until it begins the next.
        following = rotation.successor(self._path, live, mark, file)
        truncated = live is not None and live.inode == mark.inode
        carried = b""
        if self._may_be_rewritten and mark.offset and live and following is live:
            waits = not (file or final) and self._is_being_saved_again(mark, live)
            if not waits and rotation.is_rewritten(self._path, file):
                raise _Rewritten
        if file:
            progress = at.progress
            # A copy can end in the middle of a line, which the truncated file then continues.
            sealed = not truncated if following else succeeded
            points, caught_up = self._take(at, file, mark.offset, mark.inode, sealed=sealed)
            if at.progress > progress or not following:
                return points, caught_up and not following
            carried = file.read(mark.offset, MAX_LINE_BYTES)
        elif not final and (not following or self._is_being_saved_again(mark, following)):
            return [], True
        elif mark.offset and (at.behind or not (truncated or self._held)) and self._parser.note_gap():
            at.gap = f"{self._path} was truncated or deleted, perhaps before all of it had been read"
            at.progress += 1
        if not following:
            return [], True

        at.in_long_line &= bool(file) and truncated
        is_live = live is not None and following.inode == live.inode
        inode = mark.inode if truncated else following.inode
        points, caught_up = self._take(
            at, following, 0, inode, sealed=succeeded or not is_live, carried=carried
        )
        return points, caught_up and is_live

    def _is_being_saved_again(self, mark: Mark, file: OpenFile) -> bool:
        """A file that begins as it did may be the same history, not yet whole. Give it a moment to be."""
        self._shorter_since = self._shorter_since or time.monotonic()
        return mark.is_beyond(file) and time.monotonic() < self._shorter_since + _SAVING_SECONDS

    def _take(
        self, at: _Cursor, file: OpenFile, start: int, inode: int, *, sealed: bool, carried: bytes = b""
    ) -> tuple[list[Point], bool]:
        """Read whole lines from `start`. In a sealed file, the last needs no newline."""
        points: list[Point] = []
        before = Mark.at(file, start, inode)
        offset, caught_up, received = start, False, now()
        deadline = time.monotonic() + _BATCH_SECONDS
        while not caught_up and len(points) < _BATCH_POINTS and offset - start < _BATCH_BYTES:
            lines, size, caught_up = self._next_lines(at, file, offset, sealed)
            offset += size
            if lines:
                points += self._parser.parse(carried + lines, received)
                carried = b""
            if time.monotonic() > deadline or sum(len(point.value) for point in points) > _BATCH_VALUE_LENGTH:
                break
        if offset > start:
            at.mark = Mark.at(file, offset, inode)
            at.progress += offset - start
            at.behind = not caught_up
            if not before.fits(file) or file.status().st_size < offset:
                raise BlockingIOError(errno.EAGAIN, "it was truncated while it was read")
            self._held = file
        self._shorter_since = None
        return points, caught_up

    def _next_lines(self, at: _Cursor, file: OpenFile, offset: int, sealed: bool) -> tuple[bytes, int, bool]:
        """Lines, the bytes that they use up, and whether that is all for now."""
        data = file.read(offset, _BLOCK_BYTES)
        at_end = len(data) < _BLOCK_BYTES
        if data.startswith(b"\0"):
            # The hole that is left when a file is truncated under a writer that does not append.
            return b"", len(data) - len(data.lstrip(b"\0")), False
        if at.in_long_line:
            end = _first_line_end(data)
            at.in_long_line = not end
            self._parser.skip_long_line(data[: end or None], is_first_part=False)
            return b"", end or len(data), at_end and not end
        if at_end and sealed:
            return data, len(data), True
        end = whole_lines_end(data)
        if end or at_end:
            self._rest = data[end:]
            return data[:end], end, at_end
        data = file.read(offset, MAX_LINE_BYTES + 1)
        if end := whole_lines_end(data):
            return data[:end], end, False
        if len(data) <= MAX_LINE_BYTES:
            self._rest = data
            return (data, len(data), True) if sealed else (b"", 0, True)
        self._parser.skip_long_line(data)
        at.in_long_line = True
        return b"", len(data), False

    def _names_seen(self) -> list[str]:
        """From the file's end, where results are, and from its beginning."""
        try:
            file = OpenFile(self._path)
            size = file.status().st_size
            sample = file.read(0, 2 * _SAMPLE_BYTES)
            if size > len(sample):
                head, tail = sample[:_SAMPLE_BYTES], file.read(size - _SAMPLE_BYTES, _SAMPLE_BYTES)
                sample = head + b"\n" + tail[_first_line_end(tail) :]
        except OSError:
            return []
        return self._parser.names_in(sample)


# Each look at a running trial asks again.
@lru_cache(maxsize=256)
def _issues(cursor: str, note: str) -> CollectionIssues:
    at = _Cursor.decode(cursor)
    return replace(LineParser.issues(at.parser), gap=at.gap, note=note)


def _first_line_end(data: bytes) -> int:
    """The index after the first line's end, or 0."""
    return min((index for index in (data.find(b"\n"), data.find(b"\r")) if index >= 0), default=-1) + 1
