import statistics

import tunery

NAMES = "abcd"


def played(default, budget, best=0.8):
    space = {name: tunery.uniform(0, 1, default=default) for name in NAMES}
    optimizer, losses = tunery.Optimizer(space, minimize="loss", seed=0), []
    for _ in range(budget):
        suggestion = optimizer.ask()
        losses.append(sum((value - best) ** 2 for value in suggestion.params.values()))
        optimizer.tell(suggestion, losses[-1])
    return losses


def test_good_defaults_keep_the_first_trials_near_them():
    assert statistics.median(played(0.85, 10)[1:]) < statistics.median(played(None, 10)[1:]) / 2


def test_bad_defaults_are_left_behind():
    assert min(played(0.05, 35)) < 0.01


def test_two_first_points_are_near_a_default_and_the_others_are_spread():
    space = {"x": tunery.uniform(0, 1, default=0), "y": tunery.uniform(0, 1)}
    optimizer = tunery.Optimizer(space, minimize="loss", seed=0)
    _, *points = (optimizer.ask().params for _ in range(6))
    assert all(0 < point["x"] <= 0.25 for point in points[:3:2])
    assert max(point["x"] for point in points) > 0.4
    assert sorted(point["y"] * 5 // 1 for point in points) == [0, 1, 2, 3, 4]
