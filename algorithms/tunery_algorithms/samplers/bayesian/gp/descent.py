"""Unconstrained minimization by BFGS, for a few dozen variables on a scale of about 1."""

from collections.abc import Callable

import numpy as np

from tunery_algorithms.samplers.bayesian.gp.cube import Array

_MOST_EVALUATIONS = 40
_LONGEST_STEP = 2.0
_SUFFICIENT_SLOPE = 1e-4


def descend(function: Callable[[Array], tuple[float, Array]], start: Array, tolerance: float) -> Array:
    """Follow `function`, which gives its value and gradient, until a step promises under `tolerance`."""
    place = start
    value, gradient = function(place)
    inverse = np.eye(len(start)) / 2
    step = _capped(-inverse @ gradient)
    for _ in range(_MOST_EVALUATIONS):
        slope = gradient @ step
        if not -slope > tolerance:
            break
        next_value, next_gradient = function(place + step)
        if not next_value <= value + _SUFFICIENT_SLOPE * slope:
            step = step / 3
            continue
        change = next_gradient - gradient
        if (curvature := change @ step) > 1e-10:
            image = inverse @ change
            half = np.outer((1 + change @ image / curvature) / 2 * step - image, step / curvature)
            inverse += half + half.T
        place, value, gradient = place + step, next_value, next_gradient
        step = _capped(-inverse @ gradient)
    return place


def _capped(step: Array) -> Array:
    return step / max(1.0, float(np.abs(step).max()) / _LONGEST_STEP)
