"""A scrambled Sobol sequence."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import TYPE_CHECKING

from tunery_algorithms.algorithm import Search
from tunery_algorithms.faults import Fault
from tunery_algorithms.history import History
from tunery_algorithms.importing import LIBRARY_IMPORT
from tunery_algorithms.sampler import WITHOUT_LEARNING, Sampler, SamplerSettings
from tunery_algorithms.space import Point

if TYPE_CHECKING:
    from tunery_algorithms.samplers.sobol_sequence import SobolSequence

_MOST_DIMENSIONS = 21201
# The sequence is finite, so it starts afresh, scrambled anew, after this many points.
_LENGTH = 2**20


class Sobol(Sampler[SamplerSettings]):
    """Quasi-random points that cover the space more evenly than random ones."""

    honours = WITHOUT_LEARNING

    def __init__(self, search: Search[SamplerSettings], history: History) -> None:
        super().__init__(search, history)
        self._sequences: dict[int, SobolSequence] = {}

    @classmethod
    def check(cls, search: Search[SamplerSettings]) -> Iterator[Fault]:
        if (count := len(search.space.free)) > _MOST_DIMENSIONS:
            yield Fault("spec.parameters", f"sobol takes at most {_MOST_DIMENSIONS}, got {count}; use random")

    def candidates(self, index: int, rng: Random, pending: Sequence[Point]) -> Iterator[Point]:
        with LIBRARY_IMPORT:
            from tunery_algorithms.samplers.sobol_sequence import SobolSequence

        turn, position = divmod(index, _LENGTH)
        if turn not in self._sequences:
            seed = self.search.stream("scramble", turn).getrandbits(64)
            self._sequences[turn] = SobolSequence(len(self.space.free), seed)
        yield self.space.from_unit(self._sequences[turn].point(position))
