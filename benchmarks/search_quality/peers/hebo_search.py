"""HEBO. It knows no running trials, and is told the worst loss so far for a failure."""

import numpy as np
import torch
from hebo.design_space.design_space import DesignSpace
from hebo.optimizers.hebo import HEBO

from benchmarks.search_quality.problem import Choice


def _entry(each):
    if isinstance(each, Choice):
        return {"name": each.name, "type": "cat", "categories": list(each.values)}
    kind = ("pow_int" if each.log else "int") if each.whole else ("pow" if each.log else "num")
    return {"name": each.name, "type": kind, "lb": each.low, "ub": each.high}


class Hebo:
    def __init__(self, parameters, seed):
        np.random.seed(seed)
        torch.manual_seed(seed)
        self._parameters = parameters
        self._hebo = HEBO(DesignSpace().parse([_entry(each) for each in parameters]), scramble_seed=seed)
        self._rows = []

    def ask(self, count):
        frame = self._hebo.suggest(count)
        self._rows += [frame.iloc[[position]] for position in range(count)]
        return [
            {each.name: self._value(each, row[each.name]) for each in self._parameters}
            for row in frame.to_dict("records")
        ]

    @staticmethod
    def _value(each, drawn):
        return drawn if isinstance(each, Choice) else (round if each.whole else float)(drawn)

    def tell(self, number, loss):
        if loss is not None or len(self._hebo.y):
            self._hebo.observe(self._rows[number], np.array([[self._hebo.y.max() if loss is None else loss]]))
