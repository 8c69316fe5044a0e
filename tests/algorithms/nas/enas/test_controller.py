import itertools
from collections import Counter

import numpy as np
import pytest

from tunery_algorithms.nas.enas.controller import Batch, Controller, ForwardPass, Penalties, initial_weights
from tunery_algorithms.nas.enas.shape import Shape


def random_controller(shape, temperature=2.0, tanh_constant=2.25):
    rng = np.random.default_rng(0)
    weights = {name: rng.standard_normal(size) for name, size in shape.weight_sizes().items()}
    return Controller(weights, temperature, tanh_constant)


def every_architecture_of_three_layers_and_two_operations():
    choices = np.array(list(itertools.product([0, 1], repeat=6)))
    skips = np.zeros((64, 3, 3))
    skips[:, [1, 2, 2], [0, 0, 1]] = choices[:, 3:]
    return Batch(choices[:, :3], skips)


@pytest.mark.parametrize(
    ("layers", "temperature", "tanh_constant"), [(4, 2.0, 2.25), (3, None, None), (1, 5.0, None)]
)
def test_the_gradient_of_every_weight_agrees_with_finite_differences(layers, temperature, tanh_constant):
    controller = random_controller(Shape(layers, operations=3, hidden=3), temperature, tanh_constant)
    rng = np.random.default_rng(1)
    batch, advantages = controller.sample(6, rng), rng.standard_normal(6)
    penalties = Penalties(entropy_weight=0.3, skip_weight=0.8, skip_target=0.4)

    gradient = ForwardPass(controller, batch).gradient(advantages, penalties)

    for name, weights in controller.weights.items():
        numerical = np.zeros_like(weights)
        for place in np.ndindex(weights.shape):
            for nudge in (1e-5, -1e-5):
                weights[place] += nudge
                numerical[place] += ForwardPass(controller, batch).loss(advantages, penalties) / (2 * nudge)
                weights[place] -= nudge
        np.testing.assert_allclose(gradient[name], numerical, rtol=1e-5, atol=1e-8, err_msg=name)
        assert layers == 1 or np.abs(numerical).max() > 1e-4, f"{name} has no effect on the loss"


def test_architectures_are_drawn_as_often_as_their_likelihood_says():
    controller = random_controller(Shape(layers=3, operations=2, hidden=4))
    everything = every_architecture_of_three_layers_and_two_operations()
    likelihoods = np.exp(ForwardPass(controller, everything).log_likelihood)

    def keys(batch):
        return [(*operations, *skips.ravel()) for operations, skips in zip(*batch, strict=True)]

    drawn = Counter(keys(controller.sample(20_000, np.random.default_rng(2))))

    assert likelihoods.sum() == pytest.approx(1)
    assert likelihoods.max() > 3 / 64
    assert [drawn[key] / 20_000 for key in keys(everything)] == pytest.approx(likelihoods, abs=0.008)


def test_an_untrained_controller_favours_no_architecture():
    weights = initial_weights(Shape(layers=3, operations=2, hidden=8), np.random.default_rng(0))
    run = ForwardPass(Controller(weights, 5.0, 2.25), every_architecture_of_three_layers_and_two_operations())
    assert np.exp(run.log_likelihood) == pytest.approx(1 / 64)
