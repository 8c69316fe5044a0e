"""Lines of output to points: the part that files and pod logs share."""

import json
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from tunery.metrics.formats.json_lines import JsonFormat
from tunery.metrics.formats.line_format import MAX_NAMES_SEEN, LineFormat, Reading, storable_names
from tunery.metrics.formats.reports import split_reports
from tunery.metrics.formats.text import DefaultFormat, PatternFormat
from tunery.metrics.source import CollectionIssues, Point
from tunery.spec.model.collector import MetricsCollectorSpec
from tunery.timestamps import format_time

MAX_LINE_BYTES = 1024 * 1024

_EPOCH = datetime.fromtimestamp(0, UTC)
_MICROSECOND = timedelta(microseconds=1)
_NEVER = -(2**62)
# Metrics past this many share their clocks, which keeps the state small and the order right.
_CLOCKS = 256
_UNDECLARED = "*"


class LineParser:
    """Turns one stream's lines into points, and counts the lines that it has to skip.

    A metric's latest value is found by time. So where only some of its lines carry a time, a point's time is
    raised as far as is needed to keep the order of the lines.
    """

    def __init__(
        self, spec: MetricsCollectorSpec, metric_names: Sequence[str], step_metric_name: str | None = None
    ) -> None:
        names = storable_names(metric_names)
        self._format = _format_of(spec, names)
        self._clock_of = {name: str(index % _CLOCKS) for index, name in enumerate(names)}
        self._last_stamp = (_NEVER, "")
        self.restore("")

    def parse(self, lines: bytes, received: datetime) -> list[Point]:
        """The points in one whole line or several. A carriage return ends a line too."""
        points: list[Point] = []
        receipt = (received - _EPOCH) // _MICROSECOND
        for line in self._worth_reading(lines):
            if len(line) > MAX_LINE_BYTES:
                self.skip_long_line()
                continue
            text, report = split_reports(line.decode(errors="replace"))
            reading = self._format.read(text)
            if line.startswith((b"\xff\xfe", b"\xfe\xff")) and b"\0" in line:
                self._skip("the text is UTF-16; write it as UTF-8")
            elif not reading.values and not report and "\N{REPLACEMENT CHARACTER}" in text:
                self._skip("a line is not valid UTF-8")
            elif fault := reading.fault or (report and report.fault):
                self._skip(fault)
            own = (reading.time - _EPOCH) // _MICROSECOND if reading.time else None
            points += (Point(self._stamp(name, own, receipt), name, value) for name, value in reading.values)
            if report:
                points += self._reported(report, receipt)
        return points

    def skip_long_line(self) -> None:
        """Count a line that the caller dropped for being longer than MAX_LINE_BYTES."""
        self._skip(f"a line is longer than {MAX_LINE_BYTES // 2**20} MiB")

    def names_in(self, lines: bytes) -> list[str]:
        """Names that have a value, wanted or not; the last lines' first. Slow: give it a sample."""
        names: dict[str, None] = {}
        for line in reversed(lines.splitlines()):
            text, report = split_reports(line[:MAX_LINE_BYTES].decode(errors="replace"))
            names |= dict.fromkeys(name for name, _ in (report.values if report else []))
            names |= dict.fromkeys(self._format.names(text))
            if len(names) >= MAX_NAMES_SEEN:
                break
        return storable_names(list(names))[:MAX_NAMES_SEEN]

    def state(self) -> str:
        """All that the parser remembers, for a cursor: ASCII, and under 20,000 bytes."""
        return json.dumps([self._skipped, self._first_skip, self._clocks], separators=(",", ":"))

    def restore(self, state: str) -> None:
        """Go back to a `state()`, or with "" to the start."""
        self._skipped: int
        self._first_skip: str
        self._clocks: dict[str, list[int]]
        self._skipped, self._first_skip, self._clocks = json.loads(state) if state else (0, "", {})

    @staticmethod
    def issues(state: str) -> CollectionIssues:
        skipped, first_skip, _ = json.loads(state) if state else (0, "", {})
        return CollectionIssues(skipped, first_skip)

    def _skip(self, why: str) -> None:
        self._skipped += 1
        self._first_skip = self._first_skip or why

    def _reported(self, report: Reading, receipt: int) -> list[Point]:
        """All with one time, which no earlier point of theirs is after."""
        clocks = [self._clocks.get(self._clock_of.get(name, _UNDECLARED)) for name, _ in report.values]
        time = max([receipt, *(clock[0] for clock in clocks if clock)])
        return [Point(self._stamp(name, None, time), name, value) for name, value in report.values]

    def _stamp(self, name: str, own: int | None, receipt: int) -> str:
        clock = self._clock_of.get(name, _UNDECLARED)
        latest, latest_given = self._clocks.get(clock, (_NEVER, _NEVER))
        if own is None:
            time = latest_given = max(receipt, latest)
        else:
            time = max(own, latest_given)
        self._clocks[clock] = [max(time, latest), latest_given]
        if time != self._last_stamp[0]:
            self._last_stamp = time, format_time(_EPOCH + time * _MICROSECOND)
        return self._last_stamp[1]

    def _worth_reading(self, lines: bytes) -> Iterator[bytes]:
        prefilter = self._format.prefilter
        # Text with NULs may be UTF-16, which must be reported, though the prefilter finds no name in it.
        if prefilter and len(lines) <= MAX_LINE_BYTES and b"\0" not in lines:
            yield from prefilter.lines_of(lines)
            return
        for line in lines.splitlines():
            if prefilter and len(line) <= MAX_LINE_BYTES and b"\0" not in line:
                yield from prefilter.lines_of(line)
            else:
                yield line


def _format_of(spec: MetricsCollectorSpec, names: Sequence[str]) -> LineFormat:
    if spec.reads_json_lines:
        return JsonFormat(names)
    if spec.patterns:
        return PatternFormat(names, spec.patterns)
    return _default_format(tuple(names))


# A format has no state, and compiling one for each trial would cost more than reading a short output.
_default_format = lru_cache(maxsize=64)(DefaultFormat)
