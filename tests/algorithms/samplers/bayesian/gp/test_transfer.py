from random import Random

import numpy as np
import pytest

import tunery
from tunery_algorithms.samplers.bayesian.gp.transfer import _share_kept

SPACE = {name: tunery.uniform(0, 1) for name in "abcd"}


def bowl(point, best):
    return sum((value - best) ** 2 for value in point.values())


def source(loss, seed=0):
    rng = Random(seed)
    points = [{name: rng.random() for name in SPACE} for _ in range(50)]
    return [(point, {"loss": loss(point)}) for point in points]


def played(warm_start, budget):
    optimizer = tunery.Optimizer(SPACE, minimize="loss", warm_start=warm_start, seed=0)
    for _ in range(budget):
        suggestion = optimizer.ask()
        optimizer.tell(suggestion, bowl(suggestion.params, 0.8))
    return optimizer.best.metrics["loss"]


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1000, 50), (0.001, -7)])
def test_a_related_source_helps_on_any_scale(scale, shift):
    assert played(source(lambda point: scale * bowl(point, 0.8) + shift), 10) < played(None, 10) / 2


def test_a_source_with_lower_losses_and_another_optimum_is_overruled():
    assert played(source(lambda point: bowl(point, 0.1) - 10), 30) < 0.02


def test_of_two_sources_the_one_that_predicts_counts():
    misleading, related = (
        source(lambda point: bowl(point, 0.1) - 10),
        source(lambda point: bowl(point, 0.8) + 10, 1),
    )
    assert played([misleading, related], 14) < 0.03
    assert played([misleading, related], 8) < min(played([misleading], 8), played(None, 8)) / 2


@pytest.mark.parametrize(
    ("prediction", "results", "share"),
    [([1, 0], 4, 1), ([1, 0], 30, 0.177), ([1, -1], 30, 1), ([-1, 1], 30, 0), ([0, 0], 30, 1)],
)
def test_only_a_source_that_predicts_well_keeps_its_weight(prediction, results, share):
    predicted, targets = np.resize(prediction, results), np.resize([1, -1], results)
    assert _share_kept(predicted, targets) == pytest.approx(share, abs=1e-3)


@pytest.mark.parametrize("loss", [lambda point: 1, lambda point: 1e308 * (2 * point["a"] - 1)])
@pytest.mark.filterwarnings("error")
def test_a_flat_or_vast_source_breaks_nothing(loss):
    assert played(source(loss), 8) < 1
