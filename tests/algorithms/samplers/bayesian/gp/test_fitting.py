import numpy as np
import pytest
from scipy.stats import multivariate_normal

from tunery_algorithms.samplers.bayesian.gp.fitting import Evidence, fit
from tunery_algorithms.samplers.bayesian.gp.recipe import RECIPE, Recipe
from tunery_algorithms.samplers.bayesian.gp.warping import Targets, gaps, warped

KINDS = {"numbers": [False] * 3, "mixed": [False, True, False, True], "categories": [True] * 3}


def sample(categorical, count, seed=0):
    rows = np.random.default_rng(seed).random((count, len(categorical)))
    return np.where(categorical, (rows * 3 // 1 + 0.5) / 3, rows), np.array(categorical)


@pytest.mark.parametrize("recipe", [RECIPE, Recipe(warp_spread=0)])
@pytest.mark.parametrize("spread", [0, 0.7])
@pytest.mark.parametrize("kind", KINDS)
def test_the_gradient_is_that_of_the_value(kind, spread, recipe):
    rows, categorical = sample(KINDS[kind], 25)
    evidence = Evidence(rows, warped(gaps(np.exp(np.sin(4 * rows).sum(axis=1))), recipe), categorical, recipe)
    place = np.random.default_rng(1).normal(0, spread, evidence.size)
    steps = 1e-4 * np.eye(evidence.size)
    differences = [(evidence(place + step)[0] - evidence(place - step)[0]) / 2e-4 for step in steps]
    assert evidence(place)[1] == pytest.approx(differences, rel=1e-3, abs=1e-3)


@pytest.mark.parametrize("kind", KINDS)
def test_the_value_is_the_posterior_density_of_the_kernel_that_predicts(kind):
    rows, categorical = sample(KINDS[kind], 20)
    values, factors = np.cos(5 * rows).sum(axis=1), np.geomspace(0.1, 1000, 20)
    evidence = Evidence(rows, Targets(values[:, None], np.zeros(1), factors), categorical, RECIPE)

    def misfit(place):
        kernel = evidence.kernel(place)
        covariance = kernel.between(kernel.embed(rows), kernel.embed(rows)) + np.diag(kernel.noise * factors)
        covariance *= values @ np.linalg.solve(covariance, values) / 20
        return place @ place / 2 - multivariate_normal(cov=covariance).logpdf(values)

    first, second = np.random.default_rng(2).normal(0, 0.5, (2, evidence.size))
    assert evidence(first)[0] - evidence(second)[0] == pytest.approx(misfit(first) - misfit(second))


def test_irrelevant_inputs_get_long_lengthscales():
    rows, categorical = sample(KINDS["mixed"], 50)
    values = np.sin(6 * rows[:, 0]) * np.where(rows[:, 1] < 0.5, 1, -1)
    scales = fit(rows, Targets.plain(values), categorical).kernel.lengthscales
    assert scales[2:].min() > 4 * scales[:2].max()


def test_what_each_parameter_does_by_itself_predicts_a_corner_that_no_result_is_near():
    rows, categorical = sample([False] * 8, 30)
    rows, corner = 0.2 + 0.6 * rows, np.ones((1, 8))
    model = fit(rows, Targets.plain((rows - 0.5).sum(axis=1)), categorical)
    assert model.predict(corner)[0] == pytest.approx([4], abs=0.3)


@pytest.mark.parametrize("noise", [0.03, 0.3])
def test_the_noise_is_found_and_averaged_out(noise):
    rows, categorical = sample([False], 120)
    signal = np.sin(6 * rows[:, 0])
    model = fit(rows, Targets.plain(signal + np.random.default_rng(3).normal(0, noise, 120)), categorical)
    assert model.noise == pytest.approx(noise, rel=0.3)
    assert np.std(model.predict(rows)[0] - signal) < noise / 2


@pytest.mark.parametrize("side", [-1, 1])
def test_an_input_is_stretched_at_the_end_where_things_change_fast(side):
    rows, categorical = sample([False], 40)
    values = np.sin(12 * (0.5 + side * (rows[:, 0] - 0.5)) ** 4)
    assert (
        side * fit(rows, Targets.plain(values), categorical, Recipe(warp_spread=1)).kernel.warp_rates[0] > 1
    )


def test_losses_that_span_magnitudes_are_modelled_on_a_logarithmic_scale():
    rows, categorical = sample([False] * 2, 40)
    smooth = np.sin(4 * rows).sum(axis=1)
    targets = warped(gaps(np.exp(4 * smooth)), RECIPE)
    assert np.corrcoef(fit(rows, targets, categorical).targets, smooth)[0, 1] > 0.95
    targets = warped(gaps(smooth), RECIPE)
    assert np.corrcoef(fit(rows, targets, categorical).targets, smooth)[0, 1] > 0.999
