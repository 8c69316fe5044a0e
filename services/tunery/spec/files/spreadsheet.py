"""Rows and numbers of a CSV file, as spreadsheets of any language save them."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice

from tunery.errors import InvalidInput
from tunery.spec.model.scalars import as_decimal, shown

Block = tuple[Sequence[int], list[list[str]]]
"""Some rows: the number of each one's line, and their cells by column."""

_DELIMITERS = ",;\t|"
_MOST_TITLE_ROWS = 50
_MOST_COLUMNS = 5000
_LONGEST_LINE = 1 << 20
_BLOCK_CHARACTERS = 1 << 17
_BLOCK_CELLS = 1 << 15
_SPACES = " \t\v\f\x1c\x1d\x1e\x1f"
_INVISIBLE = "\ufeff\u200b\u200e\u200f\x1a"
_NO_NUMBER = re.compile(r"[-+]?(nan|inf|infinity)|n/?a|null|none|unavailable|#.*|[-\u2013\u2014?]*", re.I)
_SPACED = re.compile(r"[-+]?\d{1,3}([\s'\u2019]\d{3})+([.,]\d+)?")
# By the file's decimal mark, if it is known: a line that is not a number which needs no second look.
_NOT_PLAIN = {
    mark: re.compile(rf"\n(?!-?[0-9]{{1,400}}+{fraction}(?:[eE][-+]?[0-9]{{1,3}})?+\n)([^\n]*+)(?=\n)")
    for mark, fraction in {"": "", ".": r"(?:\.[0-9]{1,400}+)?+", ",": "(?:,[0-9]{1,400}+)?+"}.items()
}


class Sheet:
    """Only a block of its rows is in memory at a time."""

    def __init__(self, content: bytes, header_score: Callable[[list[str]], int]) -> None:
        """The header is the row, among the first, that looks most like one."""
        if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
            raise InvalidInput("is a workbook or an archive: save it as CSV")
        self._content = content
        candidates = []
        failure = InvalidInput("is empty")
        for delimiter in _DELIMITERS:
            try:
                for position, (line, cells) in enumerate(islice(self._filled(delimiter), _MOST_TITLE_ROWS)):
                    score = header_score(cells[:_MOST_COLUMNS])
                    candidates.append((score, len(cells) > 1, -position, delimiter, line))
            except InvalidInput as error:
                failure = error
        if not candidates:
            raise failure
        *_, self.delimiter, self.header_line = max(candidates, key=lambda each: each[:3])
        self.header = next(cells for line, cells in self._filled(self.delimiter) if line == self.header_line)
        if any(self.header[_MOST_COLUMNS:]):
            raise InvalidInput(f"has more than {_MOST_COLUMNS} columns: keep only those that are needed")
        del self.header[_MOST_COLUMNS:]

    def blocks(self) -> Iterator[Block]:
        """The rows below the header."""
        if b'"' in self._content:
            yield from self._gathered(_rows(self._texts(), self.delimiter))
            return
        # Without quotes each line is a row, and lines of the right width are split several times sooner.
        width, before = len(self.header), 0
        for text in self._texts():
            if "\r" in text:
                text = text.replace("\r\n", "\n").replace("\r", "\n")
            count = text.count("\n")
            cells = text.replace("\n", f"{self.delimiter}\n{self.delimiter}").split(self.delimiter)
            is_even = text.endswith("\n") and cells[width :: width + 1] == ["\n"] * count
            if is_even and before >= self.header_line:
                columns = [cells[at : -1 : width + 1] for at in range(width)]
                if not text.isascii() or any(each in text for each in _SPACES if each != self.delimiter):
                    columns = [list(map(str.strip, column)) for column in columns]
                yield range(before + 1, before + count + 1), columns
            else:
                yield from self._gathered(_rows([text], self.delimiter, before))
            before += count

    def _gathered(self, rows: Iterable[tuple[int, list[str]]]) -> Iterator[Block]:
        """The cells go into one list, which spares the garbage collector."""
        width = len(self.header)
        lines: list[int] = []
        flat: list[str] = []
        for line, cells in rows:
            if line <= self.header_line:
                continue
            if len(cells) != width:
                cells = self._fitted(line, cells)
            lines.append(line)
            flat += cells
            if len(flat) > _BLOCK_CELLS:
                yield lines, _columns(flat, width)
                lines, flat = [], []
        if lines:
            yield lines, _columns(flat, width)

    def _fitted(self, line: int, cells: list[str]) -> list[str]:
        width = len(self.header)
        if not "".join(cells[width:]).strip():
            return cells[:width] + [""] * (width - len(cells))
        if cells[0].strip().startswith("# ") or sum(bool(cell.strip()) for cell in cells) < 2:
            return [""] * width
        raise InvalidInput(
            f"line {line} has {len(cells)} cells under a header of {width}: "
            "quote the values that hold the separator"
        )

    def _filled(self, delimiter: str) -> Iterator[tuple[int, list[str]]]:
        for line, cells in _rows(self._texts(), delimiter):
            if "".join(cells).strip():
                yield line, list(map(str.strip, cells))

    def _texts(self) -> Iterator[str]:
        # Bytes of another encoding do no harm in a title or a note. Used cells go through `undamaged`.
        file = io.TextIOWrapper(io.BytesIO(self._content), json.detect_encoding(self._content), "replace", "")
        while text := file.read(_BLOCK_CHARACTERS):
            if len(rest := file.readline(_LONGEST_LINE)) == _LONGEST_LINE:
                raise InvalidInput(
                    f"has a line of more than {_LONGEST_LINE >> 20} MiB: keep only the needed columns"
                )
            text += rest
            for character in _INVISIBLE:
                text = text.replace(character, "")
            yield text


