"""Rising transformations of the losses. The fit picks the one under which they are most likely."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from tunery_algorithms.samplers.bayesian.gp.cube import Array
from tunery_algorithms.samplers.bayesian.gp.recipe import Recipe

_OFFSETS = np.array([0.05, 0.15, 0.5, 1.5, 5, 1e4])
_CEILINGS = np.array([0.5, 1.5, 5])
_FURTHEST = 1e6
# The prior mean, as a quantile. Most results come from good places, and an unknown place is not one of them.
_PESSIMISM = 0.9


@dataclass(frozen=True)
class Targets:
    """Versions of the same values, each less its prior mean."""

    columns: Array
    log_jacobians: Array
    """For each column, the sum of the logarithms of its slopes at the values."""
    noise_factors: Array
    """How noisy each value is taken to be, beside the others."""

    @classmethod
    def plain(cls, values: Array) -> "Targets":
        """Values to be modelled as they are, around 0."""
        return cls(values[:, None], np.zeros(1), np.ones(len(values)))


def gaps(losses: Array) -> Array:
    """How far each loss is behind the best, where the median is 1 behind. Any finite losses will do."""
    behind: Array = losses / 4 - losses.min() / 4
    if not behind.any():
        return behind
    unit = np.median(behind) or np.median(behind[behind > 0])
    with np.errstate(over="ignore"):
        scaled: Array = np.minimum(behind / unit, _FURTHEST)
    return scaled


def normal_scores(gaps: Array) -> Targets:
    """Normally distributed values in the same order. No cliff or plateau shows in them."""
    return pessimistic(ndtri(_quantiles(gaps)))


def pessimistic(values: Array) -> Targets:
    return Targets.plain(values - np.quantile(values, _PESSIMISM))


def warped(gaps: Array, recipe: Recipe) -> Targets:
    """Each version spreads the good results out and draws the bad ones together, to its own degree."""
    logged, inverted = gaps[:, None] + _OFFSETS, gaps[:, None] + _CEILINGS
    columns = np.hstack([np.log(logged), -1 / inverted])
    log_slopes = -np.log(np.hstack([logged, inverted**2]))
    deviations = columns.std(axis=0) if gaps.any() else np.ones(columns.shape[1])
    columns = (columns - np.quantile(columns, _PESSIMISM, axis=0)) / deviations
    return Targets(columns, (log_slopes - np.log(deviations)).sum(axis=0), _noise_factors(gaps, recipe))


def _noise_factors(gaps: Array, recipe: Recipe) -> Array:
    """The worse a result, the noisier. So the model follows good results closely, and cliffs roughly."""
    factors: Array = np.exp(recipe.noise_slope * (_quantiles(gaps) - 0.5))
    return factors


def _quantiles(values: Array) -> Array:
    """Equal values share the middle of their ranks."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values) + ordered.searchsorted(values, "right")) / (2 * len(ordered))
