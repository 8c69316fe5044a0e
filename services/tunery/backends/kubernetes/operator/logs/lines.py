"""A pod log's bytes as stamped lines, and finding one's place among them again."""

import re
import zlib
from datetime import datetime, timedelta
from typing import NamedTuple

from tunery.errors import TemporaryError
from tunery.timestamps import format_time, parse_time

_STAMP = re.compile(rb"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)(?= |$)")
# The API cuts `sinceTime` to seconds, and stamps go backwards between stdout and stderr.
_SLACK = timedelta(seconds=5)
_STAMPS_KEPT = 16
# More than the kubelet keeps in one file.
_MAX_HELD_BYTES = 16 * 1024 * 1024


class Line(NamedTuple):
    stamp: str
    rank: int
    """Among lines with the same stamp: some runtimes stamp all that they read at once alike."""
    text: bytes

    @property
    def time(self) -> datetime:
        return parse_time(self.stamp)

    @property
    def place(self) -> "Place":
        return Place(self.stamp, self.rank, zlib.crc32(self.text))


class Place(NamedTuple):
    """Tells one line from all others in its log."""

    stamp: str
    rank: int
    checksum: int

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

    def feed(self, chunk: bytes) -> list[Line]:
        *whole, rest = chunk.split(b"\n")
        if whole:
            whole[0] = bytes(self._rest + whole[0])[:_MAX_HELD_BYTES]
            self._rest.clear()
        self._rest += rest[: _MAX_HELD_BYTES - len(self._rest)]
        return self._stamped(whole)

    def finish(self) -> list[Line]:
        """The last line, if it had no newline. Raises what the kubelet had to say."""
        lines = self._stamped([bytes(self._rest)] if self._rest else [])
        if self._error_message:
            raise TemporaryError(self._error_message[:300].decode(errors="replace"))
        return lines

    def _stamped(self, raw_lines: list[bytes]) -> list[Line]:
        lines = []
        for raw in raw_lines:
            found = _STAMP.match(raw)
            if not found:
                # The kubelet's own errors arrive as text in the log, under status 200.
                self._error_message = self._error_message or raw
                continue
            stamp = found.group().decode()
            rank = self._ranks[stamp] = self._ranks.pop(stamp, -1) + 1
            if len(self._ranks) > _STAMPS_KEPT:
                del self._ranks[next(iter(self._ranks))]
            lines.append(Line(stamp, rank, raw[found.end() + 1 :]))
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
            if line.stamp == place.stamp and line.place == place:
                self._place, self._held = None, []
                return lines[index + 1 :]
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
