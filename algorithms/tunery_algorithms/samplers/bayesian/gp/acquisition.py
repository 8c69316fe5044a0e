"""What a row is worth trying, as logarithms, which still tell rows apart where the values underflow."""

import math

import numpy as np
from scipy.special import erfcx, log_ndtr, ndtr

from tunery_algorithms.samplers.bayesian.gp.cube import Array

_LOG_ROOT_TAU = math.log(math.tau) / 2
_ASYMPTOTIC = 1e3


def log_expected_improvement(mean: Array, deviation: Array, best: float) -> Array:
    """Of a normal variable on `best`, downwards."""
    lead = (best - mean) / deviation
    # Each form is given only values at which it is exact, and each row takes the form that is its own.
    near, far = np.maximum(lead, -1), np.maximum(-lead, 1)
    direct = np.log(near * ndtr(near) + np.exp(-near * near / 2 - _LOG_ROOT_TAU))
    mills = far * erfcx(far / math.sqrt(2)) * math.sqrt(math.pi / 2)
    tail = np.log(np.where(far < _ASYMPTOTIC, 1 - mills, 1 / (far * far))) - far * far / 2 - _LOG_ROOT_TAU
    values: Array = np.where(lead > -1, direct, tail) + np.log(deviation)
    return values


def log_chance_below(mean: Array, deviation: Array, limit: float) -> Array:
    values: Array = log_ndtr((limit - mean) / deviation)
    return values
