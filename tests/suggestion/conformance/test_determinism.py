"""A reply is a function of its request."""

import os
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.suggestion.conformance.variants import random_history
from tests.support.suggestions import (
    ask,
    categorical,
    double,
    integer,
    play,
    request,
    suggestion_server,
    trial,
)

PARAMETERS = [double("x", -1, 1), integer("n", 1, 9), categorical("kind", "a", "b", "c")]


def objective(point):
    # Rounded, so that losses tie and only the sampler's own order can break the tie.
    return round(float(point["x"]) ** 2 + int(point["n"]) / 9 + (point["kind"] == "a"), 1)


@pytest.fixture(scope="module")
def newcomer():
    """A process that has served none of the experiments, and hashes text differently."""
    with suggestion_server(env=os.environ | {"PYTHONHASHSEED": "4242"}) as stub:
        yield stub


def test_a_new_process_answers_as_one_that_served_it_all_in_any_order(suggestion_stub, newcomer, variant):
    wanted = variant.experiment(PARAMETERS)
    _, _, trials = play(suggestion_stub, wanted, objective, budget=15, batch=5)
    running, failed = ask(suggestion_stub, wanted, trials, 2)
    trials += [trial(15, running, condition="RUNNING"), trial(16, failed, condition="FAILED")]
    expected = ask(suggestion_stub, wanted, trials, 2)

    random.Random(0).shuffle(trials)
    assert ask(newcomer, wanted, trials, 2) == expected


def test_order_does_not_matter_among_trials_without_names_or_times(suggestion_stub, variant):
    wanted = variant.experiment(PARAMETERS)
    trials = random_history(suggestion_stub, wanted, objective, count=12)
    for each in trials:
        each.name = each.status.start_time = each.status.completion_time = ""
    assert ask(suggestion_stub, wanted, trials) == ask(suggestion_stub, wanted, trials[::-1])


def test_retries_and_concurrent_experiments_of_one_name_do_not_mix(suggestion_stub, variant):
    trials = random_history(suggestion_stub, variant.experiment(PARAMETERS), objective)
    requests = [
        request(variant.experiment(PARAMETERS), trials),
        request(variant.experiment(PARAMETERS, maximize=True), trials),
        request(variant.experiment(PARAMETERS[:2], seed=2), trials),
    ]
    alone = [suggestion_stub.GetSuggestions(each) for each in requests]
    with ThreadPoolExecutor(6) as callers:
        assert list(callers.map(suggestion_stub.GetSuggestions, requests * 2)) == alone * 2


def test_first_points_do_not_depend_on_how_they_are_batched(suggestion_stub, variant):
    wanted = variant.experiment(PARAMETERS)
    singly = [ask(suggestion_stub, wanted, first=index)[0] for index in range(5)]
    assert ask(suggestion_stub, wanted, count=5) == singly


def test_the_seed_is_random_state_or_else_the_callers_or_else_the_experiments(suggestion_stub, variant):
    if variant.needs_steps:
        pytest.skip("it has one order")

    def first(random_state, callers=None, **options):
        wanted = variant.experiment(PARAMETERS, seed=random_state, **options)
        if callers is not None:
            wanted.spec.seed = callers
        return ask(suggestion_stub, wanted)

    assert first(0) == first(0, callers=5, name="other") != first(1)
    assert first(None, callers=0) == first(None, callers=0, name="other") != first(None, callers=1)
    assert first(None) == first(None, max_trial_count=50, parallel_trial_count=7) != first(None, name="other")
