"""Grid search."""

from collections.abc import Iterator, Sequence
from random import Random

from tunery_algorithms.algorithm import Search
from tunery_algorithms.faults import Fault
from tunery_algorithms.sampler import WITHOUT_LEARNING, Sampler, SamplerSettings
from tunery_algorithms.space import Point


class Grid(Sampler[SamplerSettings]):
    """Every combination in turn, the last parameter fastest. Doubles need a step."""

    patience = None
    honours = WITHOUT_LEARNING

    @classmethod
    def check(cls, search: Search[SamplerSettings]) -> Iterator[Fault]:
        for position, dimension in enumerate(search.space.dimensions):
            if dimension.size is None:
                yield Fault(
                    f"spec.parameters[{position}].feasibleSpace.step",
                    f"is missing; grid needs a step to count the values of {dimension.name}",
                )

    def candidates(self, index: int, rng: Random, pending: Sequence[Point]) -> Iterator[Point]:
        yield self.space.point_at(index)
        # This index's point was tried out of turn. The next ones belong to the next indices, whose requests
        # may lack this trial, so the substitute comes from the far end.
        yield from map(self.space.point_at, reversed(range(self.space.size or 0)))
