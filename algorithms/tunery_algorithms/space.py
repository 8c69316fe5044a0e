"""The search space: the one meaning of ranges, steps and distributions that every algorithm shares."""

import math
from collections.abc import Iterable, Mapping, Sequence
from random import Random

from tunery_algorithms.dimensions import Coordinate, Dimension

Point = tuple[Coordinate, ...]
"""A coordinate for each of the space's dimensions. Equal points stand for equal assignments."""


class Space:
    def __init__(self, dimensions: Sequence[Dimension]) -> None:
        self.dimensions = tuple(dimensions)
        self.free = tuple(each for each in dimensions if each.size != 1)
        """The dimensions that are not constants: the axes of the unit cube."""
        sizes = [each.size or 0 for each in dimensions]
        self.size = math.prod(sizes) or None
        """How many points there are; None if any dimension is continuous."""

    def from_unit(self, quantiles: Iterable[float]) -> Point:
        """The point at this place in the unit cube, which has an axis for each free dimension."""
        given = iter(quantiles)
        return tuple(0 if each.size == 1 else each.from_unit(float(next(given))) for each in self.dimensions)

    def to_unit(self, point: Point) -> tuple[float, ...]:
        pairs = zip(self.dimensions, point, strict=True)
        return tuple(each.to_unit(coordinate) for each, coordinate in pairs if each.size != 1)

    def draw(self, rng: Random) -> Point:
        """A random point that follows the parameters' distributions."""
        return self.from_unit(rng.random() for _ in self.free)

    def point_at(self, number: int) -> Point:
        """A finite space's point of this number, counted with the last dimension fastest, and round again."""
        coordinates = []
        for dimension in reversed(self.dimensions):
            if dimension.size is None:
                raise ValueError(f"the values of {dimension.name} cannot be counted")
            number, position = divmod(number, dimension.size)
            coordinates.append(position)
        return tuple(reversed(coordinates))

    def assignments(self, point: Point) -> dict[str, str]:
        """The point as a trial receives it."""
        pairs = zip(self.dimensions, point, strict=True)
        return {each.name: each.text(coordinate) for each, coordinate in pairs}

    def parse(self, assignments: Mapping[str, str]) -> Point | None:
        """The point that was assigned; None if it lies outside the space. Other names are ignored."""
        coordinates = []
        for dimension in self.dimensions:
            text = assignments.get(dimension.name)
            coordinate = None if text is None else dimension.parse(text)
            if coordinate is None:
                return None
            coordinates.append(coordinate)
        return tuple(coordinates)
