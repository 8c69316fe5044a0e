"""From the history to the next point: fit, allow for running trials, maximize the acquisition."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from random import Random
from typing import Any

import numpy as np

from tunery_algorithms.algorithm import Search
from tunery_algorithms.gp import subset
from tunery_algorithms.gp.acquisition import log_chance_below, log_expected_improvement
from tunery_algorithms.gp.cube import Array, Cube
from tunery_algorithms.gp.design import initial_point
from tunery_algorithms.gp.fitting import fit
from tunery_algorithms.gp.maximizer import Box, ranked
from tunery_algorithms.gp.model import Model
from tunery_algorithms.gp.recipe import RECIPE, Recipe
from tunery_algorithms.gp.warping import Targets, gaps, warped
from tunery_algorithms.history import History
from tunery_algorithms.space import Point

_FEWEST_RESULTS = 3
_MOST_FAILURES = 40
_MOST_PENDING = 64
_STARTS = 5


class Engine:
    def __init__(self, search: Search[Any], history: History, recipe: Recipe = RECIPE) -> None:
        self._search = search
        self._history = history
        self._recipe = recipe
        self._cube = Cube(search.space)

    def candidates(self, index: int, rng: Random, pending: Sequence[Point]) -> Iterable[Point]:
        recipe = self._recipe
        results = len(self._history.results)
        if results < _FEWEST_RESULTS or results + len(pending) < recipe.initial:
            return [initial_point(self._search, index, recipe.shrink)]
        generator = np.random.default_rng(rng.getrandbits(64))
        local = rng.random() < recipe.local_share
        fitted = self._local_model if local and recipe.local_model else self._model
        starts = fitted.rows[np.argsort(fitted.targets, kind="stable")[:_STARTS]]
        running = self._cube.rows(pending[-_MOST_PENDING:])
        model = fitted.fantasize(running)
        if recipe.failure_model and len(self._failed):
            model = model.fantasize(
                self._failed, np.maximum(model.predict(self._failed)[0], np.median(fitted.targets))
            )
        best = model.targets.min() if recipe.nugget else model.predict(model.rows)[0].min()

        flipped = None
        labels = np.flatnonzero(self._cube.categorical)
        if rng.random() < recipe.flip and len(labels):
            shares = (fitted.rows[:, labels] == starts[0, labels]).mean(axis=0)
            flipped = rng.choices(labels.tolist(), (shares**4).tolist())[0]

        def score(rows: Array) -> Array:
            mean, deviation = model.predict(rows)
            deviation = np.hypot(recipe.doubt * deviation, recipe.nugget * model.noise)
            values = log_expected_improvement(mean, deviation, best - recipe.xi)
            if recipe.aei:
                total = np.hypot(deviation, model.noise)
                values += np.log(deviation**2 / (total * (total + model.noise)))
            if flipped is not None:
                values -= 1e3 * (rows[:, flipped] == starts[0, flipped])
            if recipe.failure_model and len(self._failed):
                mean, deviation = self._failure_model.predict(rows)
                values += 2 * log_chance_below(mean, np.hypot(deviation, self._failure_model.noise), 0.5)
            if recipe.margin:
                values -= recipe.margin * (((2 * rows - 1) ** 4) * ~self._cube.categorical).sum(axis=1)
            return values

        box: Box = (0, 1)
        if local:
            scales = fitted.kernel.lengthscales
            reach = (
                recipe.reach
                * rng.lognormvariate(0, 0.5)
                * (scales / np.exp(np.log(scales).mean())).clip(0.3, 3)
            )
            reach[self._cube.categorical] = 1
            box = ((starts[0] - reach).clip(0, 1), (starts[0] + reach).clip(0, 1))
        return self._untried(
            ranked(score, self._cube, np.vstack([starts, running[-2:]]), generator, box), pending
        )

    def _untried(self, rows: Array, pending: Sequence[Point]) -> Iterator[Point]:
        points = map(self._cube.point, rows)
        if self._search.settings.allow_duplicates:
            return points
        running = set(pending)
        return (point for point in points if point not in self._history.points and point not in running)

    @cached_property
    def _failed(self) -> Array:
        return self._cube.rows(self._history.failures[-_MOST_FAILURES:])

    @cached_property
    def _results(self) -> tuple[Array, Array]:
        results = self._history.results
        losses = np.array([each.loss for each in results])
        kept = subset.chosen(losses)
        return self._cube.snap(np.array([results[position].unit for position in kept])), losses[kept]

    @cached_property
    def _data(self) -> tuple[Array, Array]:
        rows, losses = self._results
        behind = gaps(losses)
        if self._recipe.failure_model:
            return rows, behind
        return np.vstack([rows, self._failed]), np.append(behind, [behind.max() or 1.0] * len(self._failed))

    @cached_property
    def _model(self) -> Model:
        rows, behind = self._data
        return fit(rows, warped(behind, self._recipe), self._cube.categorical, self._recipe)

    @cached_property
    def _local_model(self) -> Model:
        rows, behind = self._data
        kernel = self._model.kernel
        offsets = np.where(
            self._cube.categorical, rows != rows[behind.argmin()], rows - rows[behind.argmin()]
        )
        distances = ((offsets / kernel.lengthscales) ** 2).sum(axis=1)
        near = np.argsort(distances)[: max(10 + 2 * self._cube.width, len(rows) // 2)]
        return fit(rows[near], warped(gaps(behind[near]), self._recipe), self._cube.categorical, self._recipe)

    @cached_property
    def _failure_model(self) -> Model:
        rows, _ = self._results
        labels = np.append(np.zeros(len(rows)), np.ones(len(self._failed)))
        return fit(
            np.vstack([rows, self._failed]), Targets.plain(labels), self._cube.categorical, self._recipe
        )
