import numpy as np
import pytest

from tunery_algorithms.samplers.bayesian.gp.hypervolume import Gain, Warp, open_boxes


def front_of(generator, objectives):
    points = generator.random((7, objectives))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


@pytest.mark.parametrize("objectives", [2, 3, 4])
def test_each_place_that_the_front_does_not_dominate_is_in_exactly_one_box(objectives):
    generator = np.random.default_rng(0)
    front, places = front_of(generator, objectives), generator.uniform(-0.2, 1.3, (2000, 1, objectives))
    lows, highs = open_boxes(front, np.full(objectives, 1.1))
    is_open = (places[:, 0] < 1.1).all(axis=1) & ~(front <= places).all(axis=2).any(axis=1)
    assert (((lows <= places) & (places < highs)).all(axis=2).sum(axis=1) == is_open).all()


@pytest.mark.parametrize("objectives", [2, 3])
def test_the_expected_gain_is_the_mean_of_sampled_gains_in_the_objectives_own_units(objectives):
    generator = np.random.default_rng(1)
    front, reference = front_of(generator, objectives), np.full(objectives, 1.1)
    warp = Warp(np.array([0.0, 1.0]), np.array([-3.0, 7.0]))
    means, deviation = np.array([0.3, 0.6, 0.9]), 0.2
    predictions = [(10 * means - 3, np.full(3, 10 * deviation))] * objectives

    floor = np.full(objectives, -0.05)
    lows, highs = open_boxes(front, reference)
    drawn = generator.normal(means[:, None, None, None], deviation, (3, 40_000, 1, objectives))
    sampled = (
        (highs - np.maximum(drawn, lows.clip(min=floor))).clip(min=0).prod(axis=3).sum(axis=2).mean(axis=1)
    )
    expected = Gain(front, floor, reference, [warp] * objectives).expected(predictions)
    assert expected == pytest.approx(sampled, rel=0.03, abs=1e-4)
