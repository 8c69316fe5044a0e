"""How alike the results at two rows are expected to be."""

from dataclasses import dataclass

import numpy as np

from tunery_algorithms.gp.cube import Array, Mask

_FREQUENCIES = np.array([1.5, 4.0, 8.0])
_AMPLITUDES = np.sqrt([0.65, 0.3, 0.05])
WAVES = 2 * len(_FREQUENCIES)
ROUGH_RATE = 2.0


@dataclass(frozen=True)
class Inputs:
    """Rows, split by the kind of their columns."""

    numbers: Array
    labels: Array

    @classmethod
    def of(cls, rows: Array, categorical: Mask) -> "Inputs":
        """NaN marks an inactive input. It becomes the middle of a range, or a category of its own."""
        numbers, labels = rows[:, ~categorical], rows[:, categorical]
        return cls(np.where(np.isnan(numbers), 0.0, numbers - 0.5), np.where(np.isnan(labels), -1.0, labels))


def bent(numbers: Array, bends: Array) -> Array:
    """Each column stretched towards one of its ends. A bend of 0 leaves it as it is."""
    rates = np.where(np.abs(bends) < 1e-4, 1e-4, bends)
    return np.expm1(rates * numbers) / rates


def waves(numbers: Array) -> Array:
    """Features whose products are a smooth kernel along each column alone: (row, column, wave)."""
    angles = (numbers[:, :, None] * _FREQUENCIES).astype(np.float32)
    return np.concatenate([np.sin(angles) * _AMPLITUDES, np.cos(angles) * _AMPLITUDES], axis=2)


def squared_distances(left: Array, right: Array) -> Array:
    squares: Array = left @ (-2 * right.T)
    squares += (left * left).sum(axis=1)[:, None]
    squares += (right * right).sum(axis=1)
    return np.maximum(squares, 0, out=squares)


@dataclass(frozen=True)
class Kernel:
    categorical: Mask
    number_weights: Array
    """For each ordered column, 5 over its squared lengthscale."""
    label_weights: Array
    bends: Array
    additive: float
    rough: float
    noise: float

    @property
    def variance(self) -> float:
        return float(1 + self.rough + self.additive * (self.number_weights.sum() + self.label_weights.sum()))

    @property
    def lengthscales(self) -> Array:
        weights = np.empty(len(self.categorical))
        weights[~self.categorical], weights[self.categorical] = self.number_weights, self.label_weights
        return np.sqrt(5 / weights)

    def embed(self, rows: Array) -> tuple[Array, Array, Array]:
        inputs = Inputs.of(rows, self.categorical)
        roots = np.sqrt(self.number_weights)
        features = (waves(inputs.numbers) * roots[:, None]).reshape(len(rows), -1) if self.additive else roots
        return bent(inputs.numbers, self.bends) * roots, inputs.labels, features

    def between(self, left: tuple[Array, Array, Array], right: tuple[Array, Array, Array]) -> Array:
        squares = squared_distances(left[0], right[0])
        hamming: Array | float = 0.0
        for weight, ours, theirs in zip(self.label_weights, left[1].T, right[1].T, strict=True):
            hamming = hamming + weight * (ours[:, None] != theirs)
        squares += hamming
        distances = np.sqrt(squares)
        decay = np.exp(-distances)
        covariance: Array = (1 + distances + squares / 3) * decay
        if self.rough:
            covariance += self.rough * decay * decay
        if self.additive:
            covariance += self.additive * (left[2] @ right[2].T + (self.label_weights.sum() - hamming))
        return covariance
