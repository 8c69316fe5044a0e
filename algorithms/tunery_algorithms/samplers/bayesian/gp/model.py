"""A Gaussian process that has been conditioned on results."""

from collections.abc import Callable

import numpy as np

from tunery_algorithms.samplers.bayesian.gp import lapack
from tunery_algorithms.samplers.bayesian.gp.cube import Array
from tunery_algorithms.samplers.bayesian.gp.kernel import Kernel


class Model:
    """Predicts `targets`, whose prior has `scale` squared times the kernel for its covariance.

    The kernel's noise is multiplied by a factor for each row.
    """

    def __init__(
        self,
        kernel: Kernel,
        rows: Array,
        targets: Array,
        scale: float = 1.0,
        prior_mean: Callable[[Array], Array | float] = lambda _: 0.0,
        noise_factors: Array | None = None,
    ) -> None:
        self._prior_mean = prior_mean
        self.kernel = kernel
        self.rows = rows
        self.targets = targets
        self.scale = scale
        self.noise_factors = np.ones(len(rows)) if noise_factors is None else noise_factors
        self._embedded = kernel.embed(rows)
        covariance = kernel.between(self._embedded, self._embedded)
        self.whiten = _whitener(covariance, kernel.noise * self.noise_factors)
        self._white_targets = self.whiten @ (targets - prior_mean(rows))

    @property
    def noise(self) -> float:
        """The deviation of a middling result from the function that is modelled."""
        return float(self.scale * self.kernel.noise**0.5)

    def predict(self, rows: Array) -> tuple[Array, Array]:
        """The function's mean and deviation at each row. The deviation is above 0, and leaves noise out."""
        embedded = self.kernel.embed(rows)
        white = self.kernel.between(embedded, self._embedded) @ self.whiten.T
        variance = self.kernel.variances(embedded) - np.einsum("ij,ij->i", white, white)
        mean = self._prior_mean(rows) + white @ self._white_targets
        return mean, self.scale * np.sqrt(np.maximum(variance, 1e-12))

    def squares(self, rows: Array) -> Array:
        """The squared distance of each of these rows from each of its own, as the kernel measures it."""
        return self.kernel.squares(self.kernel.embed(rows), self._embedded)

    def fantasize(self, rows: Array, targets: Array | None = None) -> "Model":
        """The model as it would be with results at these rows too: by default, those that it expects."""
        if not len(rows):
            return self
        if targets is None:
            targets, _ = self.predict(rows)
        factors = np.append(self.noise_factors, np.full(len(rows), self.noise_factors.min()))
        rows, targets = np.vstack([self.rows, rows]), np.append(self.targets, targets)
        return Model(self.kernel, rows, targets, self.scale, self._prior_mean, factors)


def _whitener(covariance: Array, noises: Array) -> Array:
    """The inverse of the Cholesky factor. Noise is added until rounding no longer stands in the way."""
    for power in range(12):
        factor, failed = lapack.dpotrf(covariance + np.diag(noises * 10**power), lower=True)
        if not failed:
            inverse: Array = lapack.dtrtri(factor, lower=True)[0]
            return inverse
    raise np.linalg.LinAlgError("the covariance of the results is not positive definite")
