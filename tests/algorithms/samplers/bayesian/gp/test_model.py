import numpy as np
import pytest

from tunery_algorithms.samplers.bayesian.gp.kernel import Kernel
from tunery_algorithms.samplers.bayesian.gp.model import Model

CATEGORICAL = np.array([False, True, False])


def kernel(noise, warp_rates=(1.5, -0.5), trend_variance=0.5):
    weights = np.array([20.0, 5]), np.array([3.0])
    return Kernel(CATEGORICAL, *weights, np.array(warp_rates), trend_variance, noise)


def sample(count, seed):
    rows = np.random.default_rng(seed).random((count, 3))
    return np.where(CATEGORICAL, rows.round(), rows)


def test_the_plain_kernel_is_matern_with_categories_one_apart():
    plain = kernel(0, warp_rates=(0, 0), trend_variance=0)
    left, right = np.array([[0.1, 0.1, 0.2]]), np.array([[0.4, 0.9, 0.7]])
    r = np.linalg.norm(np.array([0.3, 1, 0.5]) / plain.lengthscales)
    expected = (1 + 3**0.5 * r) * np.exp(-(3**0.5) * r)
    assert plain.between(plain.embed(left), plain.embed(right)).item() == pytest.approx(expected, rel=1e-4)


def test_predictions_are_those_of_a_conditioned_normal_distribution():
    rows, noisy = sample(20, 0), kernel(0.01)
    targets, factors = np.sin(5 * rows[:15]).sum(axis=1), np.geomspace(0.1, 10, 15)
    joint = noisy.between(noisy.embed(rows), noisy.embed(rows))
    gain = joint[15:, :15] @ np.linalg.inv(joint[:15, :15] + np.diag(0.01 * factors))
    mean, deviation = Model(noisy, rows[:15], targets, scale=3, noise_factors=factors).predict(rows[15:])
    assert mean == pytest.approx(gain @ targets)
    assert deviation == pytest.approx(3 * np.diag(joint[15:, 15:] - gain @ joint[:15, 15:]) ** 0.5, rel=1e-4)


def test_a_result_far_outside_a_narrowed_range_weighs_on_the_trends_as_one_at_its_end():
    at_end, far = kernel(0).embed(np.array([[1.0, 0, 0], [30, 0, -30]])).trends
    assert far.tolist() == at_end.tolist()


def test_a_running_trial_leaves_the_mean_and_removes_the_uncertainty():
    rows, running, others = sample(10, 0), sample(2, 1), sample(30, 2)
    model = Model(kernel(1e-6), rows, rows.sum(axis=1))
    told = model.fantasize(running)
    assert told.predict(others)[0] == pytest.approx(model.predict(others)[0], abs=1e-4)
    assert (told.predict(running)[1] < model.predict(running)[1] / 20).all()


def test_copies_of_one_row_with_almost_no_noise_can_be_modelled():
    rows = sample(1, 0).repeat(50, axis=0)
    mean, deviation = Model(kernel(1e-18), rows, np.ones(50)).predict(rows[:1])
    assert mean == pytest.approx([1], abs=0.01)
    assert deviation > 0
