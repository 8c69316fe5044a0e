"""A pod log's bytes as stamped lines, and finding one's place among them again."""

import re
import zlib
from datetime import datetime, timedelta
from typing import NamedTuple

from tunery.errors import TemporaryError
from tunery.metrics.formats.prefilter import whole_lines_end
from tunery.timestamps import format_time, parse_time

_STAMP = re.compile(rb"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)(?= |$)")
# The API cuts `sinceTime` to seconds, and stamps go backwards between stdout and stderr.
_SLACK = timedelta(seconds=5)
_STAMPS_KEPT = 16
# More than the kubelet keeps in one file.
_MAX_HELD_BYTES = 16 * 1024 * 1024


class Line(NamedTuple):
    """A line, or a part of one: a progress bar may redraw for hours before it writes a newline."""

    stamp: str
    rank: int
    """Among lines with the same stamp: some runtimes stamp all that they read at once alike."""
    text: bytes
    """With its newline, if it has one."""
    offset: int = 0
    checksum_before: int = 0
    """These two are of the line's earlier parts."""
    is_cut: bool = False
    """The log ends with it, and it may be unfinished."""

    @property
    def time(self) -> datetime:
        return parse_time(self.stamp)

    @property
    def place(self) -> "Place":
        text = self.text.removesuffix(b"\n")
        length = None if len(text) < len(self.text) else self.offset + len(text)
        return Place(self.stamp, self.rank, zlib.crc32(text, self.checksum_before), length)

    def after(self, place: "Place") -> "list[Line] | None":
        """What is left of it after the place. None if the place is not in it."""
        if self.rank != place.rank:
            return None
        if place.length is None:
            return [] if self.place.checksum == place.checksum else None
        size = place.length - self.offset
        if (
            not 0 <= size <= len(self.text)
            or zlib.crc32(self.text[:size], self.checksum_before) != place.checksum
        ):
            return None
        rest = self._replace(text=self.text[size:], offset=place.length, checksum_before=place.checksum)
        return [rest] if rest.text else []


class Place(NamedTuple):
    """Tells one line from all others in its log."""

    stamp: str
    rank: int
    checksum: int
    length: int | None = None
    """How much of the line has been read, unless it is all."""

    @property
    def since(self) -> str:
        """The `sinceTime` of a read that takes in this line."""
        return format_time((parse_time(self.stamp) - _SLACK).replace(microsecond=0))


class Splitter:
    """One response's chunks to lines."""

    def __init__(self) -> None:
        self._rest = bytearray()
        self._ranks: dict[str, int] = {}
        self._error_message = b""
        self._unfinished: Line | None = None

    def feed(self, chunk: bytes) -> list[Line]:
        *whole, rest = chunk.split(b"\n")
        if whole:
            whole[0] = bytes(self._rest + whole[0])[:_MAX_HELD_BYTES]
            self._rest.clear()
        self._rest += rest[: _MAX_HELD_BYTES - len(self._rest)]
        lines = self._stamped([raw + b"\n" for raw in whole])
        if rest and (end := whole_lines_end(self._rest)):
            redraws = self._stamped([bytes(self._rest[:end])])
            self._unfinished = redraws[0] if redraws else None
            del self._rest[:end]
            lines += redraws
        return lines

    def finish(self) -> list[Line]:
        """The last line, if it had no newline. Raises what the kubelet had to say."""
        lines = self._stamped([bytes(self._rest)] if self._rest else [])
        if self._error_message:
            raise TemporaryError(self._error_message[:300].decode(errors="replace").strip())
        return [line._replace(is_cut=True) for line in lines]

    def _stamped(self, raw_lines: list[bytes]) -> list[Line]:
        lines = []
        for raw in raw_lines:
            if part := self._unfinished:
                lines.append(
                    Line(part.stamp, part.rank, raw, part.offset + len(part.text), part.place.checksum)
                )
                self._unfinished = None
                continue
            found = _STAMP.match(raw)
            if not found:
                # The kubelet's own errors arrive as text at the log's end, under status 200.
                self._error_message = self._error_message or raw
                continue
            # So text that stamped lines follow is the rest of a long line that began before `sinceTime`.
            self._error_message = b""
            stamp = found.group().decode()
            rank = self._ranks[stamp] = self._ranks.pop(stamp, -1) + 1
            if len(self._ranks) > _STAMPS_KEPT:
                del self._ranks[next(iter(self._ranks))]
            lines.append(Line(stamp, rank, raw[found.end() :].removeprefix(b" ")))
        return lines


class ResumeFilter:
    """Passes on only the lines after a place.

    The API serves the newest log file alone. If the place is not in it, it was rotated away, and with it
    perhaps lines that were never read; then all of this file is new.
    """

    def __init__(self, place: Place | None) -> None:
        self._place = place
        self._held: list[Line] = []
        self._held_bytes = 0
        self.missed = False

    def after(self, lines: list[Line]) -> list[Line]:
        place = self._place
        if place is None or not lines:
            return lines
        for index, line in enumerate(lines):
            if line.stamp == place.stamp and (rest := line.after(place)) is not None:
                self._place, self._held = None, []
                return rest + lines[index + 1 :]
        # The earlier parts of the place's own line may be larger than all that is held.
        lines = [line for line in lines if (line.stamp, line.rank) != place[:2] or line.text.endswith(b"\n")]
        if not lines:
            return []
        self._held += lines
        self._held_bytes += sum(len(line.text) + len(line.stamp) for line in lines)
        is_past = lines[-1].time > parse_time(place.stamp) + _SLACK
        return self.finish() if is_past or self._held_bytes > _MAX_HELD_BYTES else []

    def finish(self) -> list[Line]:
        """The whole log has been seen."""
        held, self._held = self._held, []
        self.missed = self.missed or self._place is not None
        self._place = None
        return held
