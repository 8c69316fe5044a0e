"""Tunery 0.1.0. Its `Optimizer` has no early stopping, so `asha` is applied here as its controller would."""

from tunery_algorithms.stopping.checks import parse_stopping

from benchmarks.search_quality.through_optimizer import ThroughOptimizer
from tunery_algorithms.definition import AlgorithmDefinition
from tunery_algorithms.history import State
from tunery_algorithms.stopping.rules import why_stop
from tunery_algorithms.stopping.stopper import Evidence


class Released(ThroughOptimizer):
    def __init__(self, parameters, seed, stops=False, **options):
        super().__init__(parameters, seed, **options)
        self._stopper = stops and parse_stopping(AlgorithmDefinition("asha"), metric="loss", maximize=False)
        self._curves = {}
        self._evidence = {}

    def report(self, number, epoch, loss):
        if not self._stopper:
            return False
        curve = self._curves.setdefault(number, [])
        curve.append(loss)
        self._evidence[number] = Evidence(State.PENDING, self._stopper.digest(curve))
        evidence = [each for each in self._evidence.values() if each.digest]
        rules = self._stopper.rules(evidence, accepts_sufficient=True)
        return bool(why_stop(rules, {"loss": curve}, objective_metric="loss", maximize=False))

    def tell(self, number, loss):
        super().tell(number, loss)
        if number in self._evidence:
            self._evidence[number] = self._evidence[number]._replace(state=State.SUCCEEDED)
