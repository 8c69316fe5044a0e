"""Points as rows of the unit cube, which is all that the model and the maximizer see of a space."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from tunery_algorithms.space import Point, Space
from tunery_algorithms.space.arrays import canonical_rows, inactive_cells
from tunery_algorithms.space.dimensions import Dimension

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]

# Only a logarithmic range has wide cells among many, and those are its first. The rest pass for continuous.
_MOST_CELLS = 512


class Cube:
    """A column for each free dimension. A value of a finite dimension is the middle of its cell."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self.width = len(space.free)
        self.categorical: Mask = np.array([not each.ordered for each in space.free], dtype=bool)

    def rows(self, points: Sequence[Point]) -> Array:
        units = [self._space.to_unit(point) for point in points]
        return self.snap(np.array(units, dtype=float).reshape(len(points), self.width))

    def observed(self, units: Sequence[Sequence[float]]) -> Array:
        """The rows of results. One from outside a narrowed range stays outside."""
        rows = np.array(units, dtype=float).reshape(len(units), self.width)
        return np.where((rows < 0) | (rows > 1), rows, self.snap(rows))

    def point(self, row: Array) -> Point:
        return self._space.from_unit(row.tolist())

    def active(self, rows: Array) -> Mask:
        return ~inactive_cells(self._space, rows)

    def snap(self, rows: Array) -> Array:
        """The rows of the valid points that these places stand for."""
        snapped = rows.clip(0, 1)
        for dimension, column in zip(self._space.free, snapped.T, strict=True):
            if dimension.size is None:
                continue
            if not dimension.ordered:
                column[:] = (
                    np.minimum(column * dimension.size // 1, dimension.size - 1) + 0.5
                ) / dimension.size
                continue
            tops, middles = _cells(dimension, dimension.size)
            tabled = column <= tops[-1]
            column[tabled] = middles[tops.searchsorted(column[tabled])]
        return canonical_rows(self._space, snapped)


@lru_cache(maxsize=256)
def _cells(dimension: Dimension, size: int) -> tuple[Array, Array]:
    bounds = np.array([dimension.cell(position) for position in range(min(size, _MOST_CELLS))])
    if size <= _MOST_CELLS:
        return np.append(bounds[:-1, 1], 1.0), bounds.mean(axis=1)
    return bounds[:, 1].copy(), bounds.mean(axis=1)
