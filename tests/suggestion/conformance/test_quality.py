"""Model-based samplers beat random search."""

import math

import pytest

from tests.suggestion.conformance.variants import WARM, random_history
from tests.support.suggestions import ask, categorical, discrete, double, experiment, integer, play

PARAMETERS = [
    double("x", -5, 5),
    double("lr", 1e-5, 1, distribution="LOG_UNIFORM"),
    integer("n", 1, 20),
    categorical("kind", "a", "b"),
]
SEEDS = range(6)


def loss(point):
    return (
        (float(point["x"]) - 2) ** 2 / 4
        + (math.log10(float(point["lr"])) + 4) ** 2
        + (int(point["n"]) - 15) ** 2 / 20
        + (point["kind"] == "a") / 2
    )


@pytest.mark.parametrize("maximize", [False, True])
def test_it_beats_random_search_over_paired_seeds(suggestion_stub, learner, maximize):
    def best(wanted):
        objective = (lambda point: -loss(point)) if maximize else loss
        return min(map(loss, play(suggestion_stub, wanted, objective, learner.wins_within, WARM // 2)[0]))

    seeds = [seed + maximize * len(SEEDS) for seed in SEEDS]
    ours = [best(learner.experiment(PARAMETERS, seed=seed, maximize=maximize)) for seed in seeds]
    blind = [best(experiment("random", PARAMETERS, {"random_state": seed})) for seed in seeds]
    assert sum(one < other for one, other in zip(ours, blind, strict=True)) >= len(seeds) - 1, (ours, blind)
    assert sum(ours) < 0.7 * sum(blind)


def test_discrete_values_are_ordered_by_number_not_as_written(suggestion_stub, learner):
    wanted = learner.experiment([discrete("size", *(str(number * 77 % 200) for number in range(200)))])
    trials = random_history(suggestion_stub, wanted, lambda point: abs(int(point["size"]) - 150), count=40)
    found = sorted(abs(int(point["size"]) - 150) for point in ask(suggestion_stub, wanted, trials, 9))
    assert found[6] <= 40
