"""Tunery as an optimizer like those in `peers`."""

from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property, partial

from benchmarks.search_quality.problem import Choice
from benchmarks.search_quality.through_optimizer import ThroughOptimizer
from tests.support import suggestions as messages
from tunery.suggestion.wire import read_experiment
from tunery_algorithms.algorithm import Batch
from tunery_algorithms.history import State, Trial
from tunery_algorithms.samplers.bayesian import BayesianOptimization
from tunery_algorithms.search import parse_search, suggest

OURS = {
    "gp": ThroughOptimizer,
    "gp-auto": partial(ThroughOptimizer, early_stopping="auto"),
    "gp-asha": partial(ThroughOptimizer, early_stopping="asha"),
    "random-auto": partial(ThroughOptimizer, algorithm="random", early_stopping="auto"),
}


def parameter_spec(each):
    if isinstance(each, Choice):
        return messages.categorical(each.name, *each.values)
    make = messages.integer if each.whole else messages.double
    return make(each.name, each.low, each.high, distribution="LOG_UNIFORM" if each.log else "UNIFORM")


def typed(parameters, assignments):
    return {
        each.name: (str if isinstance(each, Choice) else int if each.whole else float)(assignments[each.name])
        for each in parameters
    }


class InProcess:
    """An engine without the service around it, for the ablations."""

    def __init__(self, make_engine, parameters, seed):
        class WithEngine(BayesianOptimization):
            @cached_property
            def _engine(self):
                return make_engine(self.search, self.history)

        specs = map(parameter_spec, parameters)
        experiment = messages.experiment("bayesianoptimization", specs, {"random_state": seed})
        self._search = replace(parse_search(read_experiment(experiment)), algorithm=WithEngine)
        self._parameters = parameters
        self._trials = []
        self._ended = 0

    def ask(self, count):
        first = len(self._trials)
        reply = suggest(self._search, self._trials, Batch(range(first, first + count)))
        for number, proposal in enumerate(reply.proposals, start=first):
            self._trials.append(Trial(f"trial-{number}", State.PENDING, proposal.assignments))
        return [typed(self._parameters, each.assignments) for each in reply.proposals]

    def tell(self, number, loss):
        self._ended += 1
        self._trials[number] = replace(
            self._trials[number],
            state=State.FAILED if loss is None else State.SUCCEEDED,
            metrics={messages.METRIC: str(loss)},
            finished=datetime.fromtimestamp(self._ended, UTC),
        )
