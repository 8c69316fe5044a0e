"""Rows and numbers of a CSV file, as spreadsheets of any language save them."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

from tunery.errors import InvalidInput
from tunery.spec.model.scalars import as_decimal, shown

Row = tuple[int, list[str]]
"""A line's number and its cells."""

_DELIMITERS = ",;\t|"
_MOST_TITLE_ROWS = 50
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\x1a"))
_NO_NUMBER = re.compile(r"[-+]?(nan|inf|infinity)|n/?a|null|none|unavailable|#.*|[-\u2013\u2014?]*", re.I)
_SPACED = re.compile(r"[-+]?\d{1,3}([\s'\u2019]\d{3})+([.,]\d+)?")


def rows_from_header(content: bytes, header_score: Callable[[list[str]], int]) -> tuple[str, list[Row]]:
    """The delimiter, and the rows that are not empty, from the one that looks most like the header."""
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        raise InvalidInput("is a workbook or an archive: save it as CSV")
    # Bytes of another encoding do no harm in a title or a note. Cells that are used go through `undamaged`.
    text = content.decode(json.detect_encoding(content), "replace").translate(_INVISIBLE)
    candidates = []
    failure = InvalidInput("is empty")
    for delimiter in _DELIMITERS:
        try:
            for position, (_, cells) in enumerate(islice(_rows(text, delimiter), _MOST_TITLE_ROWS)):
                candidates.append((header_score(cells), len(cells) > 1, -position, delimiter))
        except InvalidInput as error:
            failure = error
    if not candidates:
        raise failure
    *_, position, delimiter = max(candidates, key=lambda each: each[:3])
    return delimiter, list(islice(_rows(text, delimiter), -position, None))


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    # The added line is a row of its own, unless an open quote has swallowed it with the rest of the file.
    lines = chain(io.StringIO(text, newline=""), ["\n"])
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    start = 1
    try:
        cells = next(reader)
        while (end := reader.line_num) and (following := next(reader, None)) is not None:
            if any(stripped := [cell.strip() for cell in cells]):
                yield start, stripped
            cells, start = following, end + 1
    except csv.Error as error:
        raise InvalidInput(f"line {reader.line_num} cannot be read: {error}") from None
    if cells:
        raise InvalidInput(f"line {start} opens a quote that is never closed: close it, or remove it")


def undamaged(cell: str) -> str:
    """Raises ValueError if the cell had bytes that are not Unicode text."""
    if "\N{REPLACEMENT CHARACTER}" in cell:
        raise ValueError(
            f"{shown(cell)} is in an encoding other than UTF-8 or UTF-16, such as Windows-1252: "
            "save the file as CSV UTF-8"
        )
    return cell


def unguarded(cell: str) -> str:
    """Without what keeps a spreadsheet from taking text for a formula or a number."""
    if quoted := re.fullmatch(r'="(.*)"', cell):
        return quoted[1]
    return cell.removeprefix("'")


def loosely(text: str) -> str:
    """The same for texts that differ only in case, spacing or the way that an accent is encoded."""
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", text)).strip().casefold()


class Numbers:
    """Whether `1,234` has a decimal mark in it is told by the file's other numbers."""

    def __init__(self, cells: Iterable[str], delimiter: str) -> None:
        # A spreadsheet that writes 1024 as 1.024 has decimal commas, and so another delimiter.
        self._may_group_by_points = delimiter != ","
        readings = (_readings(cell) for cell in cells)
        self._marks = {mark for each in readings if len(each) == 1 for mark in each}

    def read(self, cell: str) -> str | None:
        """The number with a decimal point; None for a cell that says there is none. Raises ValueError."""
        if _NO_NUMBER.fullmatch(unguarded(cell)):
            return None
        readings = _readings(cell)
        if len(set(readings.values())) == 1:
            return next(iter(readings.values()))
        if not readings:
            raise ValueError(f"{shown(cell)} is not a number: write it with no unit or percent sign")
        if len(self._marks) == 1:
            return readings[next(iter(self._marks))]
        if not (self._marks or "," in cell or self._may_group_by_points):
            return readings["."]
        way_out = (
            "use one decimal mark only"
            if self._marks
            else "leave out the thousands separator, or add a 0 to the end of the fraction"
        )
        raise ValueError(f"{shown(cell)} may mean {' or '.join(readings.values())}: {way_out}")


def _readings(cell: str) -> dict[str, str]:
    """What the cell means under each decimal mark that it may have."""
    text = unguarded(cell).replace("\N{MINUS SIGN}", "-")
    if _SPACED.fullmatch(text):
        text = re.sub(r"[\s'\u2019]", "", text)
    readings = {}
    for mark, separator in (".,", ",."):
        grouped = separator in text and re.fullmatch(
            rf"[-+]?[1-9]\d{{0,2}}([{separator}]\d{{3}})+([{mark}]\d+)?", text
        )
        plain = text.replace(separator, "") if grouped else text
        if separator not in plain and as_decimal(plain := plain.replace(mark, ".")) is not None:
            readings[mark] = plain
    return readings
