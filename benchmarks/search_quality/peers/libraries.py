"""hyperopt and scikit-optimize."""

import math
import warnings

import hyperopt
import numpy as np
import skopt

from benchmarks.search_quality.problem import Choice


class Hyperopt:
    def __init__(self, parameters, seed):
        self._parameters = parameters
        self._space = {each.name: self._expression(each) for each in parameters}
        self._domain = hyperopt.Domain(None, self._space)
        self._trials = hyperopt.Trials()
        self._generator = np.random.default_rng(seed)

    @staticmethod
    def _expression(each):
        hp = hyperopt.hp
        if isinstance(each, Choice):
            return hp.choice(each.name, each.values)
        low, high = (each.low - 0.499, each.high + 0.499) if each.whole else (each.low, each.high)
        if each.log:
            low, high = math.log(low), math.log(high)
        if each.whole:
            return (hp.qloguniform if each.log else hp.quniform)(each.name, low, high, 1)
        return (hp.loguniform if each.log else hp.uniform)(each.name, low, high)

    def ask(self, count):
        return [self._ask() for _ in range(count)]

    def _ask(self):
        seed = self._generator.integers(2**31)
        (document,) = hyperopt.tpe.suggest(self._trials.new_trial_ids(1), self._domain, self._trials, seed)
        self._trials.insert_trial_docs([document])
        self._trials.refresh()
        drawn = {name: value for name, (value,) in document["misc"]["vals"].items()}
        return {each.name: self._value(each, drawn[each.name]) for each in self._parameters}

    @staticmethod
    def _value(each, drawn):
        if isinstance(each, Choice):
            return each.values[drawn]
        return int(drawn) if each.whole else float(drawn)

    def tell(self, number, loss):
        result = {"status": "fail"} if loss is None else {"status": "ok", "loss": loss}
        self._trials.trials[number].update(state=hyperopt.JOB_STATE_DONE, result=result)
        self._trials.refresh()


class Skopt:
    """It knows neither running trials nor failures.

    The first are given the best loss so far, as in its own batches, and the second the worst.
    """

    _INITIAL = 10

    def __init__(self, parameters, seed):
        self._names = [each.name for each in parameters]
        dimensions = [self._dimension(each) for each in parameters]
        self._optimizer = skopt.Optimizer(dimensions, n_initial_points=1, random_state=seed)
        self._points = []
        self._losses = {}

    @staticmethod
    def _dimension(each):
        if isinstance(each, Choice):
            return skopt.space.Categorical(each.values)
        kind = skopt.space.Integer if each.whole else skopt.space.Real
        return kind(each.low, each.high, prior="log-uniform" if each.log else "uniform")

    def ask(self, count):
        with warnings.catch_warnings(action="ignore"):
            return [self._ask() for _ in range(count)]

    def _ask(self):
        optimizer = self._optimizer
        known = [loss for loss in self._losses.values() if loss is not None]
        if len(self._losses) < self._INITIAL or not known:
            (point,) = optimizer.space.rvs(random_state=optimizer.rng)
        else:
            losses = [self._losses.get(number, min(known)) for number in range(len(self._points))]
            # Retelling all to one optimizer, unlike making a new one, keeps the gains of gp_hedge.
            optimizer.Xi, optimizer.yi = [], []
            optimizer.tell(self._points, [max(known) if loss is None else loss for loss in losses])
            point = optimizer.ask()
        self._points.append(point)
        return {name: np.asarray(value).item() for name, value in zip(self._names, point, strict=True)}

    def tell(self, number, loss):
        self._losses[number] = loss
