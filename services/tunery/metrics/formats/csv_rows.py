"""CSV: a header that names the metrics, and a row for each record."""

import csv
import re
from collections.abc import Sequence
from typing import NamedTuple

from tunery.metrics.formats.labels import SPLIT_KEYS, tag_label
from tunery.metrics.formats.line_format import Fault, Reading, quote
from tunery.metrics.formats.series import MetricNames
from tunery.metrics.formats.steps import step_of_record
from tunery.metrics.formats.values import EMPTY_CELLS, Unreadable

_DELIMITERS = ",;\t|"
_PADDING = " \t\u00a0\ufeff\u200b\x1a"
_NUMBER = re.compile(r"[-+]?(?:[.,]?\d[\d.,]*+(?:[eE][-+]?\d+)?%?|nan|inf)")
# `1,234` may as well be over a thousand.
_DECIMAL_COMMA = re.compile(r"(?![-+]?[1-9]\d{0,2},\d{3}%?\Z)[-+]?\d+,\d+(?:[eE][-+]?\d+)?%?")


class Header(NamedTuple):
    """Only the columns that are read, since a file may have thousands and a cursor is small."""

    delimiter: str
    width: int
    metrics: list[tuple[int, int]]
    """A column's index, and that of its title in `MetricNames.written`. The column is -1 if it has a twin."""
    step: int | None
    split: int | None


class CsvFormat:
    prefilter = None
    assigns = False

    def __init__(self, metric_names: Sequence[str], step_names: Sequence[str]) -> None:
        self._names = MetricNames(metric_names)
        self._step_names = [name.lower() for name in step_names]
        self.header: Header | None = None

    def read(self, line: str, heading: str = "") -> list[Reading]:
        cells = _cells(line, self.header.delimiter) if self.header else []
        if not any(map(_NUMBER.fullmatch, cells)) and (found := self._header_in(line)):
            self.header = found
            return []
        if self.header is None or not any(cells) or cells[0].startswith("#"):
            return []
        if len(cells) >= self.header.width and not any(cells[self.header.width :]):
            return [self._row(self.header, cells)]
        if len(cells) == 1 and not _NUMBER.fullmatch(cells[0]):
            return []
        why = (
            f"the row {quote(line)} has {len(cells)} cells under a header of {self.header.width}; "
            "write every cell, on one line, and quote those that hold the separator"
        )
        titles = (self._names.written[title] for _, title in self.header.metrics)
        names = [name for title in titles for name in self._names.written_as(title)]
        return [Reading(faults=tuple(Fault(why, name, is_number=True) for name in names))]

    def names(self, line: str) -> list[str]:
        cells = max((_cells(line, delimiter) for delimiter in _DELIMITERS), key=len)
        return [] if any(map(_NUMBER.fullmatch, cells)) else cells

    def _header_in(self, line: str) -> Header | None:
        """A later line may be one too: a program that appends to its log writes its header again."""
        for delimiter in _DELIMITERS:
            titles = _cells(line, delimiter)
            lower_case = [title.lower() for title in titles]
            metrics = [
                (titles.index(name) if titles.count(name) == 1 else -1, index)
                for index, name in enumerate(self._names.written)
                if name in titles
            ]
            step = next((lower_case.index(name) for name in self._step_names if name in lower_case), None)
            if metrics or step is not None:
                split = next((at for at, title in enumerate(lower_case) if title in SPLIT_KEYS), None)
                width = max(at for at, title in enumerate(titles, 1) if title)
                return Header(delimiter, width, metrics, step, split)
        return None

    def _row(self, header: Header, cells: list[str]) -> Reading:
        def cell(column: int) -> str:
            text = cells[column]
            is_decimal = header.delimiter != "," and _DECIMAL_COMMA.fullmatch(text)
            return text.replace(",", ".") if is_decimal else text

        reading = Reading()
        label = "" if header.split is None else tag_label(cells[header.split])
        for column, title in header.metrics:
            if not (series := self._names.labelled(self._names.written[title], label)):
                continue
            if column < 0:
                why = Unreadable("is in several columns; give each a title of its own")
                reading.refuse(series.name, header.delimiter.join(cells), why)
            elif cells[column].lower() not in EMPTY_CELLS:
                reading.add_text(series, cell(column))
        if header.step is not None:
            reading.step = step_of_record({"step": cell(header.step)}, ["step"])
        return reading


def _cells(line: str, delimiter: str) -> list[str]:
    cells = line.split(delimiter)
    if '"' in line and len(line) < csv.field_size_limit():
        cells = next(csv.reader([line.lstrip("\ufeff")], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip(_PADDING) for cell in cells]
