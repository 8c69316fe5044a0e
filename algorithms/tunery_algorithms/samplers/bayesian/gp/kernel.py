"""How alike the results at two rows are expected to be."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tunery_algorithms.samplers.bayesian.gp.cube import Array, Mask

_LEAST_WARP_RATE = 1e-5
# How much less a parameter is expected to bend the results than to tilt them.
_BEND = 0.6


def split(rows: Array, categorical: Mask) -> tuple[Array, Array]:
    """The ordered columns, around 0, and the categorical ones."""
    return rows[:, ~categorical] - 0.5, rows[:, categorical]


def warp_inputs(numbers: Array, warp_rates: Array) -> tuple[Array, Array]:
    """Each column stretched towards one of its ends, and the derivative by its rate. 0 leaves it as it is."""
    rates = np.where(np.abs(warp_rates) < _LEAST_WARP_RATE, _LEAST_WARP_RATE, warp_rates)
    growth = np.expm1(rates * numbers)
    return growth / rates, (numbers * (growth + 1) - growth / rates) / rates


def squared_distances(left: Array, right: Array) -> Array:
    squares: Array = left @ (-2 * right.T)
    squares += (left * left).sum(axis=1)[:, None]
    squares += (right * right).sum(axis=1)
    return np.maximum(squares, 0, out=squares)


def matern(squares: Array) -> tuple[Array, Array]:
    """Matérn 3/2 of squared distances that hold its factor of 3, and its derivative by them."""
    distances = np.sqrt(squares)
    decay = np.exp(-distances)
    return (1 + distances) * decay, decay / -2


def trend_terms(numbers: Array) -> Array:
    """A line and a parabola for each column. They are orthogonal over its range, and level beyond it."""
    inside = numbers.clip(-0.5, 0.5)
    lines, parabolas = inside * 12**0.5, (inside * inside - 1 / 12) * (_BEND * 180**0.5)
    terms: Array = np.hstack([lines, parabolas]) / max(1, numbers.shape[1]) ** 0.5
    return terms


class Embedding(NamedTuple):
    """What the kernel needs of some rows, worked out once."""

    numbers: Array
    labels: Array
    trends: Array


@dataclass(frozen=True)
class Kernel:
    """Matérn 3/2 with a variance of 1, plus a trend in each ordered column.

    The trends carry what a parameter does in one place to places that no result is near.
    """

    categorical: Mask
    number_weights: Array
    """For each ordered column, 3 over its squared lengthscale."""
    label_weights: Array
    """The same for each categorical column, where any two values are 1 apart."""
    warp_rates: Array
    trend_variance: float
    noise: float

    @property
    def lengthscales(self) -> Array:
        weights = np.empty(len(self.categorical))
        weights[~self.categorical], weights[self.categorical] = self.number_weights, self.label_weights
        return np.sqrt(3 / weights)

    def embed(self, rows: Array) -> Embedding:
        numbers, labels = split(rows, self.categorical)
        scaled = warp_inputs(numbers, self.warp_rates)[0] * np.sqrt(self.number_weights)
        return Embedding(scaled, labels, trend_terms(numbers) * self.trend_variance**0.5)

    def squares(self, left: Embedding, right: Embedding) -> Array:
        """The weighted squared distance of each left row from each right one."""
        squares = squared_distances(left.numbers, right.numbers)
        for weight, ours, theirs in zip(self.label_weights, left.labels.T, right.labels.T, strict=True):
            squares += weight * (ours[:, None] != theirs)
        return squares

    def between(self, left: Embedding, right: Embedding) -> Array:
        covariance: Array = matern(self.squares(left, right))[0] + left.trends @ right.trends.T
        return covariance

    def variances(self, rows: Embedding) -> Array:
        variances: Array = 1 + np.einsum("ij,ij->i", rows.trends, rows.trends)
        return variances
