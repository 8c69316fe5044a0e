"""One number for each result with constraints or several objectives, for algorithms to learn from."""

from collections.abc import Sequence

from tunery_algorithms.scoring.pareto import Losses, front_positions, largest_contributors
from tunery_algorithms.scoring.score import Score

_ORDERED_BY_FRONT = 64


def ranks(scores: Sequence[Score]) -> list[float]:
    """Each one's place, from 0: the feasible front by front, then the others by how far they are off."""
    violations = [each.violation for each in scores]
    feasible = [position for position, violation in enumerate(violations) if not violation]
    infeasible = [position for position, violation in enumerate(violations) if violation]
    order = [feasible[each] for each in _best_first([scores[position].losses for position in feasible])]
    order += sorted(infeasible, key=lambda position: (violations[position], scores[position].losses))
    places = [0.0] * len(scores)
    for place, position in enumerate(order):
        places[position] = float(place)
    return places


def _best_first(vectors: Sequence[Losses]) -> list[int]:
    """Within a front, those that add most volume come first. Far behind, the sum of ranks will do."""
    order: list[int] = []
    left = list(range(len(vectors)))
    while left and len(vectors[0]) > 1 and len(order) < _ORDERED_BY_FRONT:
        front = [left[each] for each in front_positions([vectors[position] for position in left])]
        first = largest_contributors([vectors[position] for position in front], _ORDERED_BY_FRONT)
        order += dict.fromkeys([*(front[each] for each in first), *front])
        left = sorted(set(left) - set(front))
    rank_sums = dict.fromkeys(left, 0)
    for column in zip(*vectors, strict=True):
        for rank, position in enumerate(sorted(left, key=column.__getitem__)):
            rank_sums[position] += rank
    return order + sorted(left, key=rank_sums.__getitem__)
