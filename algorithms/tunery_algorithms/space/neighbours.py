"""What a model-based sampler offers when the point that it favours has been tried."""

from collections.abc import Iterator
from random import Random

from tunery_algorithms.space import Point, Space
from tunery_algorithms.space.dimensions import Coordinate, Dimension

_FIRST_REACH = 0.02
_GROWTH = 1.07


def outward_from(point: Point, space: Space, rng: Random) -> Iterator[Point]:
    """The point, then without end others near it: further away, and along more axes, as it goes on."""
    yield point
    movable = [axis for axis, dimension in enumerate(space.dimensions) if dimension.size != 1]
    reach = _FIRST_REACH
    while True:
        chosen = rng.choice(movable)
        yield tuple(
            _moved(space.dimensions[axis], coordinate, reach, rng)
            if axis == chosen or (axis in movable and rng.random() < reach)
            else coordinate
            for axis, coordinate in enumerate(point)
        )
        reach = min(1.0, reach * _GROWTH)


def _moved(dimension: Dimension, coordinate: Coordinate, reach: float, rng: Random) -> Coordinate:
    if not dimension.ordered:
        return dimension.from_unit(rng.random())
    shift = rng.gauss(0, reach)
    moved = dimension.from_unit(dimension.to_unit(coordinate) + shift)
    if dimension.size is not None and moved == coordinate:
        return min(max(coordinate + (1 if shift > 0 else -1), 0), dimension.size - 1)
    return moved
