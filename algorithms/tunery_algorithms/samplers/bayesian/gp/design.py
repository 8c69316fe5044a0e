"""The points that are tried before there is anything to model."""

from typing import Any

from tunery_algorithms.algorithm import Search
from tunery_algorithms.space import Point

_BLOCK = 5
_CENTRE_REACH = 0.02


def initial_point(search: Search[Any], index: int) -> Point:
    """The centre, then Latin hypercubes of five points each.

    The centre is moved a little, so that experiments with different seeds share no trial.
    """
    space, rng = search.space, search.stream("design", index)
    if index == 0:
        return space.from_unit(
            0.5 + rng.uniform(-_CENTRE_REACH, _CENTRE_REACH) if each.ordered else rng.random()
            for each in space.free
        )
    block, position = divmod(index - 1, _BLOCK)
    shuffler = search.stream("strata", block)
    strata = [shuffler.sample(range(_BLOCK), _BLOCK)[position] for _ in space.free]
    return space.from_unit((stratum + rng.random()) / _BLOCK for stratum in strata)
