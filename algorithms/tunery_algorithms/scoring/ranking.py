"""One order for results that have constraints or several objectives, for algorithms that need only that."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tunery_algorithms.definition import ConstraintDefinition, ObjectiveTermDefinition
from tunery_algorithms.scoring.pareto import Losses, front_positions, weightiest_positions
from tunery_algorithms.text import finite_number

_ORDERED_BY_FRONT = 64


@dataclass(frozen=True, slots=True)
class Score:
    losses: Losses
    excesses: tuple[float, ...]
    """How far it is beyond each limit, relative to that limit. Infinite where the metric is not a number."""

    @property
    def violation(self) -> float:
        """0 if it is feasible."""
        return sum(each for each in self.excesses if each > 0)


def score_of(
    metrics: Mapping[str, str],
    terms: Sequence[ObjectiveTermDefinition],
    constraints: Sequence[ConstraintDefinition],
) -> Score | None:
    """None unless every objective is a finite number."""
    losses = []
    for term in terms:
        if (value := finite_number(metrics.get(term.metric, ""))) is None:
            return None
        losses.append(-value if term.type == "maximize" else value)
    excesses = []
    for constraint in constraints:
        value = finite_number(metrics.get(constraint.metric, ""))
        for sign, limit in ((-1, constraint.min), (1, constraint.max)):
            if limit is not None:
                excesses.append(math.inf if value is None else sign * (value - limit) / (abs(limit) or 1))
    return Score(tuple(losses), tuple(excesses))


def is_feasible(metrics: Mapping[str, str], constraints: Sequence[ConstraintDefinition]) -> bool:
    score = score_of(metrics, (), constraints)
    return score is not None and not score.violation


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
        first = weightiest_positions([vectors[position] for position in front], _ORDERED_BY_FRONT)
        order += dict.fromkeys([*(front[each] for each in first), *front])
        left = sorted(set(left) - set(front))
    rank_sums = dict.fromkeys(left, 0)
    for column in zip(*vectors, strict=True):
        for rank, position in enumerate(sorted(left, key=column.__getitem__)):
            rank_sums[position] += rank
    return order + sorted(left, key=rank_sums.__getitem__)
