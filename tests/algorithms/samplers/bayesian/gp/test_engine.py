import itertools
import math
import subprocess
import sys
from random import Random

import numpy as np
import pytest

from tests.support.searches import search_of, suggested
from tests.support.suggestions import categorical, double, integer, trial

pytestmark = pytest.mark.filterwarnings("error")

X, Y = double("x", 0, 1), double("y", 0, 1)


def search(*parameters, seed=0, **settings):
    return search_of("bayesianoptimization", parameters, {"random_state": seed} | settings)


def bowl(point):
    return (float(point["x"]) - 0.7) ** 2 + (float(point["y"]) - 0.2) ** 2


def ended(number, point, loss):
    return trial(number, point, loss, "FAILED" if loss is None else "SUCCEEDED")


def scattered(count, objective):
    rng = Random(0)
    points = [{"x": rng.random(), "y": rng.random()} for _ in range(count)]
    return [ended(number, point, objective(point)) for number, point in enumerate(points)]


def played(wanted, objective, budget):
    points, trials = [], []
    for number in range(budget):
        points += suggested(wanted, trials)
        trials.append(ended(number, points[-1], objective(points[-1])))
    return points


def places(points):
    return np.array([[float(point["x"]), float(point["y"])] for point in points])


def test_it_starts_at_the_centre_and_then_covers_every_axis():
    centre, *others = suggested(search(X, Y, categorical("kind", *"abcde")), count=6)
    assert places([centre])[0] == pytest.approx([0.5, 0.5], abs=0.021)
    assert np.sort(places(others) * 5 // 1, axis=0).T.tolist() == [[0, 1, 2, 3, 4]] * 2
    assert {point["kind"] for point in others} == set("abcde")


def test_it_closes_in_on_a_smooth_optimum():
    assert min(map(bowl, played(search(X, Y), bowl, 25))) < 1e-4


def test_it_finds_a_valley_at_the_foot_of_a_cliff():
    def cliff(point):
        return 1e12 if float(point["x"]) > 0.75 else bowl(point)

    assert min(map(cliff, played(search(X, Y), cliff, 30))) < 3e-3


@pytest.mark.parametrize(("worst", "tries_the_ends"), [(1.5, True), (None, True), (1e9, False)])
def test_only_a_diverged_result_keeps_it_from_the_ends_early_on(worst, tries_the_ends):
    trials = [*scattered(7, bowl), ended(7, {"x": 0.05, "y": 0.95}, worst)]
    batches = [places(suggested(search(X, Y, seed=seed), trials, 4)) for seed in range(8)]
    at_an_end = np.isin(np.vstack(batches), (0, 1)).any(axis=1).mean()
    assert (at_an_end > 0.25) == tries_the_ends


def test_it_finds_a_dip_in_a_plateau():
    def plateau(point):
        return min(bowl(point), 0.03)

    assert min(map(plateau, played(search(X, Y), plateau, 35))) < 3e-3


def test_it_finds_the_category_whose_optimum_is_elsewhere_and_deeper():
    def loss(point):
        best, floor = {"a": (0.5, 0.05), "b": (0.9, 0), "c": (0.3, 0.1)}[point["kind"]]
        return (float(point["x"]) - best) ** 2 + floor

    assert min(map(loss, played(search(X, categorical("kind", *"abc")), loss, 30))) < 1e-3


def test_it_seldom_returns_to_where_trials_fail():
    def loss(point):
        return None if float(point["y"]) > 0.5 else bowl(point)

    points = played(search(X, Y), loss, 30)
    assert sum(loss(point) is None for point in points[10:]) <= 4
    assert min(map(bowl, points)) < 1e-3


def test_a_batch_is_mostly_spread_out_and_is_what_single_requests_would_give():
    wanted, trials = search(X, Y), scattered(7, bowl)
    batch = suggested(wanted, trials, 4)
    assert np.median([math.dist(*pair) for pair in itertools.combinations(places(batch), 2)]) > 0.02
    running = [trial(7 + number, point, condition="RUNNING") for number, point in enumerate(batch[:3])]
    assert suggested(wanted, trials + running) == batch[3:]


@pytest.mark.parametrize(("factor", "shift"), [(2.0**-900, 0), (2.0**1000, 0), (1, -64)])
def test_the_unit_and_the_origin_of_the_loss_do_not_matter(factor, shift):
    def rounded(point):
        return round(bowl(point) * 1024) / 1024

    moved = scattered(12, lambda point: rounded(point) * factor + shift)
    assert suggested(search(X, Y), moved) == suggested(search(X, Y), scattered(12, rounded))


@pytest.mark.parametrize(
    "losses",
    [[1], [0] * 11 + [1], [1] * 11 + [0], [-1.7e308, 1.7e308, 0], [5e-324, 0], [None], [None, None, 1]],
    ids=str,
)
def test_degenerate_results_still_give_new_points(losses):
    cycle = itertools.cycle(losses)
    batch = places(suggested(search(X, Y), scattered(36, lambda _: next(cycle)), 6))
    assert len(np.unique(batch, axis=0)) == 6
    assert ((batch >= 0) & (batch <= 1)).all()


def test_repeats_of_one_point_with_different_results_are_noise():
    trials = [trial(number, {"x": 0.5, "y": 0.5}, number % 3) for number in range(40)]
    assert len(suggested(search(X, Y, allow_duplicates="true"), trials, 4)) == 4


@pytest.mark.parametrize("other", [integer("n", 0, 3), categorical("n", *"0123")], ids=["int", "categorical"])
def test_a_small_space_is_used_up_without_a_repeat(other):
    points = played(search(categorical("kind", *"abc"), other), lambda point: int(point["n"]), 12)
    assert len({tuple(point.values()) for point in points}) == 12


def test_a_long_history_still_leads_to_the_optimum():
    assert min(map(bowl, suggested(search(X, Y), scattered(2000, bowl), 3))) < 1e-4


def test_it_loads_none_of_the_libraries_that_would_outgrow_a_small_pod():
    code = "import sys, tunery_algorithms.samplers.bayesian.gp.engine; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "scipy.special" in loaded.split()
    assert not {"scipy.optimize", "scipy.stats", "sklearn", "optuna"} & set(loaded.split())
