"""Text lines, read by the patterns of a `metricsFormat`."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from tunery.errors import InvalidInput
from tunery.metrics.formats.line_format import Reading, leading_time
from tunery.metrics.formats.prefilter import LinePrefilter
from tunery.metrics.formats.series import NAME_START, MetricNames, names_for
from tunery.metrics.formats.steps import StepFinder, step_of_record
from tunery.spec.model.metrics_format import compile_metrics_format

MAX_MATCHES = 1000
"""Of one pattern on one line. One search takes linear time, but a search per character would not."""

_AT_NAME_START = re.compile(NAME_START)


class PatternFormat:
    """Go's regular expressions: group 1 is the name, and group 2 the value."""

    assigns = False

    def __init__(
        self, metric_names: Sequence[str], step_names: Sequence[str], patterns: Sequence[str]
    ) -> None:
        self._names = MetricNames(metric_names)
        self._written = frozenset(self._names.written)
        self._with_spaces = sorted((name for name in self._written if " " in name), key=len, reverse=True)
        self._steps = {name: StepFinder([name]) for name in step_names}
        self.prefilter = LinePrefilter(self._names.written, assigned=False)
        self._patterns = [_compile(pattern) for pattern in patterns]

    def read(self, line: str, heading: str = "") -> list[Reading]:
        reading = Reading()
        lower_case = line.lower()
        pairs = self._pairs(line, reading)
        wanted = [
            (found, value) for start, name, value in pairs if (found := self._wanted(name, line, start))
        ]
        all_series = self._names.on_line(line, lower_case, [found for found, _ in wanted], heading)
        for (_, value), series in zip(wanted, all_series, strict=True):
            if series:
                reading.add_text(series, value)
        record = {name: value for _, name, value in pairs}
        for step_name, finder in self._steps.items():
            if reading.step is None:
                reading.step = step_of_record(record, [step_name])
            if reading.step is None:
                reading.step = finder.find(lower_case)
        reading.time = leading_time(line)
        return [reading]

    def names(self, line: str) -> Iterator[str]:
        for start, name, value in self._pairs(line, Reading()):
            if name and value.strip():
                yield from names_for(name, line, _index(line, start))

    def _wanted(self, name: str, line: str, byte_offset: int) -> tuple[str, int] | None:
        """A pattern may leave `val` out of its group, and `val loss` must still work as a metric's name."""
        if name not in self._written and not self._with_spaces:
            return None
        start = _index(line, byte_offset)
        end = start + len(name)
        for written in self._with_spaces:
            begin = end - len(written)
            is_there = written.endswith(f" {name}") and line.endswith(written, 0, end)
            if is_there and _AT_NAME_START.match(line, begin):
                return written, begin
        return (name, start) if name in self._written else None

    def _pairs(self, line: str, reading: Reading) -> list[tuple[int, str, str]]:
        """In the line's order, each with its name's offset, and once even if two patterns find it."""
        data = line.encode(errors="replace")
        found: dict[tuple[int, int], tuple[bytes, bytes]] = {}
        for pattern in self._patterns:
            matches = pattern.finditer(data)
            for match in islice(matches, MAX_MATCHES):
                span, name, value = match.span(1), match.group(1) or b"", match.group(2) or b""
                if not found.get(span, (b"", b""))[1]:
                    found[span] = name, value
            if next(matches, None):
                reading.refuse_all(
                    line, f"a metricsFormat matches more than {MAX_MATCHES:,} times on one line"
                )
        return [
            (end - len(name.lstrip()), name.decode(errors="replace").strip(), value.decode(errors="replace"))
            for (_, end), (name, value) in sorted(found.items())
        ]


def _compile(pattern: str) -> Any:
    try:
        return compile_metrics_format(pattern)
    except InvalidInput as error:
        raise InvalidInput(f"metricsFormat: {error}") from None


def _index(line: str, byte_offset: int) -> int:
    return byte_offset if line.isascii() else len(line.encode()[:byte_offset].decode(errors="ignore"))
