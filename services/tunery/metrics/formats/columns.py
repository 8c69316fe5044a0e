"""The metrics in a table's row: which column is which, and what the row stands for."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from tunery.metrics.formats.cells import COUNTS, NUMBER_LIKE, Cell, Header, Row, header_of
from tunery.metrics.formats.labels import tag_label
from tunery.metrics.formats.line_format import Fault, Reading, quote
from tunery.metrics.formats.notations import ROW
from tunery.metrics.formats.series import MetricNames
from tunery.metrics.formats.steps import step_of_record
from tunery.metrics.formats.values import Unreadable, read_number

_WHOLE = re.compile(r"all|overall|total|mean|average|avg\.?", re.IGNORECASE)
_OPENS_GROUP = re.compile(r"(\w+)\(([^()]+)")
_AFTER_NAME = re.compile(r" ?(?:\([^()]*\)|\[[^\[\]]*\]|[\u2191\u2193%])\Z")
_COUNT = re.compile(r"\[?(\d{1,18}(?:\.\d+)?)(?:/\d+)?\]?")
_AFTER_VALUE = re.compile(r" ?%?(?: ?(?:\u00b1|\+/?-) ?[\d.e%-]+)?[ *]*")
_MAX_NAME = 40


class Title(NamedTuple):
    name: str
    group: str = ""
    """`Box`, for each title in `Box(P  R  mAP)`."""


@lru_cache(maxsize=64)
def titles_of(cells: tuple[Cell, ...]) -> list[Title]:
    titles, group = [], ""
    for cell in cells:
        if opening := _OPENS_GROUP.fullmatch(cell.text):
            group = opening[1][:_MAX_NAME]
            titles.append(Title(opening[2], group))
        elif group and cell.text.count(")") > cell.text.count("("):
            titles.append(Title(cell.text.removesuffix(")"), group))
            group = ""
        else:
            titles.append(Title(cell.text, group))
    return titles


def count_of(row: Row) -> float | None:
    """Of a table whose first column counts its rows."""
    found = COUNTS.fullmatch(row.titles[0].text) and _COUNT.fullmatch(row.cells[0])
    return float(found[1]) if found else None


class Columns:
    def __init__(self, names: MetricNames, step_names: Sequence[str]) -> None:
        self._names = names
        self._step_names = [name.lower() for name in step_names]
        self.wanted = lru_cache(maxsize=64)(self._wanted)

    def are_in(self, line: str) -> bool:
        """Whether the line is a header with a metric's title."""
        header = header_of(line)
        return header is not None and any(map(self.wanted, header.splits))

    def name_of(self, row: Row) -> str | None:
        """Empty for a row that is an evaluation of the whole. None for a line that is no row after all."""
        first, title = row.corner or row.cells[0], "" if row.corner else row.titles[0].text
        numbers = sum(bool(NUMBER_LIKE.match(cell)) for cell in row.cells)
        if not numbers or any("=" in cell or cell.endswith(":") for cell in (row.corner, *row.cells)):
            return None
        is_wanted = not row.corner and any(at == 0 for at, _, _ in self.wanted(row.titles))
        if COUNTS.fullmatch(title) or title.lower() in self._step_names:
            return "" if _COUNT.fullmatch(first) else None
        if is_wanted:
            return "" if NUMBER_LIKE.match(first) or not first else None
        if not first or _WHOLE.fullmatch(first) or tag_label(first):
            return ""
        if NUMBER_LIKE.match(first) and (not first.isdigit() or self._step(row) is not None):
            return ""
        # With one number only, it is as likely a list of settings, in which the metric's name is a value.
        if numbers < 2:
            return None
        return f"{title} {first}".strip()[:_MAX_NAME] if first.isdigit() else first[:_MAX_NAME]

    def read(self, row: Row, row_name: str, caption: str) -> Reading:
        reading = Reading(step=self._step(row))
        split = next((cell for cell in (row.corner, *row.cells) if tag_label(cell)), "")
        wanted = self.wanted(row.titles)
        for at, title, suffix in wanted:
            cell = row.cells[at]
            for series in self._names.in_table(title.name, suffix, caption, split, row_name, title.group):
                try:
                    if not (number := read_number(cell)):
                        continue
                    if sum(other[1:] == (title, suffix) for other in wanted) > 1:
                        raise Unreadable("is in one of several columns of that name; give each its own")
                    if not _AFTER_VALUE.fullmatch(cell, number[1]):
                        raise Unreadable("has more than a number in its cell; print the number alone")
                    reading.add(series, number[0], in_percent=cell.startswith(("%", " %"), number[1]))
                except Unreadable as error:
                    reading.refuse(series.name, cell, error, series.notation)
        return reading

    def refuse(self, header: Header, line: str, why: str, notation: int = ROW) -> Reading:
        titles = {title.name for cells in header.splits for _, title, _ in self.wanted(cells)}
        names = [name for title in sorted(titles) for name in self._names.ending_in(title)]
        message = f"the row {quote(' '.join(line.split()))} {why}"
        return Reading(faults=tuple(Fault(message, name, True, notation) for name in names))

    def _wanted(self, cells: tuple[Cell, ...]) -> list[tuple[int, Title, str]]:
        """Each column that may hold a metric, with what its title has after the name, such as a unit."""
        return [
            (at, title._replace(name=name), title.name[len(name) :])
            for at, title in enumerate(titles_of(cells))
            for name in _readings(title.name)
            if self._names.ending_in(name)
        ]

    def _step(self, row: Row) -> float | None:
        record = {title.text.lower(): cell for title, cell in zip(row.titles, row.cells, strict=True)}
        return step_of_record(record, self._step_names)


def _readings(title: str) -> Iterator[str]:
    yield title
    if (suffix := _AFTER_NAME.search(title)) and suffix.start() and len(suffix[0]) <= _MAX_NAME:
        yield title[: suffix.start()]
