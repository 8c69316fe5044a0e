"""Points and results as the arrays that a regression model is fitted to."""

import math
from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from tunery_algorithms.history import Trial
from tunery_algorithms.space import Point, Space

Array = NDArray[np.float64]

_FENCE = 20


class Features:
    """A column of quantiles for each ordered dimension, and one of 0 or 1 for each category."""

    def __init__(self, space: Space) -> None:
        self._space = space
        widths = [1 if each.ordered else each.size or 1 for each in space.free]
        self._starts = list(accumulate(widths, initial=0))
        self.width = self._starts[-1]

    def of_points(self, points: Sequence[Point]) -> Array:
        units = np.array([self._space.to_unit(point) for point in points], dtype=float)
        return self.of_units(units.reshape(len(points), len(self._space.free)))

    def of_units(self, units: Array) -> Array:
        """The rows of the points that these places in the unit cube stand for."""
        rows = np.zeros((len(units), self.width))
        for dimension, start, column in zip(self._space.free, self._starts, units.T, strict=False):
            if dimension.size is None:
                rows[:, start] = column.clip(0, 1)
                continue
            positions = [dimension.from_unit(quantile) for quantile in column.tolist()]
            if dimension.ordered:
                rows[:, start] = [dimension.to_unit(position) for position in positions]
            else:
                rows[np.arange(len(rows)), start + np.array(positions, dtype=int)] = 1
        return rows

    def point(self, row: Array) -> Point:
        """The valid point nearest to a row."""
        blocks = zip(self._space.free, np.split(row, self._starts[1:-1]), strict=True)
        return self._space.from_unit(
            block[0] if each.ordered else each.to_unit(int(block.argmax())) for each, block in blocks
        )


def standardized(losses: Sequence[float]) -> Array:
    """The losses with mean 0 and deviation 1. Those so bad as to flatten the rest are pulled in first."""
    values = np.array(losses) / (max(map(abs, losses)) or 1)
    if (spread := np.median(values) - values.min()) > 0:
        values = ((values - values.min()).clip(max=_FENCE * spread)) / spread
    scaled: Array = (values - values.mean()) / (values.std() or 1)
    return scaled


def log_cost(trial: Trial) -> float | None:
    """The logarithm of the seconds that a trial took, plus one since Katib rounds them, maybe to none."""
    if trial.started is None or trial.finished is None:
        return None
    return math.log1p(max(0.0, (trial.finished - trial.started).total_seconds()))
