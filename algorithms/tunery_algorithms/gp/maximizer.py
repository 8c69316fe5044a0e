"""An evolutionary search for the rows that score highest. It sees only valid points, and needs no gradient."""

from collections.abc import Callable

import numpy as np

from tunery_algorithms.gp.cube import Array, Cube

Score = Callable[[Array], Array]
Box = tuple[Array | float, Array | float]

_SCATTERED = 192
_BROOD = 96
_PARENTS = 8
_REACHES = (0.2, 0.15, 0.1, 0.06, 0.03, 0.015, 0.005)


def ranked(
    score: Score, cube: Cube, starts: Array, generator: np.random.Generator, box: Box = (0, 1)
) -> Array:
    """Every row that was scored, best first. The search sets out from `starts` and from all over the box."""
    low, high = box
    scattered = low + (high - low) * generator.random((_SCATTERED, cube.width))
    nearby = _mutated(starts, _REACHES[2], cube, generator)
    rows = cube.snap(np.vstack([scattered, nearby]).clip(low, high))
    scores = score(rows)
    for reach in _REACHES:
        # Equal scores are copies of one row, which would soon be all the parents in a finite space.
        _, leaders = np.unique(-scores, return_index=True)
        brood = cube.snap(_mutated(rows[leaders[:_PARENTS]], reach, cube, generator).clip(low, high))
        rows, scores = np.vstack([rows, brood]), np.append(scores, score(brood))
    return rows[np.argsort(-scores, kind="stable")]


def _mutated(parents: Array, reach: float, cube: Cube, generator: np.random.Generator) -> Array:
    shape = (_BROOD, cube.width)
    first, second, third = parents[generator.integers(len(parents), size=(3, _BROOD))]
    # Differences between parents point along the ridge that they lie on.
    children = first + generator.random((_BROOD, 1)) * (second - third) * (
        generator.random((_BROOD, 1)) < 0.5
    )
    moved = generator.random(shape) < generator.uniform(min(0.5, 1 / cube.width), 1, (_BROOD, 1)) ** 2
    children += moved * generator.normal(0, reach, shape) * generator.lognormal(-0.5, 1, (_BROOD, 1))
    children = np.where(cube.categorical, first, children)
    redrawn = generator.random(shape) < np.where(cube.categorical, 0.5, 0.1) / cube.width
    return np.where(redrawn, generator.random(shape), children)
