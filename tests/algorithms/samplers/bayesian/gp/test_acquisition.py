import numpy as np
import pytest
from scipy.stats import norm

from tunery_algorithms.samplers.bayesian.gp.acquisition import log_chance_below, log_expected_improvement


@pytest.mark.parametrize("mean", [-3, 0.5, 2.4, 2.6, 12])
def test_expected_improvement_is_the_integral_that_defines_it(mean):
    expected = norm(mean, 2).expect(lambda value: 0.5 - value, ub=0.5, epsabs=0)
    found = log_expected_improvement(np.array([mean]), np.array([2.0]), 0.5)
    assert np.exp(found) == pytest.approx([expected], rel=1e-6)


def test_hopeless_points_are_still_told_apart():
    means = np.geomspace(0.1, 1e12, 2000)
    for acquisition in (log_expected_improvement, log_chance_below):
        values = acquisition(means, np.ones_like(means), 0.0)
        assert np.isfinite(values).all()
        assert (np.diff(values) < 0).all()
