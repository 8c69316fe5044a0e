import math

import numpy as np
import pytest

from tunery_algorithms.samplers.bayesian.gp.descent import descend


def test_it_finds_the_bottom_of_a_narrow_slanted_valley():
    curvature = np.array([[50.0, 20, 0], [20, 10, 0], [0, 0, 1]])
    bottom = np.array([1, -2, 3])

    def valley(place):
        gradient = curvature @ (place - bottom)
        return gradient @ (place - bottom) / 2, gradient

    assert descend(valley, np.zeros(3), 1e-10) == pytest.approx(bottom, abs=1e-3)


@pytest.mark.parametrize("undefined", [math.inf, math.nan])
def test_it_stops_short_of_where_the_function_is_undefined(undefined):
    def slope(place):
        return (-place[0] if place[0] < 1 else undefined), -np.ones(1)

    assert 0.9 < descend(slope, np.zeros(1), 1e-6)[0] < 1
