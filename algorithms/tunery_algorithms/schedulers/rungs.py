"""The resources that Hyperband gives: from `r_l` down by factors of `eta`, within the parameter's space."""

import math
from dataclasses import dataclass
from decimal import Decimal

from tunery_algorithms.definition import ParameterDefinition
from tunery_algorithms.text import finite_number, number_text

_TINY = 1e-100


@dataclass(frozen=True)
class Rungs:
    parameter: ParameterDefinition
    r_l: float
    eta: float

    @property
    def stated(self) -> list[float]:
        """The bounds or the listed values, in order. One value alone is a placeholder, as in Katib."""
        texts = self.parameter.values or (self.parameter.min, self.parameter.max)
        numbers = sorted({number for text in texts if (number := finite_number(text)) is not None})
        return numbers if len(numbers) > 1 else []

    @property
    def is_fraction(self) -> bool:
        """Katib gives whole numbers to a double too, so it takes a sign that they are not meant."""
        below_one = self.r_l < 1 or (self.r_l == 1 and bool(self.stated) and self.stated[0] < 1)
        return self.parameter.type != "int" and (below_one or bool(self._min and self._min % 1))

    @property
    def halvings(self) -> int:
        smallest = self._min or (self.r_l / min(self.eta, 1000) ** 2 if self.is_fraction else 1)
        # log(243) / log(3) falls just short of 5.
        return math.floor(math.log(self.r_l / smallest) / math.log(self.eta) + 1e-9)

    def values(self) -> list[str]:
        """As trials receive them, from the smallest."""
        largest = self.r_l if self.is_fraction else math.floor(self.r_l)
        lower = [self.r_l / self.eta**halving for halving in range(1, self.halvings + 1)]
        if not lower and self._min and self._min != 1:
            lower = [self._min]
        numbers = sorted({largest, *(min(self._rounded(each), largest) for each in lower)})
        return [number_text(each) if each % 1 else str(int(each)) for each in numbers]

    @property
    def _min(self) -> float | None:
        """None if the parameter says nothing of the smallest resource."""
        return next((each for each in self.stated[:1] if _TINY <= each <= self.r_l), None)

    def _rounded(self, exact: float) -> float:
        if self._min and self.parameter.values:
            return min(self.stated, key=lambda listed: abs(math.log(listed / exact)))
        if self._min and (step := finite_number(self.parameter.step)) and step >= _TINY:
            return float(Decimal(repr(self._min)) + round((exact - self._min) / step) * Decimal(repr(step)))
        if self.is_fraction:
            return max(float(f"{exact:.3g}"), self._min or 0)
        return max(round(exact), math.ceil(self._min or 1))
