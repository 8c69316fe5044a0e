"""A program prints the same few lines again and again with other digits. Each is taken apart only once."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tunery.metrics.formats.line_format import Reading, begins_with_time, leading_time
from tunery.metrics.formats.series import Series

DIGITS_ALIKE = bytes.maketrans(b"123456789", b"0" * 9)
_MAX_LINE_LENGTH = 1000
_MAX_SHAPES = 512
# As in `f1`, `valid_1` and `top-5`, but not in `1e-05`.
_DIGITS_OF_A_WORD = re.compile(r"(?:[^\W\d]|@)(?<![0-9.][eE])[-.]?[0-9]+")
_DEPENDS_ON_DIGITS = re.compile(r"\W?[0-9]| ?[x*\u00d7]")

Span = tuple[int, int]


class Shape(NamedTuple):
    words: list[tuple[str, int]]
    """Text that must be the same down to its digits, and its place."""
    first_digits: list[int]
    """The places at which a 0 would be a leading zero."""
    values: list[tuple[Series, slice]]
    step: slice | None
    has_time: bool

    def fits(self, line: str) -> bool:
        """For a line with its key."""
        for word, place in self.words:
            if not line.startswith(word, place):
                return False
        return not self.first_digits or all(line[place] != "0" for place in self.first_digits)


class Shapes:
    """It only saves time: what it gives for a line is what reading the line would give."""

    def __init__(self, names: Sequence[str]) -> None:
        with_digits = (
            re.sub("[0-9]", "[0-9]", re.escape(name)) for name in names if re.search("[0-9]", name)
        )
        self._words = [_DIGITS_OF_A_WORD, *map(re.compile, with_digits)]
        self._known: dict[bytes, Shape | None] = {}

    def known(self, key: bytes) -> Shape | None:
        """A line's key is its UTF-8 with DIGITS_ALIKE."""
        return self._known.get(key)

    def read(self, line: str) -> Reading | None:
        if (shape := self._known.get(_key(line))) is None or not shape.fits(line):
            return None
        values = [(series, line[place]) for series, place in shape.values]
        step = shape.step and float(line[shape.step].replace(",", ""))
        return Reading(values, leading_time(line) if shape.has_time else None, step)

    def is_worth_learning(self, line: str) -> bool:
        """Only at its second sight, since some output never repeats a shape."""
        if len(line) > _MAX_LINE_LENGTH:
            return False
        if len(self._known) >= _MAX_SHAPES:
            self._known.clear()
        if (key := _key(line)) in self._known:
            return True
        self._known[key] = None
        return False

    def learn(self, line: str, reading: Reading, starts: list[int], step: Span | None) -> None:
        """`starts` has the place of each number that was looked at."""
        if len(starts) != len(reading.values) or reading.percentages:
            return
        values, first_digits = [], []
        for (series, value), start in zip(reading.values, starts, strict=True):
            end, first_digit = start + len(value), start + value.startswith("-")
            if not line.startswith(value, start) or _DEPENDS_ON_DIGITS.match(line, end):
                return
            if line[first_digit : first_digit + 2].isdigit() and first_digit + 1 < end:
                first_digits.append(first_digit)
            values.append((series, slice(start, end)))
        words = [(found[0], found.start()) for pattern in self._words for found in pattern.finditer(line)]
        self._known[_key(line)] = Shape(
            words, first_digits, values, step and slice(*step), begins_with_time(line)
        )


def _key(line: str) -> bytes:
    return line.encode(errors="replace").translate(DIGITS_ALIKE)
