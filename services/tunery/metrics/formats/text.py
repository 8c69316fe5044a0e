"""Text lines: `name=value` and its relatives, or the patterns of a `metricsFormat`."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import Any

from tunery.errors import InvalidInput
from tunery.metrics.formats.line_format import Reading, read_time
from tunery.metrics.formats.prefilter import COLOUR_CODE, LinePrefilter
from tunery.metrics.formats.values import Unreadable, read_number, read_value
from tunery.spec.model.metrics_format import compile_metrics_format

MAX_MATCHES = 1000
"""Of one pattern on one line. One search takes linear time, but a search per character would not."""

_COLOUR_CODES = re.compile(COLOUR_CODE)
_LEADING_TIME = re.compile(r"[\s\[\ufeff]*+(\d{4}-\d\d-\d\d[Tt ][\d:.,]++(?:[Zz]|[+-]\d\d:?\d\d))")

# `loss` is not a name of its own in `val_loss`, `val/loss`, `val.loss` or `--loss`.
_NAME_START = r"(?:(?<![\w@-])|(?<=---))(?<![\w)\]][/.])"
_SEPARATOR = r"[ \t]*+(?P<separator>[=:\uff1a])[ \t\u00a0]*+"
_ANY_NAME = r"[^\W\d][\w/@.-]{0,100}+(?:\(\w{1,10}\))?"
# tqdm draws `desc:  40%|####`, and its description may well be a metric's name.
_PROGRESS_BAR = re.compile(r"[0-9]{1,3}%\|(?!\ ?[A-Za-z])|[0-9]+it\ \[")
_WORD = re.compile(r"\S{0,61}")


def _assignment(name: str) -> re.Pattern[str]:
    return re.compile(
        rf"""(?:(?P<quote>["'])|{_NAME_START})(?P<name>{name})(?(quote)(?P=quote)){_SEPARATOR}"""
    )


_ANY_ASSIGNMENT = _assignment(_ANY_NAME)


class DefaultFormat:
    def __init__(self, metric_names: Sequence[str]) -> None:
        self.prefilter = LinePrefilter(metric_names, assigned=True)
        self._assignment = _assignment("|".join(map(re.escape, metric_names)) or "(?!)")

    def read(self, line: str) -> Reading:
        line = _plain(line)
        reading = Reading()
        for match in _outermost(line, list(self._assignment.finditer(line))):
            name, start = match["name"], match.end()
            if _PROGRESS_BAR.match(line, start) and match["separator"] != "=":
                continue
            try:
                if number := read_number(line, start):
                    reading.add(name, number[0])
                # With a colon or spaces it is more likely prose, or source code in a warning.
                elif match[0].endswith(f"{name}="):
                    raise Unreadable("is not a number; text needs a metricsFormat")
            except Unreadable as error:
                word = _WORD.match(line, start)
                reading.refuse(name, word[0] if word else "", error)
        if reading.values:
            reading.time = _leading_time(line)
        return reading

    def names(self, line: str) -> Iterator[str]:
        line = _plain(line)
        for match in _ANY_ASSIGNMENT.finditer(line):
            try:
                if read_number(line, match.end()):
                    yield match["name"]
            except Unreadable:
                continue


class PatternFormat:
    """Go's regular expressions: group 1 is the name, and group 2 the value."""

    def __init__(self, metric_names: Sequence[str], patterns: Sequence[str]) -> None:
        self.prefilter = LinePrefilter(metric_names, assigned=False)
        self._wanted = frozenset(metric_names)
        self._patterns = [_compile(pattern) for pattern in patterns]

    def read(self, line: str) -> Reading:
        line = _plain(line)
        reading = Reading()
        for name, value in self._pairs(line, reading):
            if name in self._wanted:
                try:
                    reading.add(name, read_value(value))
                except Unreadable as error:
                    reading.refuse(name, value, error)
        if reading.values:
            reading.time = _leading_time(line)
        return reading

    def names(self, line: str) -> Iterator[str]:
        return (name for name, value in self._pairs(_plain(line), Reading()) if name and value.strip())

    def _pairs(self, line: str, reading: Reading) -> list[tuple[str, str]]:
        """In the line's order, and once each even if two patterns find them."""
        data = line.encode(errors="replace")
        found: dict[tuple[int, int], tuple[bytes, bytes]] = {}
        for pattern in self._patterns:
            matches = pattern.finditer(data)
            for match in islice(matches, MAX_MATCHES):
                name, value = match.group(1) or b"", match.group(2) or b""
                if not found.get(match.span(1), (b"", b""))[1]:
                    found[match.span(1)] = name, value
            if next(matches, None):
                reading.fault = f"a metricsFormat matches more than {MAX_MATCHES:,} times on one line"
        return [
            (name.decode(errors="replace").strip(), value.decode(errors="replace"))
            for _, (name, value) in sorted(found.items())
        ]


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


def _plain(line: str) -> str:
    return _COLOUR_CODES.sub("", line) if "\x1b" in line else line


def _leading_time(line: str) -> datetime | None:
    match = _LEADING_TIME.match(line)
    return read_time(match[1]) if match else None
