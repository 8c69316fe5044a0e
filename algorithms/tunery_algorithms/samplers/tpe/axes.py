"""The space as a TPE library sees it: an axis for each free dimension, of positions or of quantiles."""

from collections.abc import Mapping
from functools import lru_cache
from random import Random

from tunery_algorithms.history import CACHED_TRIALS
from tunery_algorithms.space import Point, Space
from tunery_algorithms.space.dimensions import Dimension

# Beyond this, steps are finer than any kernel, and only slow the libraries down.
_MOST_POSITIONS = 1000


def positions(dimension: Dimension) -> int | None:
    """The dimension's size if its axis holds positions; None if it holds quantiles."""
    size = dimension.size
    if size is None or (dimension.ordered and (size > _MOST_POSITIONS or not dimension.uniform)):
        return None
    return size


def axis_name(number: int) -> str:
    """The name of the axis of `space.free[number]`, which no parameter's name can upset."""
    return f"x{number}"


@lru_cache(maxsize=CACHED_TRIALS)
def encode(space: Space, point: Point) -> dict[str, float]:
    """The point by axis name. The result is shared, and must not be changed."""
    if closed := space.inactive(point):
        # The fixed inactive values of good trials would draw the model to the middle of their range.
        rng = Random(repr(point))
        drawn = {axis: space.dimensions[axis].from_unit(rng.random()) for axis in sorted(closed)}
        point = tuple(drawn.get(axis, coordinate) for axis, coordinate in enumerate(point))
    free = [pair for pair in zip(space.dimensions, point, strict=True) if pair[0].size != 1]
    return {
        axis_name(number): coordinate if positions(dimension) else dimension.to_unit(coordinate)
        for number, (dimension, coordinate) in enumerate(free)
    }


def decode(space: Space, values: Mapping[str, float]) -> Point:
    chosen = ((dimension, values[axis_name(number)]) for number, dimension in enumerate(space.free))
    return space.from_unit(each.to_unit(value) if positions(each) else value for each, value in chosen)
