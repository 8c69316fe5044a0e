"""scikit-optimize's regression models."""

import warnings
from typing import Any

import numpy as np
from skopt.learning import GaussianProcessRegressor
from skopt.utils import cook_estimator

from tunery_algorithms.samplers.bayesian.features import Array

# A length scale at its bound only means that a parameter does not matter.
warnings.filterwarnings("ignore", module=r"(sklearn|skopt\.learning)\.gaussian_process")

_JITTER = 1e-6
_MOST_POINTS_WITH_RESTARTS = 40


class _Boosted:
    """Trees for three quantiles. The library's deviation calls a function that numpy has removed."""

    def __init__(self, fitted: Any) -> None:
        self._fitted = fitted

    def predict(self, rows: Array, return_std: bool = False) -> Any:
        low, middle, high = self._fitted.predict(rows, return_quantiles=True).T
        return (middle, np.abs(high - low) / 2) if return_std else middle


def fit(kind: str, rows: Array, targets: Array, seed: int) -> Any:
    """A model with `predict(rows, return_std=False)`; `kind` is a value of `base_estimator`."""
    model = cook_estimator(kind, space=[(0.0, 1.0)] * rows.shape[1], random_state=seed)
    if kind == "GP":
        restarts = 1 if len(rows) <= _MOST_POINTS_WITH_RESTARTS else 0
        model.set_params(alpha=_JITTER, n_restarts_optimizer=restarts, normalize_y=False)
    model.fit(rows, targets)
    return _Boosted(model) if kind == "GBRT" else model


def refit_process(fitted: Any, rows: Array, targets: Array) -> Any:
    """A Gaussian process on other data, with the kernel that was found: finding it is the costly part."""
    model = GaussianProcessRegressor(fitted.kernel_.k1, alpha=fitted.noise_ + _JITTER, optimizer=None)
    return model.fit(rows, targets)
