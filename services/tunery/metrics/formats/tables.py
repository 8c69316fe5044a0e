"""Follows a table from its header down, also past the warnings and remarks that come between its rows."""

import re
from dataclasses import dataclass

from tunery.metrics.formats.cells import (
    MAX_WIDTH,
    NUMBER_LIKE,
    Header,
    Row,
    has_width_of,
    header_of,
    row_text,
    rows_of,
    without_progress,
)
from tunery.metrics.formats.columns import Columns, count_of, titles_of
from tunery.metrics.formats.labels import SPLIT
from tunery.metrics.formats.line_format import Reading
from tunery.metrics.formats.notations import TABLE
from tunery.metrics.formats.searches import BAR, screen_for

_ROW_START = rb"(?:[ \t]|%b)*(?:-?\d+(?:[./]\d+)?(?:e-?\d+)?|(?i:%b))(?:[ \t,]|%b)" % (
    BAR,
    SPLIT.encode(),
    BAR,
)
MAY_RESUME = screen_for(b"\n" + _ROW_START)
"""After other output, only a line that begins like this can be a row."""
_BEGINS_LIKE_A_ROW = re.compile(_ROW_START)
_MAX_ROWS_LEFT_OUT = 10
_RULE = re.compile(r"[^0-9A-Za-z]*+")


@dataclass(slots=True)
class Table:
    """Its fields are stored in cursors."""

    header: str
    caption: str = ""
    count: float | None = None
    stride: float = 1
    width: int = 0
    """The number of cells in its last row."""
    is_interrupted: bool = False
    is_below_another: bool = False
    """The line above looks like a part of another table with as many columns."""
    has_ended: bool = False
    fractions: int = 0
    """The number of cells with a decimal point in its last row."""

    @property
    def skips_ahead(self) -> bool:
        """Whether only the lines that `MAY_RESUME` finds matter, and the line of text before each."""
        header = header_of(self.header)
        return self.is_interrupted and header is not None and not header.has_prefix

    def read(self, line: str, columns: Columns) -> Reading | None:
        header = header_of(self.header)
        if header is None or _RULE.fullmatch(line):
            return None
        text = row_text(header, line) if len(line) <= MAX_WIDTH else None
        if text is not None and header.has_prefix and _RULE.fullmatch(text):
            return None
        if text and not self.width and self._takes_as_first_title(header, line):
            return None
        start = (text or "" if header.has_prefix else line[:MAX_WIDTH]).encode()
        may_be_row = not self.is_interrupted or _BEGINS_LIKE_A_ROW.match(start)
        if text and may_be_row and (reading := self._row(header, text, columns)):
            return reading
        self.is_interrupted = True
        self.is_below_another = bool(text and has_width_of(header, text))
        return None

    def _takes_as_first_title(self, header: Header, line: str) -> bool:
        """A data frame prints the name of its index on a padded line of its own, below the other titles."""
        text = line.rstrip()
        is_index_name = (
            not self.is_interrupted
            and not (header.delimiter or header.has_prefix)
            and text.isidentifier()
            and len(line) >= len(self.header.rstrip())
            and self.header.startswith(" " * (len(text) + 2))
        )
        if is_index_name:
            self.header = text + self.header[len(text) :]
        return is_index_name

    def _row(self, header: Header, text: str, columns: Columns) -> Reading | None:
        if known := tuple(titles for titles in header.splits if len(titles) == self.width):
            header = header._replace(splits=known)
        rows = [(row, name) for row in rows_of(header, text) if (name := columns.name_of(row)) is not None]
        if not self.is_interrupted and len(rows) != 1:
            cells = text.replace(header.delimiter or " ", " ").split()
            if len(rows) > 1 or (len(cells) > 1 and all(map(NUMBER_LIKE.match, cells))):
                why = "does not line up with its header; print a value or `-` in every column"
                is_next = self.count is not None and cells[0] == f"{self.count + self.stride:g}"
                return (
                    columns.refuse(header, text, why, TABLE) if is_next else columns.refuse(header, text, why)
                )
        if len(rows) != 1:
            return None
        row, name = rows[0]
        count = count_of(row)
        fractions = sum("." in cell for cell in row.cells)
        if self.is_interrupted:
            if self.is_below_another:
                self.has_ended = True
                return None
            if name or self.width not in (0, len(row.cells)) or not self._is_like_a_row(row, count):
                return None
            # Whole numbers below fractions, and out of turn, are something else, such as class counts.
            if self.fractions and not fractions and self._is_out_of_turn(count):
                return None
            if doubt := self._doubt(count, fractions):
                why = f"{doubt}, and may belong to another table; print the header again"
                return columns.refuse(header, text, why, TABLE)
        if count is not None and self.count is not None and count > self.count:
            self.stride = count - self.count
        self.count, self.width, self.is_interrupted = count, len(row.cells), False
        self.fractions = fractions
        return columns.read(row, name, self.caption)

    def _is_out_of_turn(self, count: float | None) -> bool:
        return count is not None and self.count is not None and count != self.count + self.stride

    def _doubt(self, count: float | None, fractions: int) -> str:
        """Why a row that follows other output cannot be taken for this table's next."""
        if count is not None and self.count is not None:
            if count < self.count:
                return "counts from the start again"
            if count - self.count > max(_MAX_ROWS_LEFT_OUT * self.stride, self.count):
                return "counts far ahead of the row before"
        return "has whole numbers below fractions" if self.fractions > 1 and not fractions else ""

    def _is_like_a_row(self, row: Row, count: float | None) -> bool:
        numbers = sum(bool(NUMBER_LIKE.match(cell)) for cell in row.cells)
        is_next = count is not None and (count <= 1 or count - self.stride in (self.count, 0))
        return is_next or (row.is_aligned and numbers * 2 > len(row.cells))


def titles_in(line: str, below: list[str]) -> list[str]:
    """Those of a line that is a header, and has a row of numbers right below it."""
    if not (header := header_of(without_progress(line))):
        return []
    texts = (row_text(header, each[:MAX_WIDTH]) for each in below)
    text = next((each for each in texts if each and not _RULE.fullmatch(each)), "")
    columns = [
        each
        for row in rows_of(header, text)[:1]
        for each in zip(titles_of(row.titles), row.cells, strict=True)
    ]
    titles = [title.name for title, cell in columns if title.name and NUMBER_LIKE.match(cell)]
    return titles if len(titles) > 1 else []
