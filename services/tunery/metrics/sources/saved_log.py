"""Reads output that was saved earlier, and tells which line gave what."""

import re
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from tunery.metrics.formats.lines import LineParser
from tunery.metrics.formats.prefilter import MAX_LINE_BYTES, whole_lines_end
from tunery.metrics.source import Point
from tunery.timestamps import now

_BLOCK_BYTES = 128 * 1024
_SAMPLE_BYTES = 256 * 1024
_LINES = re.compile(rb"[^\n]*\n|[^\n]+")


class Finding(NamedTuple):
    line: int
    """Where the points became final, which for a progress bar's is where its next step begins."""
    points: list[Point]
    skipped: str


class SavedLog:
    """It is taken to be the whole output of a program that succeeded."""

    def __init__(self, parser: LineParser) -> None:
        self._parser = parser
        self._head = self._tail = b""

    def findings(self, file: BinaryIO) -> Iterator[Finding]:
        parser, time, newlines, last = self._parser, now(), 0, 1
        for block in self._blocks(file):
            before = parser.state()
            # Most blocks hold nothing, and reading one line at a time is far slower.
            if any([parser.parse(block, time), parser.take_skip()]):
                parser.restore(before)
                for number, line in enumerate(_LINES.findall(block), newlines + 1):
                    points, skipped = parser.parse(line, time), parser.take_skip()
                    if points or skipped:
                        yield Finding(number, points, skipped)
            newlines += block.count(b"\n")
            last = newlines + (not block.endswith(b"\n"))
        points, skipped = parser.end(time), parser.take_skip()
        if points or skipped:
            yield Finding(last, points, skipped)

    def names_seen(self) -> list[str]:
        return self._parser.names_in(self._head + b"\n" + self._tail)

    def _blocks(self, file: BinaryIO) -> Iterator[bytes]:
        """Whole lines and redraws. Of a line that is too long, only as much is kept as shows that it is."""
        rest = b""
        while data := file.read(_BLOCK_BYTES):
            room = _SAMPLE_BYTES - len(self._head)
            self._head, self._tail = self._head + data[:room], (self._tail + data[room:])[-_SAMPLE_BYTES:]
            rest = rest[: MAX_LINE_BYTES + 1] + data
            if end := whole_lines_end(rest):
                yield rest[:end]
                rest = rest[end:]
        if rest:
            yield rest