def _rows(texts: Iterable[str], delimiter: str, lines_before: int = 0) -> Iterator[tuple[int, list[str]]]:
    lines = chain.from_iterable(io.StringIO(text, newline="") for text in texts)
    # The added line is a row of its own, unless an open quote has swallowed it with the rest of the file.
    reader = csv.reader(chain(lines, ["\n"]), delimiter=delimiter, skipinitialspace=True)
    cells: list[str] = []
    start = end = lines_before
    try:
        for following in reader:
            if cells:
                yield start, cells
            cells, start, end = following, end + 1, lines_before + reader.line_num
    except csv.Error as error:
        raise InvalidInput(f"line {lines_before + reader.line_num} cannot be read: {error}") from None
    if cells:
        raise InvalidInput(f"line {start} opens a quote that is never closed: close it, or remove it")


def _columns(cells: list[str], width: int) -> list[list[str]]:
    if len((text := "".join(cells)).split(maxsplit=1)) != 1 or text != text.strip():
        cells = list(map(str.strip, cells))
    return [cells[at::width] for at in range(width)]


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

    def __init__(self, delimiter: str) -> None:
        # A spreadsheet that writes 1024 as 1.024 has decimal commas, and so another delimiter.
        self._may_group_by_points = delimiter != ","
        self._marks: set[str] = set()

    @property
    def marks(self) -> frozenset[str]:
        """A number is read right only if these are the same at the end of the file."""
        return frozenset(self._marks)

    def learn(self, cells: Sequence[str]) -> set[str]:
        """Returns the cells that need a second look."""
        known, others = len(self._marks), self._not_plain(cells)
        for cell in others if known < 2 else ():
            if len(readings := _readings(cell)) == 1:
                self._marks.update(readings)
                if len(self._marks) > known:
                    return self.learn(cells)
        return others

    def read_all(self, cells: Sequence[str]) -> Sequence[str | None]:
        """As `learn` and then `read` for each, but much sooner."""
        others = {cell: self.read(undamaged(cell)) for cell in self.learn(cells)}
        plain = [cell.replace(",", ".") for cell in cells] if self._marks == {","} else cells
        return list(map(others.get, cells, plain)) if others else plain

    def _not_plain(self, cells: Sequence[str]) -> set[str]:
        text = "\n".join(["", *cells, ""])
        if text.count("\n") != len(cells) + 1:
            return set(cells)
        return set(_NOT_PLAIN[next(iter(self._marks)) if len(self._marks) == 1 else ""].findall(text))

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
