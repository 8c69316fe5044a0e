"""Algorithms that learn do use the constraints and the further objectives."""

import statistics

import pytest

from tests.support.suggestions import ask, double, experiment, integer, trial

SQUARE = [double("x", 0, 1), double("y", 0, 1)]
SEEDS = range(3)


def play(stub, wanted, function, budget, batch):
    """The values of `score` and `other`, by trial."""
    results, trials = [], []
    while len(trials) < budget:
        for point in ask(stub, wanted, trials, batch):
            results.append(function(float(point["x"]), float(point["y"])))
            trials.append(trial(len(trials), point, results[-1][0]))
            trials[-1].status.observation.metrics.add(name="other", value=str(results[-1][1]))
    return results


@pytest.mark.parametrize(
    ("algorithm", "budget"), [("bayesianoptimization", 21), ("multivariate-tpe", 60), ("cmaes", 120)]
)
def test_a_constraint_draws_the_search_from_a_better_but_infeasible_optimum(
    suggestion_stub, algorithm, budget
):
    def function(x, y):
        return x + y, (x - 0.75) ** 2 + (y - 0.75) ** 2

    def best(seed):
        objective = {"constraints": [{"metric_name": "other", "max": 0.04}]}
        wanted = experiment(algorithm, SQUARE, {"random_state": seed}, objective=objective)
        results = play(suggestion_stub, wanted, function, budget, 3)
        return min((score for score, other in results if other <= 0.04), default=2)

    assert statistics.median(map(best, SEEDS)) == pytest.approx(1.5 - 0.2 * 2**0.5, abs=0.04)


@pytest.mark.parametrize(("algorithm", "budget"), [("bayesianoptimization", 24), ("multivariate-tpe", 60)])
def test_two_objectives_get_a_fuller_front_than_chance_gives(suggestion_stub, algorithm, budget):
    def function(x, y):
        return x + 8 * abs(y - 0.2), x - 8 * abs(y - 0.2)

    def volume(name, seed):
        objective = {"additional_objectives": [{"type": "MAXIMIZE", "metric_name": "other"}]}
        wanted = experiment(name, SQUARE, {"random_state": seed}, objective=objective)
        total = height = 0
        for score, other in sorted(play(suggestion_stub, wanted, function, budget, 3)):
            if score < 1 and other > height:
                total, height = total + (1 - score) * (other - height), other
        return total

    assert sum(volume(algorithm, seed) for seed in SEEDS) > 1.2 * sum(
        volume("random", seed) for seed in SEEDS
    )


def test_hyperband_promotes_a_feasible_point_ahead_of_better_ones_that_are_not(suggestion_stub):
    wanted = experiment(
        "hyperband",
        [double("x", 0, 1), integer("epochs", 1, 9)],
        {"resource_name": "epochs", "r_l": 9, "eta": 3},
        objective={"constraints": [{"metric_name": "score", "min": 0.5}]},
    )
    trials = [trial(number, {"x": x, "epochs": 1}, x) for number, x in enumerate([0.1, 0.7, 0.4])]
    assert ask(suggestion_stub, wanted, trials) == [{"x": "0.7", "epochs": "3"}]
