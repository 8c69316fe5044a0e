"""TPE on numpy alone: of candidates drawn near the good trials, the one that is least like the others.

The model is that of Optuna's defaults. Optuna spends most of a suggestion on walking its trials in Python.
"""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np

from tunery_algorithms.history import Result
from tunery_algorithms.samplers.tpe import MOST_GOOD
from tunery_algorithms.samplers.tpe.axes import positions
from tunery_algorithms.samplers.tpe.kernels import Array, Categories, Gaussians
from tunery_algorithms.space import Point, Space
from tunery_algorithms.space.arrays import inactive_cells
from tunery_algorithms.space.dimensions import Dimension

_GOOD_SHARE = 0.1
_RECENT = 25
_CANDIDATES_AT_ONCE = 64


class _Mixture:
    """A density with a kernel for each row. All but the latest rows weigh less, the older they are."""

    def __init__(self, dimensions: Sequence[Dimension], rows: Array) -> None:
        self._axes = [_kernels(*pair) for pair in zip(dimensions, rows.T, strict=True)]
        weights = np.ones(len(rows) + 1)
        if (older := len(rows) - _RECENT) > 0:
            weights[:older] = np.linspace(1 / len(rows), 1, older)
        self._weights = weights / weights.sum()

    def sample(self, count: int, generator: np.random.Generator) -> Array:
        kernels = self._weights[:-1].cumsum().searchsorted(generator.random(count))
        return np.array([axis.sample(kernels, generator) for axis in self._axes]).T

    def log_density(self, rows: Array) -> Array:
        terms = np.log(self._weights, dtype=np.float32)
        for axis, values in zip(self._axes, rows.T, strict=True):
            terms = terms + axis.log_densities(values)
        largest = terms.max(axis=1)
        # Results near underflow are slow to compute, and add nothing.
        return np.asarray(largest + np.log(np.exp(np.maximum(terms - largest[:, None], -30)).sum(axis=1)))


def propose(
    space: Space,
    results: Sequence[Result],
    avoided: Sequence[Point],
    *,
    seed: int,
    candidates: int,
    multivariate: bool,
) -> Point:
    generator = np.random.default_rng(seed)
    units = chain([each.unit for each in results], map(space.to_unit, avoided))
    rows = np.fromiter(chain.from_iterable(units), float).reshape(-1, len(space.free))
    # The fixed inactive values of good trials would draw the model to the middle of their range.
    inactive = inactive_cells(space, rows)
    rows[inactive] = generator.random(inactive.sum())

    ranked = np.argsort([each.loss for each in results], kind="stable")
    is_good = np.zeros(len(rows), np.bool_)
    is_good[ranked[: min(math.ceil(_GOOD_SHARE * len(results)), MOST_GOOD)]] = True
    good_rows, other_rows = rows[is_good], rows[~is_good]

    chosen: list[float] = []
    for axes in [slice(None)] if multivariate else [slice(at, at + 1) for at in range(len(space.free))]:
        good, others = (_Mixture(space.free[axes], each[:, axes]) for each in (good_rows, other_rows))
        drawn = good.sample(candidates, generator)
        parts = (drawn[at : at + _CANDIDATES_AT_ONCE] for at in range(0, candidates, _CANDIDATES_AT_ONCE))
        gains = np.concatenate([good.log_density(part) - others.log_density(part) for part in parts])
        chosen.extend(drawn[gains.argmax()])
    return space.from_unit(chosen)


def _kernels(dimension: Dimension, places: Array) -> Gaussians | Categories:
    size = positions(dimension)
    return Categories(places, size) if size and not dimension.ordered else Gaussians(places, size)
