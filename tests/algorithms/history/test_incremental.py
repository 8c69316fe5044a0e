import random
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.suggestions import METRIC, experiment, integer
from tunery.suggestion.wire import read_experiment
from tunery_algorithms.history import History, State, Trial
from tunery_algorithms.history.incremental import IncrementalHistory
from tunery_algorithms.search import parse_search


def any_trial(rng):
    """Few names, times and points, so that each is often met again. The value 0 lies outside the space."""
    times = [None, *(datetime(2030, 1, 1, tzinfo=UTC) + timedelta(seconds=each) for each in range(3))]
    return Trial(
        f"trial-{rng.randrange(15)}",
        rng.choice(list(State)),
        {"n": str(rng.randrange(9))},
        {METRIC: rng.choice(["1", "2", "nan", ""])},
        started=rng.choice(times),
        finished=rng.choice(times),
    )


def view(history):
    results = [(each.trial, each.point, each.unit, each.loss) for each in history.results]
    records = [each.trial for each in history]
    return len(history), records, results, list(history.pending), list(history.failures), set(history.points)


@pytest.mark.parametrize("revision", [1, 2])
def test_it_equals_the_history_of_its_trials_after_every_change(revision):
    message = experiment("random", [integer("n", 1, 8)], maximize=True, revision=revision)
    search = parse_search(read_experiment(message))
    rng, trials = random.Random(1), {}
    kept = IncrementalHistory(search.definition, search.space, ())
    for _ in range(500):
        trial = any_trial(rng)
        if trial.name in trials:
            kept.remove(trials.pop(trial.name))
        if rng.random() < 0.8:
            kept.add(trials.setdefault(trial.name, trial))
        assert view(kept) == view(History(search.definition, search.space, trials.values()))
