"""One run of CMA-ES: a normal distribution over the ordered dimensions, and odds for each category."""

import copy
import math
from collections.abc import Sequence
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tunery_algorithms.importing import without_its_package
from tunery_algorithms.space import Point, Space
from tunery_algorithms.space.dimensions import Dimension

Array = NDArray[np.float64]

_CATEGORY_LEARNING_RATE = 0.3
_SMALLEST_STEP = 1e-14
_WORST_CONDITION = 1e15


def usual_size(space: Space) -> int:
    return 4 + int(3 * math.log(len(space.free)))


# The package imports 60 MiB of SciPy for its other strategies.
class _Strategy(without_its_package("cmaes._cma").CMA):  # type: ignore[misc]
    """The library's strategy, made safe for points that it did not sample, and after convergence."""

    _C: Array
    _sigma: float

    def __deepcopy__(self, memo: dict[int, Any]) -> "_Strategy":
        # The library's own copy keeps half of the covariance, which would change its last digits.
        twin = object.__new__(_Strategy)
        twin.__dict__.update({name: copy.copy(value) for name, value in vars(self).items() if name != "_rng"})
        return twin

    def learn(self, rows: Array, losses: Sequence[float]) -> None:
        # A stale or foreign point may lie millions of deviations away, and would blow up the step size.
        # Hansen's remedy for injected solutions keeps its direction and shortens its step.
        steps = rows - self.mean
        basis, scales = self._eigen_decomposition()
        lengths = np.linalg.norm(steps @ basis / (scales * self._sigma), axis=1)
        longest = math.sqrt(self.dim) + 2 * self.dim / (self.dim + 2) + 1
        steps *= (longest / lengths.clip(min=longest))[:, None]
        self.tell(list(zip(self.mean + steps, losses, strict=True)))

        variances, basis = np.linalg.eigh((self._C + self._C.T) / 2)
        largest = float(variances.max())
        self._C = (basis * (variances / largest).clip(min=1 / _WORST_CONDITION)) @ basis.T
        self._pc /= math.sqrt(largest)
        self._sigma = min(max(self._sigma * math.sqrt(largest), _SMALLEST_STEP), 1.0)

    def sample(self, seed: int) -> Array:
        self._rng = np.random.RandomState(seed)
        return np.asarray(self.ask())

    def scatter(self, count: int, generator: np.random.Generator) -> Array:
        basis, scales = self._eigen_decomposition()
        rows: Array = (
            self.mean + self._sigma * (generator.standard_normal((count, self.dim)) * scales) @ basis.T
        )
        return rows


class Population:
    def __init__(self, space: Space, centre: Sequence[float], sigma: float, size: int) -> None:
        """`centre` is a place in the unit cube, and `size` the number of points in a generation."""
        self.size = size
        self._space = space
        self._ordered = [axis for axis, each in enumerate(space.free) if each.ordered]
        self._odds = {
            axis: np.full(each.size, 1 / each.size)
            for axis, each in enumerate(space.free)
            if each.size and not each.ordered
        }
        self._strategy = None
        if self._ordered:
            mean = np.array(centre)[self._ordered]
            bounds = np.tile([0.0, 1.0], (len(mean), 1))
            self._strategy = _Strategy(mean, sigma, bounds, n_max_resampling=10, population_size=size)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Population":
        twin = copy.copy(self)
        twin._odds, twin._strategy = copy.deepcopy((self._odds, self._strategy))
        return twin

    @property
    def converged(self) -> bool:
        return self._strategy is not None and bool(self._strategy.should_stop())

    def sample(self, rng: Random) -> Point:
        unit = np.zeros(len(self._space.free))
        if self._strategy is not None:
            unit[self._ordered] = self._strategy.sample(rng.getrandbits(32))
        for axis, odds in self._odds.items():
            (position,) = rng.choices(range(len(odds)), odds.tolist())
            unit[axis] = self._space.free[axis].to_unit(position)
        # Once the distribution is narrower than a step, it would never try another value by itself.
        for axis, dimension in enumerate(self._space.free):
            if dimension.size and rng.random() < 1 / (self.size * len(unit)):
                unit[axis] = _another(dimension, dimension.size, unit[axis], rng)
        return self._space.from_unit(unit)

    def learn(self, generation: Sequence[tuple[Point, float]], rng: Random) -> None:
        """Move towards the better of these `size` points, each given with its loss."""
        ranked = sorted(generation, key=lambda member: member[1])
        units = np.array([self._space.to_unit(point) for point, _ in ranked])
        weights = math.log((self.size + 1) / 2) - np.log(np.arange(1, self.size // 2 + 1))
        for axis, odds in self._odds.items():
            chosen = (units[: len(weights), axis] * len(odds)).astype(int)
            shares = np.bincount(chosen, weights / weights.sum(), len(odds))
            odds += _CATEGORY_LEARNING_RATE * (shares - odds)
        if self._strategy is not None:
            guesses = self._strategy.scatter(self.size, np.random.default_rng(rng.getrandbits(64)))
            self._strategy.learn(self._unrounded(units, guesses), [loss for _, loss in ranked])

    def _unrounded(self, units: Array, guesses: Array) -> Array:
        """The ordered columns, each stepped value replaced by a sample that would be rounded to it.

        The real samples are not in the history, and the middles of the steps would understate the spread.
        """
        rows = units[:, self._ordered]
        for column, axis in enumerate(self._ordered):
            dimension = self._space.free[axis]
            if dimension.size is not None:
                cells = np.array([dimension.cell(dimension.from_unit(each)) for each in rows[:, column]])
                rows[:, column] = guesses[:, column].clip(cells[:, 0], cells[:, 1])
        return rows


def _another(dimension: Dimension, size: int, quantile: float, rng: Random) -> float:
    if not dimension.ordered:
        return rng.random()
    position = dimension.from_unit(quantile) + rng.choice((-1, 1))
    return dimension.to_unit(min(max(position, 0), size - 1))
