"""A kernel around each of some points on one axis of the unit cube, and a last, broad one: the prior."""

from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating]

_NARROWEST = 0.01
_NORMAL = NormalDist()


class Gaussians:
    """Cut off at 0 and 1. Each is as wide as the larger of the gaps to its two neighbours."""

    def __init__(self, places: Array, size: int | None) -> None:
        """With a `size`, the axis has that many equal cells, and its values are their middles."""
        self._size = size
        places = self._snapped(places)
        order = np.argsort(places)
        ends = np.concatenate([[0], places[order], [1]])
        gaps = ends[1:] - ends[:-1]
        if len(places) > 1:
            gaps[0] = gaps[-1] = 0
        widths = np.ones(len(places) + 1, np.float32)
        widths[order] = np.maximum(np.maximum(gaps[:-1], gaps[1:]), max(_NARROWEST, 1 / (len(places) + 2)))
        self._centres, self._widths = np.concatenate([places, [0.5]], dtype=np.float32), widths
        self._inside = 1 - _beyond(self._centres / widths) - _beyond((1 - self._centres) / widths)

    def sample(self, kernels: NDArray[np.intp], generator: np.random.Generator) -> Array:
        drawn = []
        for centre, width, share in zip(
            self._centres[kernels].tolist(),
            self._widths[kernels].tolist(),
            generator.uniform(1e-9, 1 - 1e-9, len(kernels)).tolist(),
            strict=True,
        ):
            low, high = _NORMAL.cdf(-centre / width), _NORMAL.cdf((1 - centre) / width)
            drawn.append(centre + width * _NORMAL.inv_cdf(low + share * (high - low)))
        return self._snapped(np.array(drawn))

    def log_densities(self, values: Array) -> Array:
        """A row for each value and a column for each kernel, short of a constant."""
        if self._size is None:
            distances = (values.astype(np.float32)[:, None] - self._centres) / self._widths
            return np.asarray(-0.5 * distances**2 - np.log(self._widths * self._inside))
        distinct, rows = np.unique(values.astype(np.float32), return_inverse=True)
        distances = np.abs(distinct[:, None] - self._centres) / self._widths
        half = 0.5 / self._size / self._widths
        masses = _beyond(distances - half) - _beyond(distances + half)
        return np.asarray(np.log(masses / self._inside + 1e-30)[rows])

    def _snapped(self, values: Array) -> Array:
        return (_cells(values, self._size) + 0.5) / self._size if self._size else values.clip(0, 1)


class Categories:
    """Each favours its own category, the more so the more kernels there are."""

    def __init__(self, places: Array, size: int) -> None:
        self._size = size
        self._own = np.append(_cells(places, size), -1)
        self._other = np.full(len(self._own), 1 / (len(self._own) + size), np.float32)
        self._other[-1] = 1 / size

    def sample(self, kernels: NDArray[np.intp], generator: np.random.Generator) -> Array:
        at_random = generator.random(len(kernels)) < self._other[kernels] * self._size
        any_cell = generator.integers(self._size, size=len(kernels))
        return (
            np.where(at_random | (self._own[kernels] < 0), any_cell, self._own[kernels]) + 0.5
        ) / self._size

    def log_densities(self, values: Array) -> Array:
        same = _cells(values, self._size)[:, None] == self._own
        return np.asarray(np.log(self._other) + same * np.log1p(np.float32(len(self._own))))


def _cells(values: Array, size: int) -> NDArray[np.intp]:
    return np.minimum(np.maximum(values * size, 0).astype(np.intp), size - 1)


def _beyond(deviations: Array) -> Array:
    """The mass of a normal distribution above this, to within 0.0002. SciPy's would take 20 MiB to import."""
    near = np.minimum(np.maximum(deviations, -9), 9)
    return np.asarray(1 / (1 + np.exp(near * (1.5976 + 0.070566 * near * near))))
