"""The volume that a new result is expected to add to what a Pareto front dominates."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from tunery_algorithms.samplers.bayesian.gp.cube import Array

_MOST_BOXES = 400


def open_boxes(front: Array, reference: Array) -> tuple[Array, Array]:
    """The lower and upper corners of disjoint boxes: all that is below the reference and not dominated.

    The front's later rows are left out once there are too many boxes, as with many objectives.
    """
    lows, highs = np.full((1, len(reference)), -np.inf), reference[None, :].copy()
    for point in front:
        if len(lows) > _MOST_BOXES:
            break
        cut = (point < highs).all(axis=1)
        low, high = lows[cut], highs[cut]
        parts = [(lows[~cut], highs[~cut])]
        for axis, value in enumerate(point):
            below = low[:, axis] < value
            top = high[below]
            top[:, axis] = value
            parts.append((low[below], top))
            low[below, axis] = value
        lows, highs = (np.vstack(corners) for corners in zip(*parts, strict=True))
    return lows, highs


class Warp:
    """Between an objective's losses and a model's targets: straight from each result to the next."""

    def __init__(self, losses: Array, targets: Array) -> None:
        # Results that are almost equal would give slopes that are mostly rounding.
        _, kept = np.unique(targets.round(6), return_index=True)
        losses, targets = losses[kept], targets[kept]
        if len(kept) < 2:
            losses, targets = losses[0] + np.arange(2.0), targets[0] + np.arange(2.0)
        self._losses, self._targets = _extended(losses), _extended(targets)

    def targets(self, losses: Array) -> Array:
        values: Array = np.interp(losses, self._losses, self._targets)
        return values

    def losses(self, targets: Array) -> Array:
        values: Array = np.interp(targets, self._targets, self._losses)
        return values


def _extended(values: Array) -> Array:
    far = 1e6
    ends = values[0] - far * (values[1] - values[0]), values[-1] + far * (values[-1] - values[-2])
    return np.concatenate([ends[:1], values, ends[1:]])


class Gain:
    """The volume is in the objectives' own units, whatever warp each model has.

    A result y adds max(0, high - max(y, low)) of a box along each axis. The objectives are independent, so
    the expectation is a product, and each factor is the integral of y's distribution function over the box.
    What lies below the floor does not count.
    """

    def __init__(self, front: Array, floor: Array, reference: Array, warps: Sequence[Warp]) -> None:
        lows, highs = (corners.clip(min=floor) for corners in open_boxes(front, reference))
        self._axes = []
        for low, high, warp in zip(lows.T, highs.T, warps, strict=True):
            knots, places = np.unique(np.concatenate([low, high]), return_inverse=True)
            targets = warp.targets(knots)
            slopes = np.diff(knots) / np.diff(targets).clip(min=1e-12)
            self._axes.append((targets, slopes, places[: len(low)], places[len(low) :]))

    def expected(self, predictions: Sequence[tuple[Array, Array]]) -> Array:
        """For each row, from each model's means and deviations."""
        volumes: Array = np.ones(1)
        for (targets, slopes, low, high), (mean, deviation) in zip(self._axes, predictions, strict=True):
            lead = (targets - mean[:, None]) / deviation[:, None]
            areas = deviation[:, None] * (lead * ndtr(lead) + np.exp(-lead * lead / 2) / np.sqrt(2 * np.pi))
            integrals = np.zeros((len(mean), len(targets)))
            integrals[:, 1:] = (np.diff(areas).clip(min=0) * slopes).cumsum(axis=1)
            volumes = volumes * (integrals[:, high] - integrals[:, low])
        total: Array = volumes.sum(axis=1)
        return total
