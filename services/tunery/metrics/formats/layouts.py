"""What an earlier line says about later ones: a table's header, and a name whose value was wrapped."""

import re
from collections.abc import Iterator
from dataclasses import astuple
from typing import Any

from tunery.metrics.formats.cells import without_progress
from tunery.metrics.formats.columns import Columns
from tunery.metrics.formats.line_format import Fault, Reading
from tunery.metrics.formats.series import Series
from tunery.metrics.formats.tables import MAY_RESUME, Table
from tunery.metrics.formats.wrapping import wrapped_value

# A newline follows it at once, or the output ends. What a carriage return ends is a redraw.
_LINE = re.compile(rb"(?<![^\r\n])[^\r\n]++(?=\r*+\n|\Z)")
_TEXT = re.compile(rb"[0-9A-Za-z]")


class Layouts:
    """While it `is_open`, it must be shown every line, also those that name no metric."""

    def __init__(self, columns: Columns | None, state: list[Any] | None = None) -> None:
        self._columns = columns
        table, wrapped = state or (None, None)
        self._table = Table(*table) if table else None
        self._wrapped: tuple[Series, float | None, bool] | None
        """A name that ended its line, that line's step, and whether the line after gave its value."""
        self._wrapped = (Series(*wrapped[0]), wrapped[1], wrapped[2]) if wrapped else None
        self.is_open = bool(table or wrapped)

    def state(self) -> list[Any]:
        return [self._table and astuple(self._table), self._wrapped]

    def await_value(self, series: Series, step: float | None) -> None:
        self._wrapped, self.is_open = (series, step, False), True

    def interrupt(self) -> None:
        """Some lines were lost."""
        self._wrapped = None
        if self._table:
            self._table.is_interrupted = True

    def consider_header(self, line: str, caption: str) -> None:
        line = without_progress(line)
        if self._columns and self._columns.are_in(line):
            self._table, self.is_open = Table(line, caption), True

    def read(self, line: str) -> Reading | None:
        """For a line that a newline ends."""
        reading = self._read_wrapped(line) if self._wrapped else None
        if self._table and self._columns and not reading:
            reading = self._table.read(line, self._columns)
            self._table = None if self._table.has_ended else self._table
        self.is_open = bool(self._table or self._wrapped)
        return reading

    def pass_over(self, data: bytes) -> Iterator[Reading]:
        """Lines that name no metric."""
        position, searched = 0, b""
        while self.is_open and (line := _LINE.search(data, position)):
            if self._table and self._table.skips_ahead and not self._wrapped:
                searched = searched or b"\n" + data.replace(b"\r", b"\n")
                row = MAY_RESUME.search(searched, line.start())
                end = row.start() if row else len(data)
                line = _last_text(data, line.start(), end) or _LINE.search(data, end)
                if not line:
                    return
            position = line.end()
            if reading := self.read(line[0].decode(errors="replace")):
                yield reading

    def _read_wrapped(self, line: str) -> Reading | None:
        wrapped, self._wrapped = self._wrapped, None
        if not (wrapped and (value := wrapped_value(line))):
            return None
        series, step, is_given = wrapped
        if is_given:
            why = f"several lines of numbers stand below {series.name}; print one number, on the name's line"
            return Reading(faults=(Fault(why, series.name, is_number=True),))
        self._wrapped = series, step, True
        reading = Reading(step=step)
        reading.add(series, value[0], in_percent=value[1])
        return reading


def _last_text(data: bytes, start: int, end: int) -> re.Match[bytes] | None:
    """The last line in the range that is no redraw, no rule and not blank."""
    while (end := data.rfind(b"\n", start, end)) > start:
        newline = data.rfind(b"\n", start, end)
        begin = max(newline + 1, start)
        begin += data[begin:end].rstrip(b"\r").rfind(b"\r") + 1
        if _TEXT.search(data, begin, end):
            return _LINE.match(data, begin)
    return None
