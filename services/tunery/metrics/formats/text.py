"""Text lines: `name=value` and its relatives, or the patterns of a `metricsFormat`."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import Any

from tunery.errors import InvalidInput
from tunery.metrics.formats.line_format import Reading, read_time
from tunery.metrics.formats.prefilter import COLOUR_CODE, LinePrefilter
from tunery.metrics.formats.series import MetricNames, Series, names_for
from tunery.metrics.formats.steps import StepFinder, step_of_record
from tunery.metrics.formats.values import PLAIN_NUMBER, SEPARATORS, Unreadable, read_number
from tunery.spec.model.metrics_format import compile_metrics_format

_MAX_NAMES_TO_FIND = 16
MAX_MATCHES = 1000
"""Of one pattern on one line. One search takes linear time, but a search per character would not."""

_COLOUR_CODES = re.compile(COLOUR_CODE)
_LEADING_TIME = re.compile(r"[\s\[\ufeff]*+(\d{4}-\d\d-\d\d[Tt ][\d:.,]++(?:[Zz]|[+-]\d\d:?\d\d))")

# `loss` is not a name of its own in `val_loss`, `val/loss`, `val.loss` or `--loss`.
_NAME_START = r"(?:(?<![\w@-])|(?<=---))(?<![\w)\]][/.])"
_AT_NAME_START = re.compile(_NAME_START)
_SEPARATOR = rf"[ \t]*+(?P<separator>[{SEPARATORS}])[ \t\u00a0]*+"
_ANY_NAME = r"[^\W\d][\w/@.-]{0,100}+(?:\(\w{1,10}\))?"
# tqdm draws `desc:  40%|####`, and its description may well be a metric's name.
_PROGRESS_BAR = re.compile(r"[0-9]{1,3}%\|(?!\ ?[A-Za-z])|[0-9]+it\ \[")
_WORD = re.compile(r"\S{0,61}(?: [(\[]?[^\W\d][\w/]{0,15}[)\]]?(?![^\s,;]))?")
_FILE_ENDING = re.compile(r"\.(?:ckpt|pth?|h5|hdf5|keras)\b")


def _assignment(name: str) -> re.Pattern[str]:
    return re.compile(
        rf"""(?:(?P<quote>["'])|{_NAME_START})(?P<name>{name})(?(quote)(?P=quote)){_SEPARATOR}"""
    )


_ANY_ASSIGNMENT = _assignment(_ANY_NAME)


class DefaultFormat:
    assigns = True

    def __init__(self, metric_names: Sequence[str], step_names: Sequence[str]) -> None:
        self._names = MetricNames(metric_names)
        self._steps = StepFinder(step_names)
        written = self._names.written
        self.prefilter = LinePrefilter(written, assigned=True)
        # The look-ahead lets most places on a line fail at once.
        initials = re.escape("".join({name[0] for name in written}))
        pattern = _assignment("|".join(map(re.escape, written)) or "(?!)").pattern
        self._assignment = re.compile(rf"""(?=["'{initials}]){pattern}""")

    def read(self, line: str, heading: str = "") -> list[Reading]:
        reading = Reading()
        lower_case = line.lower()
        matches = _outermost(line, list(self._assignment.finditer(line, self._first_place(line))))
        found = [(match["name"], match.start("name")) for match in matches]
        for match, series in zip(matches, self._names.on_line(line, lower_case, found, heading), strict=True):
            start = match.end()
            if series is None:
                continue
            if plain := PLAIN_NUMBER.match(line, start):
                reading.values.append((series, plain[0]))
            elif not _PROGRESS_BAR.match(line, start) or match["separator"] == "=":
                _add_any_spelling(reading, series, match)
        reading.step = self._steps.find(lower_case)
        reading.time = _leading_time(line)
        return [reading]

    def _first_place(self, line: str) -> int:
        """Where the first name may begin, with its quote. Finding text is far quicker than the pattern."""
        if len(self._names.written) > _MAX_NAMES_TO_FIND:
            return 0
        first = len(line)
        for name in self._names.written:
            if 0 <= (place := line.find(name)) < first:
                first = place
        return first and first - 1

    def names(self, line: str) -> Iterator[str]:
        line = _plain(line)
        for match in _ANY_ASSIGNMENT.finditer(line):
            try:
                if read_number(line, match.end()):
                    yield from names_for(match["name"], line, match.start("name"))
            except Unreadable:
                continue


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
        reading.time = _leading_time(line)
        return [reading]

    def names(self, line: str) -> Iterator[str]:
        line = _plain(line)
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


def _add_any_spelling(reading: Reading, series: Series, match: re.Match[str]) -> None:
    line, start = match.string, match.end()
    try:
        if number := read_number(line, start):
            if not _FILE_ENDING.match(line, number[1]):
                reading.add(series, number[0], in_percent=line.startswith(("%", " %"), number[1]))
        # With a colon or spaces it is more likely prose, or source code in a warning.
        elif match[0].endswith(f"{match['name']}="):
            raise Unreadable("is not a number; text needs a metricsFormat", is_number=False)
    except Unreadable as error:
        word = _WORD.match(line, start)
        reading.refuse(series.name, word[0] if word else "", error)


def _outermost(line: str, matches: list[re.Match[str]]) -> list[re.Match[str]]:
    """In `{"loss": 2, "best": {"loss": 1}}`, the inner one is another metric."""
    if len(matches) < 2 or "{" not in line:
        return matches
    depths, depth, position = [], 0, 0
    least: dict[str, int] = {}
    for match in matches:
        depth += line.count("{", position, match.start()) - line.count("}", position, match.start())
        position = match.start()
        depths.append(depth)
        least[match["name"]] = min(depth, least.get(match["name"], depth))
    return [match for match, depth in zip(matches, depths, strict=True) if depth == least[match["name"]]]


def _compile(pattern: str) -> Any:
    try:
        return compile_metrics_format(pattern)
    except InvalidInput as error:
        raise InvalidInput(f"metricsFormat: {error}") from None


def _index(line: str, byte_offset: int) -> int:
    return byte_offset if line.isascii() else len(line.encode()[:byte_offset].decode(errors="ignore"))


def _plain(line: str) -> str:
    return _COLOUR_CODES.sub("", line) if "\x1b" in line else line


def _leading_time(line: str) -> datetime | None:
    match = _LEADING_TIME.match(line)
    return read_time(match[1]) if match else None
