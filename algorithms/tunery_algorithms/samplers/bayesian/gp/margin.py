"""A penalty near the ends of the ranges, once the results show that the good points lie further in.

The model's doubt is greatest in the corners. They hold the best points of some problems, and the cliffs of
others, so no fixed penalty suits all.
"""

import numpy as np

from tunery_algorithms.samplers.bayesian.gp.cube import Array, Cube

_FEWEST_ROWS = 12
_LEADERS = 3
# By which the leaders' edginess must be below the mean for the whole margin to apply.
_CLEAR_LEAD = 0.15


def edginess(rows: Array) -> Array:
    """1 at either end of a range, and nearly 0 in its middle half."""
    return np.square(np.square(2 * rows - 1))


def share_of_margin(cube: Cube, rows: Array, behind: Array) -> float:
    """From 0 to 1, as the best rows keep further from the ends than the rows do on average."""
    if len(rows) < _FEWEST_ROWS:
        return 0
    counted = cube.active(rows) & ~cube.categorical
    means = (edginess(rows.clip(0, 1)) * counted).sum(axis=1) / counted.sum(axis=1).clip(min=1)
    leaders = np.argsort(behind, kind="stable")[:_LEADERS]
    return float(np.clip((means.mean() - means[leaders].mean()) / _CLEAR_LEAD, 0, 1))
