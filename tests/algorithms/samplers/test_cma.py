from random import Random
from statistics import pstdev

import pytest

from tests.support.searches import search_of, suggested
from tests.support.suggestions import categorical, double, integer, trial
from tunery.suggestion.wire import read_trials
from tunery_algorithms.history import History
from tunery_algorithms.samplers.cma import replay as replaying
from tunery_algorithms.samplers.cma.population import Population

X = double("x", -5, 5)


def run(parameters, objective, budget, batch=8, **settings):
    search = search_of("cmaes", parameters, {"random_state": 0} | settings)
    points, trials = [], []
    while len(trials) < budget:
        for point in suggested(search, trials, batch):
            points.append(point)
            trials.append(trial(len(trials), point, objective(point)))
    return search, points, trials


def bowl(point):
    return (float(point["x"]) - 1.5) ** 2


def population_of(search, trials):
    return replaying.replay(search, History(search.definition, search.space, read_trials(trials)))


def test_it_converges_with_one_parameter():
    _, points, _ = run([X], bowl, 120, batch=4)
    assert min(map(bowl, points)) < 1e-6


def test_it_follows_a_narrow_slanted_valley():
    def valley(point):
        x, y = float(point["x"]), float(point["y"])
        return 1000 * (x - y) ** 2 + (x + y - 4) ** 2

    _, points, _ = run([X, double("y", -5, 5)], valley, 360, batch=6)
    assert min(map(valley, points)) < 1e-4


def test_it_converges_on_the_right_category_and_int_while_it_refines_a_double():
    def mixed(point):
        return bowl(point) + (point["kind"] != "c") + (int(point["n"]) - 2) ** 2

    _, points, _ = run([X, categorical("kind", *"abcd"), integer("n", 0, 9)], mixed, 280, batch=7)
    assert min(map(mixed, points)) < 1e-3


def test_it_learns_with_nothing_but_categories():
    def wrong(point):
        return sum(value != "c" for value in point.values())

    _, points, _ = run([categorical(f"p{n}", *"abcd") for n in range(6)], wrong, 180, batch=9)
    assert min(map(wrong, points)) == 0


def test_sigma_is_a_share_of_the_range():
    points = suggested(search_of("cmaes", [X], {"sigma": 0.02}), count=200)
    assert pstdev(float(each["x"]) for each in points) == pytest.approx(0.2, rel=0.2)


def test_a_far_point_from_elsewhere_does_not_scatter_a_converged_search():
    search, _, trials = run([X], bowl, 120, batch=4)
    trials += [trial(len(trials) + n, {"x": -4 - n / 10}, -1) for n in range(4)]
    assert [float(each["x"]) for each in suggested(search, trials, 4)] == pytest.approx([1.5] * 4, abs=0.1)


def test_what_is_kept_between_requests_changes_no_reply(monkeypatch):
    parameters = [X, integer("n", 0, 9), categorical("kind", *"abc")]
    search, points, trials = run(parameters, bowl, 70, batch=7, restart_strategy="bipop")
    rng = Random(0)
    for _ in range(12):
        number = rng.choice([rng.randrange(70), rng.randrange(50, 70)])
        trials[number] = trial(number, points[number], rng.random(), rng.choice(["SUCCEEDED", "RUNNING"]))
        warm = suggested(search, trials, 2)
        with monkeypatch.context() as patch:
            patch.setattr(replaying, "_replayed", {})
            assert suggested(search, trials, 2) == warm


def test_a_late_result_makes_it_learn_only_the_generations_from_there_on(monkeypatch):
    search, points, trials = run([X], bowl, 100, batch=4)
    suggested(search, trials)
    learnt, learn = [], Population.learn
    monkeypatch.setattr(Population, "learn", lambda *given: learnt.append(learn(*given)))
    trials[93] = trial(93, points[93], 5)
    suggested(search, trials)
    assert len(learnt) == 2


def sizes_on_a_plateau(strategy):
    """The sizes of the runs on an objective that is the same everywhere, so that each soon converges."""
    search = search_of("cmaes", [X], {"restart_strategy": strategy, "random_state": 0})
    rng = Random(0)
    trials = [trial(number, {"x": rng.uniform(-5, 5)}, 1) for number in range(640)]
    return [population_of(search, trials[:count]).size for count in range(40, 641, 40)]


def test_restarts_grow_or_alternate_the_population():
    assert set(sizes_on_a_plateau("none")) == {4}
    growing, alternating = sizes_on_a_plateau("ipop"), sizes_on_a_plateau("bipop")
    assert growing == sorted(growing)
    assert set(growing) == {4, 8, 16, 32}
    assert alternating != sorted(alternating)
    assert max(alternating) > 8


def test_it_keeps_serving_new_points_long_after_converging():
    _, points, _ = run([X], bowl, 600, batch=12)
    assert len({each["x"] for each in points}) == 600
