"""Takes a table's header and rows apart, whether they are spaced, ruled or boxed."""

import re
from functools import lru_cache
from typing import NamedTuple

from tunery.metrics.formats.prose import COUNTER, LOG_PREFIX
from tunery.metrics.formats.values import BARS, EMPTY_CELLS

MAX_WIDTH = 1000
"""Of a table, in characters. Its header is kept in the cursor."""
NUMBER_LIKE = re.compile(r"[-+\u2212]?(?:\.?\d|(?i:nan|inf)\Z)")
COUNTS = re.compile(rf"(?:\w+[ _])?(?:{COUNTER}|#)", re.IGNORECASE)
"""The title of a column that rises from row to row."""

_BAR = "|"
_ALL_BARS = str.maketrans(dict.fromkeys(BARS, _BAR))
_PROGRESS = re.compile(r": ++(?:(\d{1,3})%[| ]|\d+it \[)")
_NUMBER = re.compile(r"[-+]?[\d.:]*\d(?:[eE][-+]?\d+)?%?")
_WORDS = re.compile(r"\S+")
_PHRASES = re.compile(r"\S+(?: \S+)*")
_NO_TITLE = re.compile(r"[\"`;]|[:,.](?: |\Z)(?<!\w\. )(?<!\w\.)|(?: \S+){4}")


class Cell(NamedTuple):
    text: str
    start: int = 0
    end: int = 0


class Header(NamedTuple):
    delimiter: str
    """Empty where only spaces stand between cells."""
    splits: tuple[tuple[Cell, ...], ...]
    """Its titles. One space may or may not part two of them, and then there are two readings."""
    has_prefix: bool


@lru_cache(maxsize=64)
def header_of(line: str) -> Header | None:
    if len(line) > MAX_WIDTH or "=" in line or not any(map(str.isalpha, line)):
        return None
    prefix = LOG_PREFIX.match(line)
    text = _inside(line[prefix.end() :] if prefix else line)[0]
    delimiter = next((each for each in (_BAR, "\t", ",") if each in text.strip()), "")
    splits = [_split(text, delimiter, _PHRASES)]
    if not delimiter and (words := _split(text, "", _WORDS)) != splits[0]:
        # Words with single spaces are a sentence, unless the first one counts the rows.
        is_spread = len(splits[0]) > 1
        splits = [*splits, words] if is_spread else [words] * bool(COUNTS.fullmatch(words[0].text))
    titles = [cell.text for cell in splits[0]] if splits else []
    if sum(map(bool, titles)) < 2 or any(
        _NUMBER.fullmatch(each) or _NO_TITLE.search(each) for each in titles
    ):
        return None
    if delimiter == "," and not any(map(COUNTS.fullmatch, titles)):
        return None
    return Header(delimiter, tuple(splits), bool(prefix))


def without_progress(line: str) -> str:
    """A header may be the label of a progress bar."""
    return line[: progress.start()] if (progress := _PROGRESS.search(line)) else line


def row_text(header: Header, line: str) -> str | None:
    """Without its logger's prefix, its box and its progress bar. None if that bar is not full."""
    prefix = LOG_PREFIX.match(line) if header.has_prefix else None
    text, is_final = _inside(line[prefix.end() :] if prefix else line)
    return text if is_final else None


def has_width_of(header: Header, text: str) -> bool:
    """Whether the line could belong to another table that has as many columns."""
    other = header_of(text)
    widths = set(map(len, other.splits if other else [_split(text, header.delimiter, _PHRASES)]))
    return any(len(titles) in widths for titles in header.splits)


class Row(NamedTuple):
    titles: tuple[Cell, ...]
    corner: str
    """What stands left of the first title, as a data frame's index does."""
    cells: list[str]
    is_aligned: bool


def rows_of(header: Header, text: str) -> list[Row]:
    """The ways to put the line's cells under the titles. More than one means that it cannot be read."""
    if header.delimiter:
        return _delimited(header, text)
    phrases, words = _split(text, "", _PHRASES), _split(text, "", _WORDS)
    are_values = all(NUMBER_LIKE.match(each.text) or each.text.lower() in EMPTY_CELLS for each in words[1:])
    counted = [each.text for each in (words if are_values else phrases)]
    for titles in header.splits:
        placed = _by_place(titles, words if are_values else phrases) or _by_place(titles, words)
        rows = [placed] if placed else []
        if len(counted) == len(titles) and not (placed and (placed.cells == counted or not are_values)):
            rows.append(Row(titles, "", counted, False))
        if rows:
            return rows
    return []


def _delimited(header: Header, text: str) -> list[Row]:
    (titles,) = header.splits
    cells = [cell.text for cell in _split(text, header.delimiter, _PHRASES)]
    if header.delimiter == "\t" and len(cells) != len(titles):
        # Several tabs may be there only to line the columns up.
        titles, cells = tuple(title for title in titles if title.text), list(filter(None, cells))
    if len(cells) != len(titles):
        return []
    columns = [(title, cell) for title, cell in zip(titles, cells, strict=True) if title.text or cell]
    return [Row(tuple(title for title, _ in columns), "", [cell for _, cell in columns], True)]


def _by_place(titles: tuple[Cell, ...], parts: tuple[Cell, ...]) -> Row | None:
    """Only the places of the cells tell which of them are empty."""
    cells = [""] * (len(titles) + 1)
    for part in parts:
        above = [at for at, title in enumerate(titles) if title.start < part.end and part.start < title.end]
        if len(above) != 1 and part.end > titles[0].start:
            return None
        column = above[0] if above else -1
        if cells[column] and (NUMBER_LIKE.match(cells[column]) or NUMBER_LIKE.match(part.text)):
            return None
        if " " in part.text and NUMBER_LIKE.match(part.text) and column >= 0 and not part.text[-1].isalpha():
            return None
        cells[column] = f"{cells[column]} {part.text}".lstrip()
    return Row(titles, cells[-1], cells[:-1], True)


def _inside(line: str) -> tuple[str, bool]:
    progress = _PROGRESS.search(line)
    text = (line[: progress.start()] if progress else line).translate(_ALL_BARS).rstrip(" \\")
    if text.count(_BAR) == 2 and text.lstrip().startswith(_BAR) and text.endswith(_BAR):
        text = text.replace(_BAR, " ")
    return text, not progress or progress[1] == "100"


def _split(text: str, delimiter: str, pattern: re.Pattern[str]) -> tuple[Cell, ...]:
    if delimiter:
        return tuple(Cell(each.strip()) for each in text.split(delimiter))
    return tuple(Cell(found[0], *found.span()) for found in pattern.finditer(text))
