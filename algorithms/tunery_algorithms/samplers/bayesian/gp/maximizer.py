"""The search for the rows that score highest. It scores only valid points, and needs no gradient."""

from collections.abc import Callable

import numpy as np

from tunery_algorithms.samplers.bayesian.gp.cube import Array, Cube, Mask

Score = Callable[[Array], Array]
Box = tuple[Array | float, Array | float]

_SCATTERED = 160
_BROOD = 80
_PARENTS = 8
_REACHES = (0.2, 0.1, 0.05, 0.015)
_CLIMBERS = 2
_PROBE = 0.25
_STRIDES = np.array([0.1, 0.25, 0.5, 1, 2])
_LONGEST_STRIDE = 0.3
_PENALTY = 1e9


def ranked(
    score: Score, cube: Cube, starts: Array, generator: np.random.Generator, box: Box = (0, 1)
) -> Array:
    """Every row that was scored, best first. The search sets out from `starts` and from all over the box.

    Evolution finds the right hill and the right categories. Alone, it stays far from the top in a dozen
    dimensions, so the leaders of each generation also climb.
    """
    low, high = box
    pool = _Pool(score, cube, box)
    scattered = low + (high - low) * generator.random((_SCATTERED, cube.width))
    pool.add(np.vstack([scattered, _mutated(starts, 0.1, cube, generator)]))
    for reach in _REACHES:
        pool.add(_mutated(pool.leaders(_PARENTS)[0], reach, cube, generator))
        if not cube.categorical.all():
            _parabolic_step(pool, _PROBE * reach * np.eye(cube.width)[~cube.categorical])
    return pool.rows[np.argsort(-pool.scores, kind="stable")]


def penalized(score: Score, unwanted: Callable[[Array], Mask]) -> Score:
    """Unwanted rows come last. They keep their order, since all the others may have been tried."""
    return lambda rows: score(rows) - _PENALTY * unwanted(rows)


class _Pool:
    def __init__(self, score: Score, cube: Cube, box: Box) -> None:
        self._score = score
        self._cube = cube
        self._box = box
        self.rows = np.empty((0, cube.width))
        self.scores = np.empty(0)

    def add(self, places: Array) -> Array:
        """Keeps the nearest valid rows, and returns their scores."""
        rows = self._cube.snap(places.reshape(-1, self._cube.width).clip(*self._box))
        scores = self._score(rows)
        self.rows, self.scores = np.vstack([self.rows, rows]), np.append(self.scores, scores)
        return scores.reshape(places.shape[:-1])

    def leaders(self, count: int) -> tuple[Array, Array]:
        # Equal scores are copies of one row, which would soon be all the leaders in a finite space.
        _, firsts = np.unique(-self.scores, return_index=True)
        return self.rows[firsts[:count]], self.scores[firsts[:count]]


def _mutated(parents: Array, reach: float, cube: Cube, generator: np.random.Generator) -> Array:
    shape, each = (_BROOD, cube.width), (_BROOD, 1)
    first, second, third = parents[generator.integers(len(parents), size=(3, _BROOD))]
    # Differences between parents point along the ridge that they lie on.
    children = first + generator.uniform(-1, 1, each).clip(min=0) * (second - third)
    moved = generator.random(shape) < generator.uniform(min(0.5, 1 / cube.width), 1, each) ** 2
    children += moved * generator.normal(0, reach, shape) * generator.lognormal(-0.5, 1, each)
    children = np.where(cube.categorical, first, children)
    redrawn = generator.random(shape) < np.where(cube.categorical, 0.5, 0.2) / cube.width
    return np.where(redrawn, generator.random(shape), children)


def _parabolic_step(pool: _Pool, probes: Array) -> None:
    """Fit a parabola along each probe, and step towards all their tops at once."""
    rows, scores = pool.leaders(_CLIMBERS)
    ahead, behind = pool.add(rows[:, None] + np.stack([probes, -probes])[:, None])
    with np.errstate(invalid="ignore"):
        rise, curvature = (ahead - behind) / 2, 2 * scores[:, None] - ahead - behind
        least_curvature = np.abs(rise) * probes.max() / _LONGEST_STRIDE + 1e-12
        steps = np.nan_to_num(rise / np.maximum(curvature, least_curvature)) @ probes
    pool.add(rows + _STRIDES[:, None, None] * steps)
