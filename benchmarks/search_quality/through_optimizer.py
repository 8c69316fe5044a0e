"""`tunery.Optimizer` as an optimizer like those in `peers`."""

import tunery
from benchmarks.search_quality.problem import Choice


def _dimension(each, defaults):
    # Release 0.1.0 runs this too, and takes no default.
    default = {"default": defaults[each.name]} if defaults else {}
    if isinstance(each, Choice):
        return tunery.choice(each.values, **default)
    if each.whole:
        return tunery.integer(each.low, each.high, log=each.log, **default)
    return (tunery.log_uniform if each.log else tunery.uniform)(each.low, each.high, **default)


class ThroughOptimizer:
    """It is not told how long a training is."""

    def __init__(self, parameters, seed, epochs=None, defaults=None, **options):
        conditions = {
            each.name: {each.when[0]: list(each.when[1])}
            for each in parameters
            if getattr(each, "when", None)
        }
        space = {each.name: _dimension(each, defaults) for each in parameters}
        self.optimizer = tunery.Optimizer(space, minimize="loss", conditions=conditions, seed=seed, **options)
        self._trials = []

    def ask(self, count):
        self._trials += [self.optimizer.ask() for _ in range(count)]
        return [each.params for each in self._trials[-count:]]

    def report(self, number, epoch, loss):
        return self.optimizer.report(self._trials[number], loss, step=epoch)

    def tell(self, number, loss):
        self.optimizer.tell(self._trials[number], loss)
