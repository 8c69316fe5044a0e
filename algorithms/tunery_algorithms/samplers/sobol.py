"""A scrambled Sobol sequence."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import Any

from tunery_algorithms.algorithm import Search
from tunery_algorithms.faults import Fault
from tunery_algorithms.history import History
from tunery_algorithms.importing import LIBRARY_IMPORT
from tunery_algorithms.sampler import WITHOUT_LEARNING, Sampler, SamplerSettings
from tunery_algorithms.space import Point

_MOST_DIMENSIONS = 21201
# Skipping ahead takes linear time, so the sequence starts afresh, scrambled anew, after this many points.
_LENGTH = 2**20


class Sobol(Sampler[SamplerSettings]):
    """Quasi-random points that cover the space more evenly than random ones."""

    honours = WITHOUT_LEARNING

    def __init__(self, search: Search[SamplerSettings], history: History) -> None:
        super().__init__(search, history)
        self._sequence: Any = None
        self._next_index = -1

    @classmethod
    def check(cls, search: Search[SamplerSettings]) -> Iterator[Fault]:
        if (count := len(search.space.free)) > _MOST_DIMENSIONS:
            yield Fault("spec.parameters", f"sobol takes at most {_MOST_DIMENSIONS}, got {count}; use random")

    def candidates(self, index: int, rng: Random, pending: Sequence[Point]) -> Iterator[Point]:
        with LIBRARY_IMPORT:
            from scipy.stats import qmc

        turn, position = divmod(index, _LENGTH)
        if index != self._next_index or position == 0:
            seed = self.search.stream("scramble", turn).getrandbits(64)
            self._sequence = qmc.Sobol(len(self.space.free), seed=seed)
            if position:
                self._sequence.fast_forward(position)
        self._next_index = index + 1
        yield self.space.from_unit(self._sequence.random(1)[0])
