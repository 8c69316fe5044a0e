"""Conditions between dimensions, and the counting of the points that they leave distinct."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from tunery_algorithms.space.dimensions import Coordinate, Dimension

Spans = tuple[tuple[Coordinate, Coordinate], ...]
"""Stretches of one dimension's coordinates, each with both of its ends."""


def within(coordinate: Coordinate, spans: Spans) -> bool:
    return any(low <= coordinate <= high for low, high in spans)


def overlap(first: Spans, second: Spans) -> Spans:
    shared = ((max(a, c), min(b, d)) for a, b in first for c, d in second)
    return tuple((low, high) for low, high in shared if low <= high)


@dataclass(frozen=True, slots=True)
class Activation:
    """The child is active while the parent is, and lies within the spans. Both are a space's positions."""

    child: int
    parent: int
    spans: Spans


class Numbering:
    """Numbers the points of a space whose dimensions are all finite, with the last one fastest."""

    def __init__(self, dimensions: Sequence[Dimension], activations: Sequence[Activation]) -> None:
        self._sizes = [each.size or 0 for each in dimensions]
        self._stretches: dict[int, list[tuple[int, int, list[int]]]] = {}
        """Of a parent: the first position, the length and the children of each run with the same children."""
        self._counts = list(self._sizes)
        for parent in dict.fromkeys(activation.parent for activation in reversed(activations)):
            self._count(parent, activations)
        self._roots = sorted(set(range(len(dimensions))) - {activation.child for activation in activations})
        self.size = self._combinations(self._roots)

    def positions(self, number: int) -> dict[int, int]:
        """The position in each active dimension. Numbers beyond the last go round again."""
        return dict(self._unfolded(self._roots, number))

    def _count(self, parent: int, activations: Sequence[Activation]) -> None:
        if parent in self._stretches:
            return
        own = sorted(
            (activation for activation in activations if activation.parent == parent),
            key=lambda activation: activation.child,
        )
        for activation in own:
            if any(other.parent == activation.child for other in activations):
                self._count(activation.child, activations)
        ends = {int(end) for activation in own for low, high in activation.spans for end in (low, high + 1)}
        self._stretches[parent] = [
            (start, stop - start, [activation.child for activation in own if within(start, activation.spans)])
            for start, stop in pairwise(sorted(ends | {0, self._sizes[parent]}))
        ]
        self._counts[parent] = sum(
            length * self._combinations(children) for _, length, children in self._stretches[parent]
        )

    def _combinations(self, axes: Iterable[int]) -> int:
        return math.prod(self._counts[axis] for axis in axes)

    def _unfolded(self, axes: Sequence[int], number: int) -> Iterator[tuple[int, int]]:
        for axis in reversed(axes):
            number, own = divmod(number, self._counts[axis])
            for start, length, children in self._stretches.get(axis, [(0, self._sizes[axis], [])]):
                below = self._combinations(children)
                if own < length * below:
                    yield axis, start + own // below
                    yield from self._unfolded(children, own % below)
                    break
                own -= length * below
