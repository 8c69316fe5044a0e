"""What one result is worth: its losses, whether it is feasible, and its rank among the others."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tunery_algorithms.definition import ConstraintDefinition, ObjectiveTermDefinition
from tunery_algorithms.scoring.pareto import Losses
from tunery_algorithms.text import any_number, finite_number


@dataclass(frozen=True, slots=True)
class Score:
    losses: Losses
    excesses: tuple[float, ...]
    """How far it is beyond each limit, relative to that limit. Infinite where the metric is not a number."""

    @property
    def violation(self) -> float:
        """0 if it is feasible."""
        return sum(each for each in self.excesses if each > 0)


class Tier(NamedTuple):
    """Results compare by their values only within a tier. A lower tier wins whatever the values."""

    diverged: bool = False
    resource_loss: float = 0.0
    """Under a scheduler, minus the resource that the trial had: a shorter training is another measurement."""


class Rank(NamedTuple):
    """The one order of the trials that may be the best. Lower is better, and the earlier trial wins a tie."""

    tier: Tier
    losses: Losses
    number: int
    """The trial's place among its experiment's suggestions."""
    name: str


def as_loss(value: float, direction: str) -> float:
    """The value, turned so that lower is better. Turning a loss gives the value back."""
    return -value if direction == "maximize" else value


def loss_of(text: str, direction: str) -> float | None:
    """None unless the text is a finite number."""
    value = finite_number(text)
    return None if value is None else as_loss(value, direction)


def score_of(
    metrics: Mapping[str, str],
    terms: Sequence[ObjectiveTermDefinition],
    constraints: Sequence[ConstraintDefinition],
) -> Score | None:
    """None unless every objective is a finite number."""
    losses = []
    for term in terms:
        if (loss := loss_of(metrics.get(term.metric, ""), term.type)) is None:
            return None
        losses.append(loss)
    excesses = []
    for constraint in constraints:
        value = finite_number(metrics.get(constraint.metric, ""))
        for sign, limit in ((-1, constraint.min), (1, constraint.max)):
            if limit is not None:
                excesses.append(math.inf if value is None else sign * (value - limit) / (abs(limit) or 1))
    return Score(tuple(losses), tuple(excesses))


def is_feasible(metrics: Mapping[str, str], constraints: Sequence[ConstraintDefinition]) -> bool:
    """A metric that is missing or not a finite number breaks its constraint."""
    score = score_of(metrics, (), constraints)
    return score is not None and not score.violation


def rank_of(
    metrics: Mapping[str, str],
    terms: Sequence[ObjectiveTermDefinition],
    constraints: Sequence[ConstraintDefinition],
    number: int,
    name: str,
    tier: Tier = Tier(),  # noqa: B008 (it is a tuple)
) -> Rank | None:
    """None if the result cannot be the best: it is infeasible, or an objective is missing, nan or infinite.

    A sole objective may be text, such as a DARTS genotype. That ranks behind every number.
    """
    if score := score_of(metrics, terms, constraints):
        return None if score.violation else Rank(tier, score.losses, number, name)
    text = metrics.get(terms[0].metric)
    if len(terms) == 1 and text and any_number(text) is None and is_feasible(metrics, constraints):
        return Rank(tier, (math.inf,), number, name)
    return None
