"""Random search."""

import hashlib
from collections.abc import Iterator, Sequence
from random import Random

from tunery_algorithms.sampler import WITHOUT_LEARNING, Sampler, SamplerSettings
from tunery_algorithms.space import Point

_ROUNDS = 8


class RandomSearch(Sampler[SamplerSettings]):
    """Independent random points: the baseline, at any parallelism."""

    honours = WITHOUT_LEARNING

    def candidates(self, index: int, rng: Random, pending: Sequence[Point]) -> Iterator[Point]:
        size = self.space.size
        even = not self.space.activations and all(each.uniform for each in self.space.free)
        if size and even and not self.settings.allow_duplicates:
            # Two indices then differ even if the request for one lacks the other's trial.
            yield self.space.point_at(_shuffled(index % size, size, self.search.seed))
        else:
            yield self.space.draw(rng)


def _shuffled(position: int, size: int, seed: int) -> int:
    """The number at this position of a random order of `range(size)`, which is never built.

    A Feistel network permutes the next power of four, and is applied until it lands in the range.
    """
    half = max(2, ((size - 1).bit_length() + 1) // 2)
    mask = (1 << half) - 1
    while True:
        left, right = position >> half, position & mask
        for turn in range(_ROUNDS):
            noise = hashlib.shake_128(f"{seed} {turn} {right:x}".encode()).digest(half // 8 + 1)
            left, right = right, (left + int.from_bytes(noise)) & mask
        position = left << half | right
        if position < size:
            return position
