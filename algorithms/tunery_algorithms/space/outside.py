"""Where a trial of an earlier revision lies, when the space has since lost its point."""

import math
from bisect import bisect
from collections.abc import Mapping

from tunery_algorithms.space import Point, Space
from tunery_algorithms.space.dimensions import Coordinate, Dimension, Listed, Range
from tunery_algorithms.text import finite_number, listed_number

_FARTHEST = 100.0
_OFF = -0.1
"""Where 0 lies on a logarithmic axis: no weight decay acts much like very little."""


def placed_outside(space: Space, assignments: Mapping[str, str]) -> tuple[Point, tuple[float, ...]] | None:
    """The nearest point, and the trial's own place on the axes of the unit cube, which may be beyond it.

    None if it differs where there is no distance: in a category, or in what is now a constant.
    """
    places = [_place(each, assignments.get(each.name)) for each in space.dimensions]
    point = space.canonical(tuple(place[0] if place else 0 for place in places))
    closed, unit = space.inactive(point), []
    for axis, (dimension, place) in enumerate(zip(space.dimensions, places, strict=True)):
        if axis in closed:
            place = point[axis], dimension.to_unit(point[axis])
        if place is None:
            return None
        if dimension.size != 1:
            unit.append(min(max(place[1], -_FARTHEST), _FARTHEST))
    return point, tuple(unit)


def _place(dimension: Dimension, text: str | None) -> tuple[Coordinate, float] | None:
    if text is None:
        return None
    if (coordinate := dimension.parse(text)) is not None:
        return coordinate, dimension.to_unit(coordinate)
    if (number := finite_number(text)) is None or not dimension.ordered or dimension.size == 1:
        return None
    return _in_range(dimension, number) if isinstance(dimension, Range) else _in_list(dimension, number)


def _in_range(dimension: Range, number: float) -> tuple[Coordinate, float] | None:
    ends = [dimension.from_unit(0), dimension.from_unit(1)]
    low, high = map(dimension.number, ends)
    nearest = dimension.nearest(number)
    if low <= number <= high:
        return nearest, dimension.to_unit(nearest)
    if dimension.logarithmic:
        if number <= 0:
            return nearest, _OFF
        low, high, number = map(math.log, (low, high, number))
    if low == high:
        return None
    first, last = map(dimension.to_unit, ends)
    return nearest, first + (last - first) * (number - low) / (high - low)


def _in_list(dimension: Dimension, number: float) -> tuple[Coordinate, float] | None:
    assert isinstance(dimension, Listed)
    numbers = [each for text in dimension.values if (each := listed_number(text)) is not None]
    if len(numbers) < dimension.size:
        return None
    nearest = min(range(dimension.size), key=lambda position: abs(numbers[position] - number))
    if numbers[0] < number < numbers[-1]:
        return nearest, bisect(numbers, number) / dimension.size
    return nearest, dimension.to_unit(nearest) + math.copysign(1, number - numbers[nearest]) / dimension.size
