"""A penalty near the ends of the ranges, once results diverge or show that the good points lie further in.

The model's doubt is greatest in the corners. They hold the best points of some problems, and the cliffs of
others, so no fixed penalty suits all.
"""

from collections.abc import Sequence

import numpy as np

from tunery_algorithms.samplers.bayesian.gp.cube import Array, Cube
from tunery_algorithms.samplers.bayesian.gp.warping import gaps

_FEWEST_ROWS = 12
_LEADERS = 3
# By which the leaders' edginess must be below the mean for the whole margin to apply.
_CLEAR_LEAD = 0.15
# How many times as far behind the best as the median a result must be to count as diverged.
_DIVERGED = 100


def edginess(rows: Array) -> Array:
    """1 at either end of a range, and nearly 0 in its middle half."""
    return np.square(np.square(2 * rows - 1))


def shows_divergence(losses: Sequence[float]) -> bool:
    """Whether a training blew up. Give it early results only: later ones gather, so any other looks far off.

    Failures do not count. The best model is often the largest that does not run out of memory.
    """
    return bool(losses and gaps(np.array(losses)).max() > _DIVERGED)


def share_of_margin(cube: Cube, rows: Array, behind: Array) -> float:
    """From 0 to 1, as the best rows keep further from the ends than the rows do on average."""
    if len(rows) < _FEWEST_ROWS:
        return 0
    counted = cube.active(rows) & ~cube.categorical
    means = (edginess(rows.clip(0, 1)) * counted).sum(axis=1) / counted.sum(axis=1).clip(min=1)
    leaders = np.argsort(behind, kind="stable")[:_LEADERS]
    return float(np.clip((means.mean() - means[leaders].mean()) / _CLEAR_LEAD, 0, 1))
