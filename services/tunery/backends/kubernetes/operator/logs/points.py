"""The points read from a container's log, waiting to be stored, and the cursor that goes with them."""

import json
from collections import deque
from dataclasses import dataclass, replace
from itertools import groupby

from tunery.backends.kubernetes.operator.logs.lines import Line, Place
from tunery.metrics.formats.lines import LineParser
from tunery.metrics.source import Batch, CollectionIssues, Point
from tunery.timestamps import now, parse_time

_SAMPLE_BYTES = 64 * 1024
_TO_HUNDREDTHS = len("2030-01-31T12:00:00.00")


@dataclass(frozen=True)
class Backlog:
    """How much may wait to be stored before reading pauses."""

    batches: int = 25
    points_per_batch: int = 2000


class LogPoints:
    """Lines are parsed as they come, so that output without metrics takes no room however long it waits."""

    def __init__(self, parser: LineParser, cursor: str, backlog: Backlog) -> None:
        self._parser = parser
        self._backlog = backlog
        self.handed_out = cursor
        """The cursor that the next batch follows."""
        self.lines: int
        self.gap: str
        self.lines, place, self.gap, state = json.loads(cursor) if cursor else (0, None, "", "")
        self.place = Place(*place) if place else None
        parser.restore(state)
        self._points: list[Point] = []
        self._last_line: Line | None = None
        """One without a newline, which waits until it is known how the program ended."""
        self._batches: deque[Batch] = deque()

    @staticmethod
    def issues(cursor: str) -> CollectionIssues:
        _, _, gap, state = json.loads(cursor) if cursor else (0, None, "", "")
        return replace(LineParser.issues(state), gap=gap, gap_is_outage=bool(gap))

    @property
    def is_full(self) -> bool:
        return len(self._batches) >= self._backlog.batches

    @property
    def has_backlog(self) -> bool:
        return bool(self._batches)

    def add(self, lines: list[Line]) -> None:
        self._last_line = lines[-1] if lines[-1].is_cut else None
        lines = lines[:-1] if self._last_line else lines
        # Parsing many lines at once is much quicker, and those of one instant can share their time.
        for _, together in groupby(lines, lambda line: line.stamp[:_TO_HUNDREDTHS]):
            group = list(together)
            for start in range(0, len(group), self._backlog.points_per_batch):
                self._add(group[start : start + self._backlog.points_per_batch])

    def _add(self, lines: list[Line]) -> None:
        self._points += self._parser.parse(b"".join(line.text for line in lines), lines[0].time)
        self.lines += len(lines)
        self.place = lines[-1].place
        if len(self._points) >= self._backlog.points_per_batch:
            self._batches.append(self._cut(caught_up=False))

    def end(self, *, succeeded: bool) -> None:
        """The whole log has been added."""
        before = self._parser.state()
        if succeeded:
            if self._last_line:
                self._add([self._last_line])
                self._last_line = None
            self._points += self._parser.end(parse_time(self.place.stamp) if self.place else now())
        elif self._last_line:
            self._parser.cut_short(self._last_line.text)
        self.lines += self._parser.state() != before

    def lose(self, gap: str) -> None:
        self.gap = self.gap or gap
        self._parser.note_gap()

    def take(self, *, caught_up: bool) -> Batch:
        """The next batch. `caught_up` is what the last one says."""
        batch = self._batches.popleft() if self._batches else self._cut(caught_up=caught_up)
        self.handed_out = batch.cursor
        return batch

    def _cut(self, *, caught_up: bool) -> Batch:
        points, self._points = self._points, []
        fields = [self.lines, self.place, self.gap, self._parser.state()]
        cursor = json.dumps(fields, separators=(",", ":")) if self.lines or self.gap else ""
        return Batch(points, cursor, caught_up)


class Sample:
    """The beginning and the end of a log, which may be deleted before anybody asks what it said."""

    def __init__(self) -> None:
        self.head = b""
        self.tail = b""

    def add(self, lines: list[Line]) -> None:
        text = b"".join(line.text for line in lines)
        self.head += text[: _SAMPLE_BYTES - len(self.head)]
        self.tail = (self.tail + text)[-_SAMPLE_BYTES:]
