import numpy as np

from tunery_algorithms.samplers.bayesian.gp.subset import MOST_ROWS, chosen


def test_a_short_history_is_kept_whole():
    assert chosen(np.ones(MOST_ROWS)).tolist() == list(range(MOST_ROWS))


def test_a_long_history_keeps_its_best_its_latest_and_some_of_every_age():
    losses = np.random.default_rng(0).random(10_000)
    kept = chosen(losses)
    assert len(set(kept)) == MOST_ROWS
    assert {*losses.argsort()[:20], *range(9980, 10_000)} <= set(kept)
    assert np.diff(kept).max() < 300
