"""Bayesian optimization with scikit-optimize's models and acquisition functions.

Its `Optimizer` is not used. That refits the kernel for every point of a batch, refuses boosted trees under
current scikit-learn, and under EIps and PIps takes a trial's duration for the best loss.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from random import Random
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy.optimize import minimize
from skopt.acquisition import gaussian_acquisition_1D, gaussian_ei, gaussian_lcb, gaussian_pi

from tunery_algorithms.algorithm import Search
from tunery_algorithms.history import History
from tunery_algorithms.history.thinning import thinned
from tunery_algorithms.samplers.bayesian import BayesianSettings, skopt_models
from tunery_algorithms.samplers.bayesian.features import Array, Features, log_cost, standardized
from tunery_algorithms.space import Point
from tunery_algorithms.space.neighbours import outward_from

# A fit takes cubic time, so it sees this many of the best results, and as many of each other sort of trial.
_KEPT = 60
_RANDOM_CANDIDATES = 1000
_LOCAL_CANDIDATES = 250
_LOCAL_REACH = 0.1
_POLISHED = 2
_HEDGED = ("EI", "LCB", "PI")


class Engine:
    def __init__(self, search: Search[BayesianSettings], history: History) -> None:
        self._search = search
        self._settings = search.settings
        self._history = history
        self._features = Features(search.space)
        self._results = thinned(history.results, best=_KEPT, others=_KEPT)

    def candidates(self, index: int, rng: Random, pending: Sequence[Point]) -> Iterable[Point]:
        space = self._search.space
        if len(self._history.results) < max(1, self._settings.n_initial_points):
            return [space.draw(rng)]
        model, best = self._model_with(self._features.of_points(pending[-_KEPT:]), rng)
        pool = self._pool(np.random.default_rng(rng.getrandbits(64)))
        if self._settings.acq_func == "gp_hedge":
            # No gains are carried between requests, so a nominee is weighed by its predicted loss alone.
            nominees = [self._maximize(name, model, best, pool) for name in _HEDGED]
            predicted = model.predict(np.array(nominees))
            (row,) = rng.choices(nominees, np.exp(predicted.min() - predicted).tolist())
        else:
            row = self._maximize(self._settings.acq_func, model, best, pool)
        return outward_from(self._features.point(row), space, rng)

    @cached_property
    def _data(self) -> tuple[Array, Array]:
        """The rows and their losses. A failure counts as the worst result."""
        losses = standardized([each.loss for each in self._results])
        failures = self._history.failures[-_KEPT:]
        rows = self._features.of_points([*(each.point for each in self._results), *failures])
        worst = losses.max() if losses.any() else 1.0
        return rows, np.append(losses, [worst] * len(failures))

    @cached_property
    def _model(self) -> Any:
        return self._fit(*self._data, self._search.stream("loss"))

    @cached_property
    def _cost_model(self) -> Any:
        """Predicts the logarithm of a trial's relative duration; None if no trial has one."""
        timed = [(each.point, cost) for each in self._results if (cost := log_cost(each.trial)) is not None]
        if not timed:
            return None
        costs = np.array([cost for _, cost in timed])
        rows = self._features.of_points([point for point, _ in timed])
        return self._fit(rows, costs - costs.mean(), self._search.stream("cost"))

    def _fit(self, rows: Array, targets: Array, rng: Random) -> Any:
        return skopt_models.fit(self._settings.base_estimator, rows, targets, rng.getrandbits(31))

    def _model_with(self, pending: Array, rng: Random) -> tuple[Any, float]:
        """The model and the best loss, as if the pending rows had results, so that they attract no more."""
        rows, losses = self._data
        if not len(pending):
            return self._model, losses.min()
        rows = np.vstack([rows, pending])
        if self._settings.base_estimator == "GP":
            losses = np.append(losses, self._model.predict(pending))
            return skopt_models.refit_process(self._model, rows, losses), losses.min()
        # A tree's doubt does not shrink around a point, so that takes a result worse than predicted.
        losses = np.append(losses, np.full(len(pending), np.median(losses)))
        return self._fit(rows, losses, rng), losses.min()

    def _pool(self, generator: np.random.Generator) -> Array:
        """Rows from all over the space, and from around the best result."""
        best = min(self._results, key=lambda each: each.loss).unit
        anywhere = generator.random((_RANDOM_CANDIDATES, len(best)))
        nearby = generator.normal(best, _LOCAL_REACH, (_LOCAL_CANDIDATES, len(best)))
        return self._features.of_units(np.vstack([anywhere, nearby]))

    def _maximize(self, name: str, model: Any, best: float, pool: Array) -> Array:
        if name.endswith("ps") and self._cost_model is None:
            name = name.removesuffix("ps")
        values = self._acquisition(name, model, best, pool)
        leaders: Array = pool[np.argsort(-values, kind="stable")[:_POLISHED]]
        if self._settings.base_estimator == "GP" and self._settings.acq_optimizer != "sampling":
            polished = [self._refine(name, model, best, row) for row in leaders]
            # Polishing ignores steps and categories, so its rows compete once they are valid again.
            leaders = np.vstack([leaders, self._features.of_points(polished)])
            leaders = leaders[np.argsort(-self._acquisition(name, model, best, leaders), kind="stable")]
        row: Array = leaders[0]
        return row

    def _acquisition(self, name: str, model: Any, best: float, rows: Array) -> Array:
        """Higher is better."""
        values: Array
        if name == "LCB":
            values = -gaussian_lcb(rows, model)
        else:
            values = (gaussian_ei if name.startswith("EI") else gaussian_pi)(rows, model, best)
        if name.endswith("ps"):
            mean, deviation = self._cost_model.predict(rows, return_std=True)
            values *= np.exp(deviation**2 / 2 - mean)
        return values

    def _refine(self, name: str, model: Any, best: float, row: Array) -> Point:
        models = SimpleNamespace(estimators_=(model, self._cost_model)) if name.endswith("ps") else model
        found = minimize(
            gaussian_acquisition_1D,
            row,
            args=(models, best, name),
            method="L-BFGS-B",
            jac=True,
            bounds=[(0.0, 1.0)] * len(row),
            options={"maxiter": 20, "maxfun": 30},
        )
        return self._features.point(found.x if np.isfinite(found.x).all() else row)
