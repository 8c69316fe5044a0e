"""Pareto dominance among vectors of losses, without numpy: the controller uses it too."""

import math
from collections.abc import Sequence
from operator import le

Losses = tuple[float, ...]

_CORNER = 1.1


def covers(first: Losses, second: Losses) -> bool:
    """Whether the first is at least as good as the second in every objective."""
    return all(map(le, first, second))


def front_positions(vectors: Sequence[Losses]) -> list[int]:
    """Where the vectors that none beats are, in their lexical order. Of equal ones the first is taken."""
    front: list[int] = []
    for position in sorted(range(len(vectors)), key=vectors.__getitem__):
        vector = vectors[position]
        # With two objectives, the newest member covers whatever an older one does.
        rivals = front[-1:] if len(vector) <= 2 else reversed(front)
        if not any(covers(vectors[rival], vector) for rival in rivals):
            front.append(position)
    return front


def spread_positions(vectors: Sequence[Losses], count: int) -> list[int]:
    """Where so many of the vectors are: the best in each objective, then each the farthest from the rest."""
    columns = [_scaled(column) for column in zip(*vectors, strict=True)]
    points = list(zip(*columns, strict=True))
    ends = list(dict.fromkeys(column.index(0.0) for column in columns))
    distances = [math.inf] * len(points)
    chosen: list[int] = []
    while len(chosen) < min(count, len(points)):
        position = ends[len(chosen)] if len(chosen) < len(ends) else distances.index(max(distances))
        chosen.append(position)
        newest = points[position]
        distances = [min(old, math.dist(point, newest)) for old, point in zip(distances, points, strict=True)]
        distances[position] = -1.0
    return chosen


def largest_contributors(vectors: Sequence[Losses], count: int) -> list[int]:
    """Where so many of a front's vectors are: each adds the most volume to the chosen one that hides most."""
    columns = [[_CORNER - each for each in _scaled(column)] for column in zip(*vectors, strict=True)]
    boxes = list(zip(*columns, strict=True))
    volumes = list(map(math.prod, boxes))
    gains = dict(enumerate(volumes))
    chosen: list[int] = []
    while gains and len(chosen) < count:
        chosen.append(newest := max(gains, key=gains.__getitem__))
        del gains[newest]
        for position, gain in gains.items():
            gains[position] = min(
                gain, volumes[position] - math.prod(map(min, boxes[position], boxes[newest]))
            )
    return chosen


def _scaled(values: Sequence[float]) -> list[float]:
    # Halved, so that no difference overflows.
    low, high = min(values) / 2, max(values) / 2
    return [(value / 2 - low) / (high - low or 1) for value in values]
