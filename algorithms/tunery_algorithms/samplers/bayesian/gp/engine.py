"""From the history to the next point: fit, allow for running trials, maximize the acquisition."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from random import Random
from typing import Any

import numpy as np

from tunery_algorithms.algorithm import Search
from tunery_algorithms.history import History
from tunery_algorithms.samplers.bayesian.gp import subset
from tunery_algorithms.samplers.bayesian.gp.acquisition import log_expected_improvement
from tunery_algorithms.samplers.bayesian.gp.cube import Array, Cube
from tunery_algorithms.samplers.bayesian.gp.design import is_still_cheap
from tunery_algorithms.samplers.bayesian.gp.fitting import fit
from tunery_algorithms.samplers.bayesian.gp.margin import edginess, share_of_margin, shows_divergence
from tunery_algorithms.samplers.bayesian.gp.maximizer import Score, penalized, ranked
from tunery_algorithms.samplers.bayesian.gp.model import Model
from tunery_algorithms.samplers.bayesian.gp.outcomes import Outcomes, outcomes
from tunery_algorithms.samplers.bayesian.gp.prior import Prior
from tunery_algorithms.samplers.bayesian.gp.recipe import RECIPE, Recipe
from tunery_algorithms.samplers.bayesian.gp.region import Region
from tunery_algorithms.samplers.bayesian.gp.transfer import Source, guided, with_warm_start
from tunery_algorithms.samplers.bayesian.gp.warping import gaps, warped
from tunery_algorithms.space import Point

_FEWEST_RESULTS = 3
_INITIAL_POINTS = 6
_MOST_FAILURES = 40
_MOST_PENDING = 64
_STARTS = 5


class Engine:
    """Each suggestion draws its own kind of step, so that no one belief of the model holds the search."""

    def __init__(self, search: Search[Any], history: History, recipe: Recipe = RECIPE) -> None:
        self._search = search
        self._history = history
        self._recipe = recipe
        self._cube = Cube(search.space)
        self._prior = Prior(search, self._cube)

    def candidates(self, index: int, rng: Random, pending: Sequence[Point]) -> Iterable[Point]:
        results = len(self._outcomes.losses)
        unknown = [point for point in pending if point not in self._outcomes.running]
        if results < _FEWEST_RESULTS or results + len(unknown) < _INITIAL_POINTS or self._design_goes_on:
            return [self._prior.initial_point(index, rng)]
        return self._untried(self._ranked(rng, self._cube.rows(unknown[-_MOST_PENDING:])), pending)

    def _ranked(self, rng: Random, running: Array) -> Array:
        cube, recipe = self._cube, self._recipe
        generator = np.random.default_rng(rng.getrandbits(64))
        kind = rng.random()
        local = kind < recipe.local_share and not self._is_early
        model = self._region.model if local else self._model
        score = self._acquisition_score(model.fantasize(running), 0 if local else self._margin)
        leaders = model.rows[np.argsort(model.targets, kind="stable")[:_STARTS]]
        starts = np.vstack([leaders, running[-2:]])
        if kind > 1 - recipe.detour_share and cube.categorical.any():
            return ranked(self._exclude_best_category(score, leaders[0], rng), cube, starts, generator)
        if local:
            inside = penalized(score, self._region.outside)
            return ranked(inside, cube, starts, generator, self._region.box(rng))
        return ranked(score, cube, starts, generator)

    def _acquisition_score(self, model: Model, margin: float) -> Score:
        # With noise, the lowest result is partly luck, and improving on it would look hopeless.
        best = model.predict(model.rows)[0].min()
        exploration = self._recipe.early_exploration if self._is_early else self._recipe.exploration
        margins = margin * ~(self._cube.categorical | self._prior.stated)
        pull = self._prior.weight(*self._data) if self._prior.stated.any() else 0

        def score(rows: Array) -> Array:
            penalties: Array = edginess(rows) @ margins
            if pull:
                penalties += pull * self._prior.distances(rows)
            mean, deviation = model.predict(rows)
            return log_expected_improvement(mean, exploration * deviation, best) - penalties

        return score

    def _exclude_best_category(self, score: Score, best: Array, rng: Random) -> Score:
        """Rules out one of the best row's categories, most likely the one whose rivals were tried least.

        A category that was first tried with poor values of the other parameters gets no other chance.
        """
        columns = np.flatnonzero(self._cube.categorical)
        shares = (self._model.rows == best)[:, columns].mean(axis=0)
        (column,) = rng.choices(columns.tolist(), (shares**4).tolist())
        return penalized(score, lambda rows: rows[:, column] == best[column])

    def _untried(self, rows: Array, pending: Sequence[Point]) -> Iterator[Point]:
        points = map(self._cube.point, rows)
        if self._search.settings.allow_duplicates:
            return points
        running = set(pending)
        return (point for point in points if point not in self._history.points and point not in running)

    @property
    def _is_early(self) -> bool:
        return len(self._outcomes.losses) < self._recipe.early_results and not self._has_diverged

    @cached_property
    def _has_diverged(self) -> bool:
        return shows_divergence(self._outcomes.losses[: self._recipe.early_results])

    @cached_property
    def _design_goes_on(self) -> bool:
        return is_still_cheap(self._search, self._history)

    @cached_property
    def _failed(self) -> Array:
        return self._cube.rows(self._history.failures[-_MOST_FAILURES:])

    @cached_property
    def _evidence(self) -> tuple[Outcomes, list[Source]]:
        return with_warm_start(self._cube, outcomes(self._search, self._history), self._history.results)

    @property
    def _outcomes(self) -> Outcomes:
        return self._evidence[0]

    @cached_property
    def _results(self) -> tuple[Array, Array]:
        units, losses = self._outcomes.units, np.array(self._outcomes.losses)
        kept = subset.chosen(losses)
        return self._cube.observed([units[position] for position in kept]), losses[kept]

    @cached_property
    def _data(self) -> tuple[Array, Array]:
        """Rows, and how far each is behind the best. A failure is as far behind as the worst result."""
        rows, losses = self._results
        behind = gaps(losses)
        return np.vstack([rows, self._failed]), np.append(behind, [behind.max() or 1.0] * len(self._failed))

    @cached_property
    def _margin(self) -> float:
        return self._recipe.margin * (1 if self._has_diverged else share_of_margin(self._cube, *self._data))

    @cached_property
    def _model(self) -> Model:
        rows, behind = self._data
        model = fit(rows, warped(behind, self._recipe), self._cube.categorical, self._recipe)
        return guided(model, other_tasks) if (other_tasks := self._evidence[1]) else model

    @cached_property
    def _region(self) -> Region:
        return Region(self._model, self._data[1], self._recipe)
