"""The most probable kernel and warp for the results."""

import math

import numpy as np
from scipy.linalg import lapack

from tunery_algorithms.gp.cube import Array, Mask
from tunery_algorithms.gp.descent import descend
from tunery_algorithms.gp.kernel import WAVES, Inputs, Kernel, bent, squared_distances, waves
from tunery_algorithms.gp.model import Model
from tunery_algorithms.gp.recipe import RECIPE, Recipe
from tunery_algorithms.gp.warping import Targets

_LEAST_NOISE = 1e-8
_TOLERANCE = 0.02


def fit(rows: Array, targets: Targets, categorical: Mask, recipe: Recipe = RECIPE) -> Model:
    """A model of the likeliest version of the targets. NaN in a row marks an inactive input."""
    evidence = Evidence(rows, targets, categorical, recipe)
    place = descend(evidence, np.zeros(evidence.size), _TOLERANCE)
    kernel = evidence.kernel(place)
    versions = [Model(kernel, rows, targets.columns[:, 0])]
    forms = ((versions[0].whiten @ targets.columns) ** 2).sum(axis=0) + 1e-12
    version = int(np.argmin(len(rows) / 2 * np.log(forms) - targets.log_jacobians))
    scale = math.sqrt(forms[version] / len(rows)) if targets.columns.any() else 1.0
    return Model(kernel, rows, targets.columns[:, version], scale)


class Evidence:
    def __init__(self, rows: Array, targets: Targets, categorical: Mask, recipe: Recipe) -> None:
        self._targets = targets
        self._categorical = categorical
        self._recipe = recipe
        inputs = Inputs.of(rows, categorical)
        self._numbers = inputs.numbers
        self._waves = waves(inputs.numbers).reshape(len(rows), -1)
        labels = inputs.labels.T
        self._mismatches = (
            (labels[:, :, None] != labels[:, None, :]).reshape(-1, len(rows) ** 2).astype(float)
        )
        width, ordered = len(categorical), inputs.numbers.shape[1]
        weight = math.log(5 / (recipe.lengthscale**2 * width))
        self._centres = np.array(
            [weight] * width + [0] * ordered + [recipe.additive or 0, recipe.rough or 0, recipe.noise]
        )
        self._spreads = np.array(
            [2 * recipe.lengthscale_spread] * width
            + [recipe.bend] * ordered
            + [1.5, 1.5, recipe.noise_spread]
        )
        self.size = len(self._centres)

    def kernel(self, place: Array) -> Kernel:
        width, ordered = len(self._categorical), self._numbers.shape[1]
        values = self._centres + self._spreads * place
        powers = np.exp(values.clip(-30, 12))
        return Kernel(
            self._categorical,
            powers[:ordered],
            powers[ordered:width],
            values[width:-3].clip(-20, 20),
            0.0 if self._recipe.additive is None else powers[-3],
            0.0 if self._recipe.rough is None else powers[-2],
            powers[-1] + _LEAST_NOISE,
        )

    def __call__(self, place: Array) -> tuple[float, Array]:
        kernel = self.kernel(place)
        count = len(self._numbers)
        roots = np.sqrt(kernel.number_weights)
        scaled = (bent(self._numbers, kernel.bends) if self._recipe.bend else self._numbers) * roots
        hamming = (
            (kernel.label_weights @ self._mismatches).reshape(count, count) if len(self._mismatches) else 0
        )
        squares = squared_distances(scaled, scaled) + hamming
        squares.flat[:: count + 1] = 0
        distances = np.sqrt(squares)
        decay = np.exp(-distances)
        slopes = (1 + distances) * decay
        covariance = slopes + squares * decay / 3
        slopes /= -6
        if kernel.rough:
            rough = kernel.rough * decay * decay
            covariance += rough
            slopes -= rough / (distances + 1e-6)
        if kernel.additive:
            features = self._waves * roots.repeat(WAVES)
            covariance += kernel.additive * (features @ features.T + (kernel.label_weights.sum() - hamming))
        covariance.flat[:: count + 1] += kernel.noise
        factor, failed = lapack.dpotrf(covariance, lower=True)
        if failed:
            return math.inf, np.zeros(self.size)
        log_root = np.log(factor.diagonal()).sum()
        whiten = lapack.dtrtri(factor, lower=True)[0]
        white = whiten @ self._targets.columns
        forms = (white * white).sum(axis=0) + 1e-12
        misfits = count / 2 * np.log(forms) - self._targets.log_jacobians
        version = misfits.argmin()
        solved = white[:, version] @ whiten * math.sqrt(count / forms[version])
        pull = (whiten.T @ whiten - solved[:, None] * solved) / 2

        by_square = pull * slopes
        by_square.flat[:: count + 1] = 0
        by_scaled = 4 * (by_square.sum(axis=1)[:, None] * scaled - by_square @ scaled)
        by_numbers = (by_scaled * scaled).sum(axis=0) / 2
        by_labels = kernel.label_weights * (self._mismatches @ by_square.ravel())
        by_bends = np.zeros(len(roots))
        if self._recipe.bend:
            moved = (
                bent(self._numbers, kernel.bends + 1e-3) - bent(self._numbers, kernel.bends - 1e-3)
            ) / 2e-3
            by_bends = (by_scaled * moved).sum(axis=0) * roots
        by_additive = by_rough = 0.0
        if kernel.additive:
            of_numbers = kernel.additive * (pull @ features * features).sum(axis=0).reshape(-1, WAVES).sum(
                axis=1
            )
            of_labels = (
                kernel.additive * kernel.label_weights * (pull.sum() - self._mismatches @ pull.ravel())
            )
            by_numbers += of_numbers
            by_labels += of_labels
            by_additive = of_numbers.sum() + of_labels.sum()
        if kernel.rough:
            by_rough = np.vdot(pull, rough)
        by_noise = pull.trace() * (kernel.noise - _LEAST_NOISE)
        gradient = np.concatenate([by_numbers, by_labels, by_bends, [by_additive, by_rough, by_noise]])
        return misfits[version] + log_root + place @ place / 2, gradient * self._spreads + place
