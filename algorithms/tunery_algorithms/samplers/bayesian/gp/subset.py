"""The part of a long history that the model is fitted to, since a fit takes cubic time."""

import numpy as np
from numpy.typing import NDArray

from tunery_algorithms.samplers.bayesian.gp.cube import Array

MOST_ROWS = 160
_BEST = 60
_LATEST = 40


def chosen(losses: Array) -> NDArray[np.intp]:
    """Positions, in order, among losses that are oldest first.

    The best show where the optimum is, the latest keep the search from repeating a disappointment, and
    an even sample of the others outlines the rest of the space.
    """
    if len(losses) <= MOST_ROWS:
        return np.arange(len(losses))
    kept = np.zeros(len(losses), dtype=bool)
    kept[np.argsort(losses, kind="stable")[:_BEST]] = True
    kept[-_LATEST:] = True
    others = np.flatnonzero(~kept)
    kept[others[np.linspace(0, len(others) - 1, MOST_ROWS - kept.sum()).astype(int)]] = True
    return np.flatnonzero(kept)
