"""Optuna. Both of its models allow for running trials by default."""

import warnings

import optuna
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState

from benchmarks.search_quality.problem import Choice

optuna.logging.set_verbosity(optuna.logging.ERROR)
warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)


def _distribution(each):
    if isinstance(each, Choice):
        return CategoricalDistribution(each.values)
    return (IntDistribution if each.whole else FloatDistribution)(each.low, each.high, log=each.log)


class Optuna:
    def __init__(self, parameters, seed, sampler, prunes=False, epochs=None):
        pruners = optuna.pruners
        self._study = optuna.create_study(
            # Hyperband draws each trial's bracket from the name.
            study_name=str(seed),
            sampler=getattr(optuna.samplers, sampler)(seed=seed),
            pruner=pruners.HyperbandPruner(max_resource=epochs) if prunes else pruners.NopPruner(),
        )
        self._distributions = {each.name: _distribution(each) for each in parameters}
        self._epochs = epochs
        self._trials = []
        self._pruned = set()

    def ask(self, count):
        self._trials += [self._study.ask(self._distributions) for _ in range(count)]
        return [each.params for each in self._trials[-count:]]

    def report(self, number, epoch, loss):
        self._trials[number].report(loss, epoch)
        if epoch < self._epochs and self._trials[number].should_prune():
            self._pruned.add(number)
        return number in self._pruned

    def tell(self, number, loss):
        if number in self._pruned:
            self._study.tell(number, state=TrialState.PRUNED)
        else:
            self._study.tell(number, loss, TrialState.FAIL if loss is None else None)
