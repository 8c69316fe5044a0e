"""The user's defaults, as a belief about where the optimum is. It fades as results come in."""

import math
from random import Random
from typing import Any

import numpy as np

from tunery_algorithms.algorithm import Search
from tunery_algorithms.samplers.bayesian.gp.cube import Array, Cube, Mask
from tunery_algorithms.samplers.bayesian.gp.design import initial_point, latin_units
from tunery_algorithms.space import Point
from tunery_algorithms.space.arrays import canonical_rows

_NEAR_POINTS = (0, 2)
_REACH = 0.25
_CATEGORY_KEPT = 0.75
_STRENGTH = 3.0
_FADING_RESULTS = 10
# As a squared distance along an ordered axis.
_OTHER_CATEGORY = 0.1


class Prior:
    def __init__(self, search: Search[Any], cube: Cube) -> None:
        self._search = search
        self._cube = cube
        texts = {each.name: each.default for each in search.definition.parameters}
        centre = [
            math.nan
            if (text := texts.get(each.name)) is None or (coordinate := each.parse(text)) is None
            else each.to_unit(coordinate)
            for each in search.space.free
        ]
        self._centre = np.array(centre)
        self.stated: Mask = ~np.isnan(self._centre)
        """The columns that have a default."""

    def initial_point(self, index: int, rng: Random) -> Point:
        """Two points near the defaults. The others cover the space, and so show up bad defaults."""
        if not self.stated.any():
            return initial_point(self._search, index)
        if index not in _NEAR_POINTS:
            return initial_point(self._search, index + 1)
        units = np.array(latin_units(self._search, index))
        near = 1 - np.abs(1 - np.abs(self._centre + _REACH * (2 * units - 1)))
        kept = np.array([rng.random() < _CATEGORY_KEPT for _ in units])
        moved = np.where(self._cube.categorical, np.where(kept, self._centre, units), near)
        return self._cube.point(np.where(self.stated, moved, units))

    def weight(self, rows: Array, behind: Array) -> float:
        """It falls with each result, and faster where the results beat that of the defaults."""
        matched = np.mean(behind >= behind[self.distances(rows).argmin()])
        return float(_STRENGTH * math.exp(-len(rows) / _FADING_RESULTS) * matched**2)

    def distances(self, rows: Array) -> Array:
        """Squared. A parameter that is inactive in a row adds nothing."""
        labels = self.stated & self._cube.categorical
        centres = canonical_rows(self._search.space, np.where(self.stated & ~labels, self._centre, rows))
        others = ~np.isclose(rows[:, labels], self._centre[labels])
        squares: Array = np.square(rows - centres).sum(axis=1) + _OTHER_CATEGORY * others.sum(axis=1)
        return squares
