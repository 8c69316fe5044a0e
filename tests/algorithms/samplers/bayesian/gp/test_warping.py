import numpy as np
import pytest

from tunery_algorithms.samplers.bayesian.gp.recipe import RECIPE
from tunery_algorithms.samplers.bayesian.gp.warping import gaps, normal_scores, warped


def test_gaps_put_the_best_at_0_and_the_median_at_1():
    assert gaps(np.array([7.0, 3, 4, 5, 103])).tolist() == [2, 0, 0.5, 1, 50]


def test_gaps_tell_the_others_apart_when_most_results_tie_for_the_best():
    assert gaps(np.array([1.0, 1, 1, 1, 2, 4])).tolist() == [0, 0, 0, 0, 0.5, 1.5]


@pytest.mark.parametrize("seed", range(5))
def test_every_version_keeps_the_order_and_the_ties(seed):
    losses = np.sort(np.random.default_rng(seed).standard_cauchy(30).round())
    steps = np.diff(warped(gaps(losses), RECIPE).columns, axis=0)
    assert (np.sign(steps) == np.sign(np.diff(losses))[:, None]).all()


def test_some_versions_hardly_show_how_far_a_trial_diverged():
    near, far = (warped(gaps(np.array([1, 2, 3, 4, 5, worst])), RECIPE) for worst in (1e4, 1e30))
    assert near.columns[:, -3:] == pytest.approx(far.columns[:, -3:], abs=0.01)


def test_worse_results_are_taken_to_be_noisier_by_their_order_alone():
    factors = warped(np.array([1, 0, 1e6, 1]), RECIPE).noise_factors
    assert np.log(factors) / RECIPE.noise_slope == pytest.approx([0, -0.375, 0.375, 0])


def test_the_jacobian_is_the_sum_of_the_log_slopes():
    values = np.array([0.0, 0.3, 1, 2.5])
    targets = warped(np.append(values, values + 1e-5), RECIPE)
    slopes = (targets.columns[4:] - targets.columns[:4]) / 1e-5
    assert targets.log_jacobians == pytest.approx(2 * np.log(slopes).sum(axis=0), abs=1e-3)


def test_normal_scores_keep_only_the_order_and_the_ties():
    scores = normal_scores(np.array([0, 1e6, 1, 1])).columns[:, 0]
    assert scores - scores[2] == pytest.approx([-1.15, 1.15, 0, 0], abs=0.001)
