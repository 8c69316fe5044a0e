"""A program prints the same few lines again and again with other digits. Each is taken apart only once."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tunery.metrics.formats.line_format import Reading, begins_with_time, leading_time
from tunery.metrics.formats.series import Series

_DIGITS_ALIKE = bytes.maketrans(b"123456789", b"0" * 9)
_MAX_LINE_LENGTH = 1000
_MAX_SHAPES = 512
# As in `f1`, `valid_1` and `top-5`, but not in `1e-05`.
_DIGITS_OF_A_WORD = re.compile(r"(?:[^\W\d]|@)(?<![0-9.][eE])[-.]?[0-9]+")
_DEPENDS_ON_DIGITS = re.compile(r"\W?[0-9]| ?[x*\u00d7]")

Span = tuple[int, int]


class _Shape(NamedTuple):
    words: list[tuple[str, int]]
    """Text that must be the same down to its digits, and its place."""
    values: list[tuple[Series, int, int, int]]
    """Each one's start and end, and the place of a digit that would be a leading zero, or else -1."""
    step: Span | None
    has_time: bool


class Shapes:
    """It only saves time: what it gives for a line is what reading the line would give."""

    def __init__(self, names: Sequence[str]) -> None:
        with_digits = (
            re.sub("[0-9]", "[0-9]", re.escape(name)) for name in names if re.search("[0-9]", name)
        )
        self._words = [_DIGITS_OF_A_WORD, *map(re.compile, with_digits)]
        self._known: dict[bytes, _Shape | None] = {}

    def read(self, line: str) -> Reading | None:
        if (shape := self._known.get(_key(line))) is None:
            return None
        for word, place in shape.words:
            if not line.startswith(word, place):
                return None
        values = []
        for series, start, end, first_digit in shape.values:
            if first_digit >= 0 and line[first_digit] == "0":
                return None
            values.append((series, line[start:end]))
        step = shape.step and float(line[shape.step[0] : shape.step[1]].replace(",", ""))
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
        values = []
        for (series, value), start in zip(reading.values, starts, strict=True):
            end, first_digit = start + len(value), start + value.startswith("-")
            if not line.startswith(value, start) or _DEPENDS_ON_DIGITS.match(line, end):
                return
            is_long = line[first_digit : first_digit + 2].isdigit() and first_digit + 1 < end
            values.append((series, start, end, first_digit if is_long else -1))
        words = [(found[0], found.start()) for pattern in self._words for found in pattern.finditer(line)]
        self._known[_key(line)] = _Shape(words, values, step, begins_with_time(line))


def _key(line: str) -> bytes:
    return line.encode(errors="replace").translate(_DIGITS_ALIKE)
