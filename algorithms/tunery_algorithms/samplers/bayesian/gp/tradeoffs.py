"""The engine for constraints and for several objectives: a model for each, and one for failure.

A point is worth the hypervolume that it is expected to add, times its chance of being feasible. With one
objective, that volume is the expected improvement.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tunery_algorithms.algorithm import Search
from tunery_algorithms.history import History
from tunery_algorithms.samplers.bayesian.gp import subset
from tunery_algorithms.samplers.bayesian.gp.acquisition import log_chance_below, log_expected_improvement
from tunery_algorithms.samplers.bayesian.gp.cube import Array, Cube
from tunery_algorithms.samplers.bayesian.gp.design import initial_point
from tunery_algorithms.samplers.bayesian.gp.fitting import fit
from tunery_algorithms.samplers.bayesian.gp.hypervolume import Gain, Warp
from tunery_algorithms.samplers.bayesian.gp.maximizer import ranked
from tunery_algorithms.samplers.bayesian.gp.model import Model
from tunery_algorithms.samplers.bayesian.gp.recipe import Recipe
from tunery_algorithms.samplers.bayesian.gp.warping import Targets, gaps
from tunery_algorithms.scoring.pareto import front_positions, spread_positions
from tunery_algorithms.space import Point

_FEWEST_RESULTS = 3
_INITIAL_POINTS = 6
_MOST_FAILURES = 40
_MOST_PENDING = 64
_MOST_ON_FRONT = 100
_STARTS = 12
_MARGINS = (0.1, 0.3)
_BOLD_SHARE = 0.15
_WIDE_SHARE = 0.75
_OFFSETS = np.array([0.05, 0.5, 5, 1e4])
_MILD_OFFSETS = _OFFSETS[2:]
_PESSIMISM = 0.9
_SQUEEZES = np.array([0.1, 1, 1e3])
_RECIPE = Recipe(lengthscale=0.2, log_noise=-6)


class Engine:
    def __init__(self, search: Search[Any], history: History) -> None:
        self._search = search
        self._history = history
        self._cube = Cube(search.space)

    def candidates(self, index: int, rng: Random, pending: Sequence[Point]) -> Iterable[Point]:
        results = len(self._history.results)
        if results < _FEWEST_RESULTS or results + len(pending) < _INITIAL_POINTS:
            return [initial_point(self._search, index)]
        rows, _, excesses, places = self._data
        running = self._cube.rows(pending[-_MOST_PENDING:])
        limits = [model.fantasize(running) for model in self._limit_models]
        # A running trial counts as what is expected of it, so that the next one goes elsewhere.
        hopeful = np.ones(len(running), dtype=bool)
        for model in limits:
            hopeful &= model.targets[len(model.targets) - len(running) :] <= 0
        feasible = np.append((excesses <= 0).all(axis=1), hopeful)
        worth = self._acquisition_score(running, feasible, rng) if feasible.any() else None

        def score(candidates: Array) -> Array:
            values = worth(candidates) if worth else np.zeros(len(candidates))
            for model in limits:
                mean, deviation = model.predict(candidates)
                values += log_chance_below(mean, deviation, 0)
            return values

        starts = rows[np.argsort(places, kind="stable")[:_STARTS]]
        generator = np.random.default_rng(rng.getrandbits(64))
        points = map(self._cube.point, ranked(score, self._cube, starts, generator))
        taken = set() if self._search.settings.allow_duplicates else self._history.points | set(pending)
        return (point for point in points if point not in taken)

    def _acquisition_score(
        self, running: Array, feasible: NDArray[np.bool_], rng: Random
    ) -> Callable[[Array], Array]:
        models = [model.fantasize(running) for model in self._objective_models]
        expected = [model.predict(model.rows)[0][feasible] for model in models]
        if len(models) == 1:
            return lambda rows: log_expected_improvement(*models[0].predict(rows), expected[0].min())
        behind = self._data[1]
        warps = [
            Warp(own, model.targets) for own, model in zip(behind.T, self._objective_models, strict=True)
        ]
        front = _front(
            np.column_stack([warp.losses(each) for warp, each in zip(warps, expected, strict=True)])
        )
        gain = Gain(front, _floor(front, behind, rng), _reference(front, behind, rng), warps)
        return lambda rows: np.log(gain.expected([model.predict(rows) for model in models]) + 1e-300)

    def _fit(self, rows: Array, targets: Targets) -> Model:
        return fit(rows, targets, self._cube.categorical, _RECIPE)

    @cached_property
    def _data(self) -> tuple[Array, Array, Array, Array]:
        """Of the results that are modelled: rows, gaps to the best in each objective, excesses, standings."""
        results = self._history.results
        kept = [results[each] for each in subset.chosen(np.array([each.loss for each in results]))]
        scores = [each.score for each in kept if each.score]
        losses = np.array([each.losses for each in scores])
        return (
            self._cube.observed([each.unit for each in kept]),
            np.column_stack([gaps(column) for column in losses.T]),
            np.array([each.excesses for each in scores]).reshape(len(kept), -1),
            np.array([each.loss for each in kept]),
        )

    @cached_property
    def _objective_models(self) -> list[Model]:
        rows, behind, _, _ = self._data
        # A front spans the whole range of an objective, so its best end gets no closer look than the rest.
        offsets = _OFFSETS if behind.shape[1] == 1 else _MILD_OFFSETS
        return [self._fit(rows, _log_transforms(column, offsets)) for column in behind.T]

    @cached_property
    def _limit_models(self) -> list[Model]:
        """Each is to stay at or below 0."""
        rows, _, excesses, _ = self._data
        models = [self._fit(rows, _compressed(column)) for column in excesses.T]
        if len(failed := self._cube.rows(self._history.failures[-_MOST_FAILURES:])):
            labels = np.append(-np.ones(len(rows)), np.ones(len(failed)))
            models.append(self._fit(np.vstack([rows, failed]), Targets.plain(labels)))
        return models


def _front(losses: Array) -> Array:
    """Its ends first, and its crowded parts last."""
    front = losses[front_positions(list(map(tuple, losses.tolist())))]
    return front[spread_positions(list(map(tuple, front.tolist())), _MOST_ON_FRONT)]


def _floor(front: Array, behind: Array, rng: Random) -> Array:
    """How far each objective may yet improve: as far as its best result leads the third best.

    Errors and sizes end at 0, which a model cannot know. It would spend every trial on getting below that.
    """
    lead = np.sort(behind, axis=0)[_FEWEST_RESULTS - 1] + 1e-4 + (rng.random() < _BOLD_SHARE)
    floor: Array = np.minimum(-lead, front.min(axis=0))
    return floor


def _outlier_threshold(behind: Array) -> Array:
    """Beyond this, a trial has diverged. The median is 1 behind."""
    low, high = np.quantile(behind, [0.25, 0.75], axis=0)
    fence: Array = np.maximum(high + 3 * (high - low), 2)
    return fence


def _reference(front: Array, behind: Array, rng: Random) -> Array:
    """A corner beyond the front. A near one fills its gaps, and one beyond all results extends it."""
    worst = front.max(axis=0)
    if rng.random() < _WIDE_SHARE:
        worst = np.maximum(worst, behind.max(axis=0))
    span = np.maximum(np.ptp(front, axis=0), np.quantile(behind, 0.25, axis=0))
    # One diverged trial that happens to be the quickest would otherwise make all the rest look alike.
    fence = np.maximum(_outlier_threshold(behind), np.median(front, axis=0))
    corner: Array = np.minimum(worst, fence) + rng.uniform(*_MARGINS) * np.minimum(span, fence).clip(min=1e-3)
    return corner


def _log_transforms(behind: Array, offsets: Array) -> Targets:
    """A logarithm for each offset, with the trials that diverged drawn in."""
    fence = _outlier_threshold(behind)
    drawn_in = np.minimum(behind, fence) + np.log1p(np.log1p((behind - fence).clip(min=0)))
    shifted = drawn_in[:, None] + offsets
    columns = np.log(shifted)
    deviations = columns.std(axis=0).clip(min=1e-12)
    centred = columns - np.quantile(columns, _PESSIMISM, axis=0)
    return Targets(centred / deviations, -np.log(shifted * deviations).sum(axis=0), np.ones(len(behind)))


def _compressed(excesses: Array) -> Targets:
    """Versions that keep 0 in its place and draw in what is far from it. A missing one is as the worst."""
    known = excesses[np.isfinite(excesses)].clip(-1e100, 1e100)
    unit = float(np.median(np.abs(known[known != 0]))) if known.any() else 1.0
    scaled = excesses.clip(-1e6 * unit, min(max(known.max(initial=0), unit), 1e6 * unit)) / unit
    stretched = scaled[:, None] / _SQUEEZES
    columns = np.arcsinh(stretched)
    sizes = np.sqrt((columns**2).mean(axis=0)).clip(min=1e-12)
    log_slopes = -np.log(_SQUEEZES * sizes * np.hypot(1, stretched))
    return Targets(columns / sizes, log_slopes.sum(axis=0), np.ones(len(excesses)))
