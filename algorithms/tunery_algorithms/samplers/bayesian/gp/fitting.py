"""The most probable kernel and warp for the results."""

import math

import numpy as np

from tunery_algorithms.samplers.bayesian.gp import lapack
from tunery_algorithms.samplers.bayesian.gp.cube import Array, Mask
from tunery_algorithms.samplers.bayesian.gp.descent import descend
from tunery_algorithms.samplers.bayesian.gp.kernel import (
    Kernel,
    matern,
    split,
    squared_distances,
    trend_terms,
    warp_inputs,
)
from tunery_algorithms.samplers.bayesian.gp.model import Model
from tunery_algorithms.samplers.bayesian.gp.recipe import RECIPE, Recipe
from tunery_algorithms.samplers.bayesian.gp.warping import Targets

_LEAST_NOISE = 1e-8
_TOLERANCE = 0.02
# The centre of a prior, which grows with the root of the number of columns as distances do.
_LABEL_LENGTHSCALE = 0.5
# Of normal priors on the logarithms of variances.
_NOISE_DEVIATION = 4.0
_TREND_DEVIATION = 1.5
_WEIGHT_DEVIATION = 2.0


def fit(rows: Array, targets: Targets, categorical: Mask, recipe: Recipe = RECIPE) -> Model:
    """A model of the likeliest version of the targets."""
    evidence = Evidence(rows, targets, categorical, recipe)
    kernel = evidence.kernel(descend(evidence, np.zeros(evidence.size), _TOLERANCE))
    whiten = Model(kernel, rows, targets.columns[:, 0], noise_factors=targets.noise_factors).whiten
    version, variance, _ = _most_likely_version(whiten, targets)
    # Equal results say nothing of how much others may differ.
    scale = math.sqrt(variance) if targets.columns.any() else 1.0
    return Model(kernel, rows, targets.columns[:, version], scale, noise_factors=targets.noise_factors)


def _most_likely_version(whiten: Array, targets: Targets) -> tuple[int, float, float]:
    """The version, the variance of the signal that suits it best, and its misfit at that variance."""
    variances = ((whiten @ targets.columns) ** 2).mean(axis=0) + 1e-14
    misfits = len(whiten) / 2 * np.log(variances) - targets.log_jacobians
    version = int(misfits.argmin())
    return version, variances[version], misfits[version]


class Evidence:
    """The negative log posterior of a kernel, with its gradient.

    A place lists the weights of the ordered columns, those of the categorical ones, the warp rates, the
    variance of the trends and the noise, each in deviations from the centre of its prior.
    """

    def __init__(self, rows: Array, targets: Targets, categorical: Mask, recipe: Recipe) -> None:
        self._targets = targets
        self._categorical = categorical
        self._numbers, labels = split(rows, categorical)
        mismatches = labels.T[:, :, None] != labels.T[:, None, :]
        self._mismatches = mismatches.reshape(-1, len(rows) ** 2).astype(float)
        terms = trend_terms(self._numbers)
        self._trends = terms @ terms.T

        def weight_prior(lengthscale: float) -> tuple[float, float]:
            return math.log(3 / (lengthscale**2 * len(categorical))), _WEIGHT_DEVIATION

        ordered = self._numbers.shape[1]
        priors = [
            *[weight_prior(recipe.lengthscale)] * ordered,
            *[weight_prior(_LABEL_LENGTHSCALE)] * labels.shape[1],
            *[(0, recipe.warp_spread)] * ordered,
            (recipe.log_trend, _TREND_DEVIATION),
            (recipe.log_noise, _NOISE_DEVIATION),
        ]
        self._centres, self._deviations = np.array(priors).T
        self.size = len(priors)

    def kernel(self, place: Array) -> Kernel:
        width, ordered = len(self._categorical), self._numbers.shape[1]
        values = self._centres + self._deviations * place
        powers = np.exp(values.clip(-30, 12))
        return Kernel(
            self._categorical,
            number_weights=powers[:ordered],
            label_weights=powers[ordered:width],
            warp_rates=values[width:-2].clip(-20, 20),
            trend_variance=powers[-2],
            noise=powers[-1] + _LEAST_NOISE,
        )

    def __call__(self, place: Array) -> tuple[float, Array]:
        kernel = self.kernel(place)
        count = len(self._numbers)
        roots = np.sqrt(kernel.number_weights)
        numbers, by_warp_rate = warp_inputs(self._numbers, kernel.warp_rates)
        scaled = numbers * roots
        hamming = (kernel.label_weights @ self._mismatches).reshape(count, count)
        covariance, slopes = matern(squared_distances(scaled, scaled) + hamming)
        covariance += kernel.trend_variance * self._trends
        covariance.flat[:: count + 1] += kernel.noise * self._targets.noise_factors
        factor, failed = lapack.dpotrf(covariance, lower=True)
        if failed:
            return math.inf, np.zeros(self.size)
        whiten = lapack.dtrtri(factor, lower=True)[0]
        version, variance, misfit = _most_likely_version(whiten, self._targets)
        value = misfit + np.log(factor.diagonal()).sum() + place @ place / 2

        # The chain rule, from the covariance backwards.
        solved = whiten @ self._targets.columns[:, version] @ whiten / math.sqrt(variance)
        by_covariance = (whiten.T @ whiten - solved[:, None] * solved) / 2
        by_square = by_covariance * slopes
        by_square.flat[:: count + 1] = 0
        by_scaled = 4 * (by_square.sum(axis=1)[:, None] * scaled - by_square @ scaled)
        by_numbers = (by_scaled * scaled).sum(axis=0) / 2
        by_labels = kernel.label_weights * (self._mismatches @ by_square.ravel())
        by_warp_rates = (by_scaled * by_warp_rate).sum(axis=0) * roots
        by_trend = np.vdot(by_covariance, self._trends) * kernel.trend_variance
        by_noise = by_covariance.diagonal() @ self._targets.noise_factors * (kernel.noise - _LEAST_NOISE)
        gradient = np.concatenate([by_numbers, by_labels, by_warp_rates, [by_trend, by_noise]])
        return value, gradient * self._deviations + place
