"""Searches as plain values, run without a server."""

from tests.support.suggestions import experiment
from tunery.suggestion import wire
from tunery_algorithms.algorithm import Batch
from tunery_algorithms.search import check_search, parse_search, suggest


def search_of(*arguments, **options):
    """Takes what `experiment` takes."""
    return parse_search(wire.read_experiment(experiment(*arguments, **options)))


def faults_of(*arguments, **options):
    return list(map(str, check_search(wire.read_experiment(experiment(*arguments, **options)))))


def suggested(search, trials=(), count=1, first=None):
    first = len(trials) if first is None else first
    reply = suggest(search, wire.read_trials(trials), Batch(range(first, first + count)))
    return [dict(each.assignments) for each in reply.proposals]
