"""The values that one parameter may take, and how likely each one is.

Every dimension maps the unit interval onto its values so that a uniform draw follows the parameter's
distribution. An algorithm that works on the unit cube therefore honours steps and distributions without
knowing of them.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import TYPE_CHECKING

from tunery_algorithms.text import finite_number, listed_number, number_text

if TYPE_CHECKING:
    from statistics import NormalDist

Coordinate = float
"""The value itself in a continuous dimension. In a finite one it is an int: the value's position."""

_TAIL = math.erfc(3 / math.sqrt(2)) / 2
"""The mass of a normal distribution beyond three deviations, on one side."""


def _clip(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


@cache
def _standard_normal() -> "NormalDist":
    from statistics import NormalDist

    return NormalDist(0.5, 1 / 6)


@dataclass(frozen=True, slots=True)
class Spread:
    """A distribution over the offsets from `start`, 0 to `width`.

    Offsets keep their precision in a range that is narrow and far from zero.
    """

    start: float
    width: float
    logarithmic: bool = False
    normal: bool = False

    def offset(self, quantile: float) -> float:
        share = _clip(quantile, 0.0, 1.0)
        if self.normal:
            share = _standard_normal().inv_cdf(_TAIL + share * (1 - 2 * _TAIL))
        if self.logarithmic:
            return self.start * math.expm1(share * math.log1p(self.width / self.start))
        return share * self.width

    def quantile(self, offset: float) -> float:
        if self.logarithmic:
            share = math.log1p(offset / self.start) / math.log1p(self.width / self.start)
        else:
            share = offset / self.width
        if self.normal:
            share = (_standard_normal().cdf(share) - _TAIL) / (1 - 2 * _TAIL)
        return _clip(share, 0.0, 1.0)


class Dimension(ABC):
    name: str
    size: int | None
    """How many values there are; None for a continuous range."""
    ordered: bool = True
    """False for categories, where neighbouring positions have nothing in common."""
    uniform: bool = True

    @abstractmethod
    def from_unit(self, quantile: float) -> Coordinate:
        """The value at this quantile. A quantile outside 0 to 1 gives the nearer end."""

    @abstractmethod
    def cell(self, coordinate: Coordinate) -> tuple[float, float]:
        """The lowest and the highest quantile that lead to the value."""

    def to_unit(self, coordinate: Coordinate) -> float:
        return sum(self.cell(coordinate)) / 2

    @abstractmethod
    def text(self, coordinate: Coordinate) -> str:
        """The value as a trial receives it."""

    @abstractmethod
    def parse(self, text: str) -> Coordinate | None:
        """The inverse of `text`; None if the value is not in this dimension."""


class Range(Dimension):
    """A dimension with a min and a max: an int or a double."""

    logarithmic: bool

    @abstractmethod
    def number(self, coordinate: Coordinate) -> float:
        """The value as a number."""

    @abstractmethod
    def nearest(self, number: float) -> Coordinate:
        """The value closest to any finite number."""


class Continuous(Range):
    def __init__(self, name: str, low: float, high: float, *, logarithmic: bool, normal: bool) -> None:
        self.name = name
        self.size = None
        self.uniform = not (logarithmic or normal)
        self.logarithmic = logarithmic
        self._low = low
        self._high = high
        self._spread = Spread(low, high - low, logarithmic, normal)

    def from_unit(self, quantile: float) -> Coordinate:
        if not 0 < quantile < 1:
            return self._high if quantile >= 1 else self._low
        return self.nearest(self._low + self._spread.offset(quantile))

    def cell(self, coordinate: Coordinate) -> tuple[float, float]:
        quantile = self._spread.quantile(coordinate - self._low)
        return quantile, quantile

    def text(self, coordinate: Coordinate) -> str:
        return number_text(coordinate)

    def parse(self, text: str) -> Coordinate | None:
        value = finite_number(text)
        return value if value is not None and self._low <= value <= self._high else None

    def number(self, coordinate: Coordinate) -> float:
        return coordinate

    def nearest(self, number: float) -> Coordinate:
        return float(_clip(number, self._low, self._high))


class Stepped(Range):
    """min, min + step, ... up to max, in exact arithmetic.

    Each value has the probability of the stretch from itself to one step further, so the ends are as
    likely as the rest, and a logarithmic range never reaches down to zero.
    """

    size: int

    def __init__(
        self,
        name: str,
        low: Decimal,
        high: Decimal,
        step: Decimal,
        *,
        whole: bool,
        logarithmic: bool,
        normal: bool,
    ) -> None:
        self.name = name
        self.size = (Fraction(high) - Fraction(low)) // Fraction(step) + 1
        self.uniform = not (logarithmic or normal)
        self.logarithmic = logarithmic
        self._whole = whole
        self._places = 0 if whole else max(1, *(-int(each.as_tuple().exponent) for each in (low, step)))
        self._scale: int = 10**self._places
        self._low = int(Fraction(low) * self._scale)
        self._step = int(Fraction(step) * self._scale)
        self._spread = Spread(self._low / self._step, self.size, logarithmic, normal)

    def from_unit(self, quantile: float) -> Coordinate:
        if not 0 < quantile < 1:
            return self.size - 1 if quantile >= 1 else 0
        return int(_clip(int(self._spread.offset(quantile)), 0, self.size - 1))

    def cell(self, coordinate: Coordinate) -> tuple[float, float]:
        return self._spread.quantile(coordinate), self._spread.quantile(coordinate + 1)

    def text(self, coordinate: Coordinate) -> str:
        scaled = self._low + int(coordinate) * self._step
        if self._whole:
            return str(scaled)
        units, fraction = divmod(abs(scaled), self._scale)
        digits = str(fraction).zfill(self._places).rstrip("0") or "0"
        return f"{'-' if scaled < 0 else ''}{units}.{digits}"

    def parse(self, text: str) -> Coordinate | None:
        value = finite_number(text)
        if value is None or len(text) > 400:
            return None
        # A float would confuse neighbours beyond 2**53. Zero is apart because 0e-999999999 is one.
        steps = self._steps(Fraction(Decimal(text)) if value else Fraction(0))
        position = round(steps)
        # Other tools write 0.30000000000000004 for 0.3.
        return position if 0 <= position < self.size and abs(steps - position) < 1e-6 else None

    def number(self, coordinate: Coordinate) -> float:
        return (self._low + int(coordinate) * self._step) / self._scale

    def nearest(self, number: float) -> Coordinate:
        return int(_clip(round(self._steps(Fraction(number))), 0, self.size - 1))

    def _steps(self, value: Fraction) -> Fraction:
        return (value * self._scale - self._low) / self._step


class Listed(Dimension):
    """Values that come back exactly as written. Ordered ones are sorted if all of them are numbers."""

    size: int

    def __init__(self, name: str, values: Sequence[str], *, ordered: bool) -> None:
        distinct = list(dict.fromkeys(values))
        numbers = {text: number for text in distinct if (number := listed_number(text)) is not None}
        if ordered and len(numbers) == len(distinct):
            distinct.sort(key=numbers.__getitem__)
        self.name = name
        self.size = len(distinct)
        self.ordered = ordered
        self.values = tuple(distinct)
        self._by_text = {text: position for position, text in enumerate(distinct)}
        self._by_number: dict[float | None, int] = (
            {number: self._by_text[text] for text, number in numbers.items()} if ordered else {}
        )

    def from_unit(self, quantile: float) -> Coordinate:
        return min(int(_clip(quantile, 0.0, 1.0) * self.size), self.size - 1)

    def cell(self, coordinate: Coordinate) -> tuple[float, float]:
        return coordinate / self.size, (coordinate + 1) / self.size

    def text(self, coordinate: Coordinate) -> str:
        return self.values[int(coordinate)]

    def parse(self, text: str) -> Coordinate | None:
        position = self._by_text.get(text)
        return self._by_number.get(listed_number(text)) if position is None else position
