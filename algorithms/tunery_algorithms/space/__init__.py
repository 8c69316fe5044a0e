"""The search space: the one meaning of ranges, steps and distributions that every algorithm shares."""

from collections.abc import Iterable, Mapping, Sequence
from random import Random

from tunery_algorithms.space.activation import Activation, Numbering, within
from tunery_algorithms.space.dimensions import Coordinate, Dimension

Point = tuple[Coordinate, ...]
"""A coordinate for each of the space's dimensions. Equal points stand for equal assignments."""


class Space:
    """An inactive dimension rests at its median, so points that differ only there are equal."""

    def __init__(self, dimensions: Sequence[Dimension], activations: Sequence[Activation] = ()) -> None:
        """A dimension is the child of at most one activation, which comes after that of its parent."""
        self.dimensions = tuple(dimensions)
        self.activations = tuple(activations)
        self.free = tuple(each for each in dimensions if each.size != 1)
        """The dimensions that are not constants: the axes of the unit cube."""
        self._numbering = (
            Numbering(dimensions, activations) if all(each.size for each in dimensions) else None
        )
        self.size = self._numbering.size if self._numbering else None
        """How many points there are; None if any dimension is continuous."""
        self._inactive_values = {
            activation.child: dimensions[activation.child].from_unit(0.5) for activation in activations
        }

    def inactive(self, point: Sequence[Coordinate]) -> set[int]:
        """The positions of the dimensions whose condition does not hold."""
        closed: set[int] = set()
        for activation in self.activations:
            if activation.parent in closed or not within(point[activation.parent], activation.spans):
                closed.add(activation.child)
        return closed

    def canonical(self, point: Point) -> Point:
        """The point with fixed values in its inactive dimensions, as are all that this class returns."""
        if not self.activations:
            return point
        closed = self.inactive(point)
        return tuple(
            self._inactive_values[axis] if axis in closed else each for axis, each in enumerate(point)
        )

    def from_unit(self, quantiles: Iterable[float]) -> Point:
        """The point at this place in the unit cube, which has an axis for each free dimension."""
        given = iter(quantiles)
        return self.canonical(
            tuple(0 if each.size == 1 else each.from_unit(float(next(given))) for each in self.dimensions)
        )

    def to_unit(self, point: Point) -> tuple[float, ...]:
        pairs = zip(self.dimensions, point, strict=True)
        return tuple(each.to_unit(coordinate) for each, coordinate in pairs if each.size != 1)

    def draw(self, rng: Random) -> Point:
        """A random point that follows the parameters' distributions."""
        return self.from_unit(rng.random() for _ in self.free)

    def point_at(self, number: int) -> Point:
        """A finite space's point of this number, counted with the last dimension fastest, and round again."""
        if self._numbering is None:
            raise ValueError("the points of a continuous space cannot be counted")
        positions = self._inactive_values | self._numbering.positions(number)
        return tuple(positions[axis] for axis in range(len(self.dimensions)))

    def assignments(self, point: Point) -> dict[str, str]:
        """The point as a trial receives it: without its inactive parameters."""
        closed = self.inactive(point)
        pairs = enumerate(zip(self.dimensions, point, strict=True))
        return {each.name: each.text(coordinate) for axis, (each, coordinate) in pairs if axis not in closed}

    def parse(self, assignments: Mapping[str, str]) -> Point | None:
        """The point that was assigned; None if it lies outside the space. Other names are ignored."""
        point, unreadable = self._read(assignments)
        return None if unreadable else self.canonical(point)

    def outside(self, assignments: Mapping[str, str]) -> str | None:
        """The name of an active parameter that has no value here, or one that it cannot take."""
        return next(iter(self.all_outside(assignments)), None)

    def all_outside(self, assignments: Mapping[str, str]) -> list[str]:
        _, unreadable = self._read(assignments)
        unreadable -= {activation.child for activation in self.activations if activation.parent in unreadable}
        return [self.dimensions[axis].name for axis in sorted(unreadable)]

    def _read(self, assignments: Mapping[str, str]) -> tuple[Point, set[int]]:
        coordinates, unreadable = [], set()
        for axis, dimension in enumerate(self.dimensions):
            text = assignments.get(dimension.name)
            coordinate = None if text is None else dimension.parse(text)
            if coordinate is None:
                unreadable.add(axis)
            coordinates.append(0 if coordinate is None else coordinate)
        return tuple(coordinates), unreadable and unreadable - self.inactive(coordinates)
