"""How large a controller is, known without numpy so that validation can bound it."""

import math
from typing import NamedTuple


class Shape(NamedTuple):
    layers: int
    operations: int
    hidden: int

    def weight_sizes(self) -> dict[str, tuple[int, ...]]:
        return {
            "layer_inputs": (self.layers, self.hidden),
            "operation_inputs": (self.operations, self.hidden),
            "lstm": (2 * self.hidden, 4 * self.hidden),
            "lstm_bias": (4 * self.hidden,),
            "operation_scores": (self.hidden, self.operations),
            "key": (self.hidden, self.hidden),
            "query": (self.hidden, self.hidden),
            "skip_scores": (self.hidden,),
        }

    @property
    def weight_count(self) -> int:
        return sum(map(math.prod, self.weight_sizes().values()))
