from random import Random

import numpy as np

from tunery_algorithms.samplers.bayesian.gp.fitting import fit
from tunery_algorithms.samplers.bayesian.gp.recipe import RECIPE
from tunery_algorithms.samplers.bayesian.gp.region import Region
from tunery_algorithms.samplers.bayesian.gp.warping import gaps, warped

ROWS = np.random.default_rng(0).random((60, 2))
LOSSES = (ROWS[:, 0] - 0.3) ** 2 + (ROWS[:, 1] - 0.5) ** 2 / 1000


def region_of(count):
    behind = gaps(LOSSES[:count])
    return Region(fit(ROWS[:count], warped(behind, RECIPE), np.zeros(2, dtype=bool)), behind, RECIPE)


def test_results_that_the_local_model_lacks_are_outside_with_their_surroundings():
    region = region_of(60)
    known = (ROWS[:, None] == region.model.rows).all(axis=2).any(axis=1)
    assert known.sum() == 30
    assert known[LOSSES.argmin()]
    assert region.outside(ROWS + 1e-5).tolist() == (~known).tolist()


def test_nothing_is_outside_while_there_are_few_results():
    assert not region_of(10).outside(ROWS).any()


def test_the_box_holds_the_best_and_is_longest_where_little_changes():
    low, high = region_of(60).box(Random(0))
    best = ROWS[LOSSES.argmin()]
    assert ((low >= 0) & (low <= best) & (best <= high) & (high <= 1)).all()
    assert (high - low)[1] > 2 * (high - low)[0]
