"""What a Trial is worth. The rules on plain numbers are in `tunery_algorithms.scoring`."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from tunery.spec.model.objective import Constraint, Objective
from tunery.spec.model.trial import Trial
from tunery_algorithms.scoring import score
from tunery_algorithms.scoring.front import Front
from tunery_algorithms.scoring.score import Rank, Tier
from tunery_algorithms.text import finite_number


class TrialSummary(NamedTuple):
    """All that comparing trials needs, in a small part of a Trial's memory."""

    number: int
    name: str
    parameters: Mapping[str, str]
    metrics: Mapping[str, str]
    is_evidence: bool
    rank: Rank | None


def summarize(trial: Trial, resource_name: str | None) -> TrialSummary:
    rank = trial_rank(trial, resource_name)
    return TrialSummary(trial.index, trial.name, trial.parameters, trial.metrics, trial.is_evidence, rank)


def trial_rank(trial: Trial, resource_name: str | None) -> Rank | None:
    """None if the trial cannot be the best or be on the front. `resource_name` is its experiment's."""
    if not trial.competes:
        return None
    tier = tier_of(trial.parameters if resource_name else {}, resource_name, diverged=trial.diverged)
    return result_rank(trial.spec.objective, trial.metrics, trial.index, trial.name, tier)


def tier_of(parameters: Mapping[str, str], resource_name: str | None, *, diverged: bool = False) -> Tier:
    return Tier(diverged, -(finite_number(parameters.get(resource_name or "", "")) or 0.0))


def result_rank(
    objective: Objective, metrics: Mapping[str, str], number: int, name: str, tier: Tier
) -> Rank | None:
    terms, constraints = objective.term_definitions, objective.constraint_definitions
    return score.rank_of(metrics, terms, constraints, number, name, tier)


def broken_constraints(trial: Trial) -> list[Constraint]:
    """Empty for a trial without a result."""
    objective = trial.spec.objective
    if not objective.constraints or not trial.has_result:
        return []
    metrics, pairs = trial.metrics, zip(objective.constraints, objective.constraint_definitions, strict=True)
    return [constraint for constraint, definition in pairs if not score.is_feasible(metrics, [definition])]


def missing_objectives(trial: Trial) -> list[str]:
    """The additional objectives that a trial with a result has no finite number for."""
    terms = trial.spec.objective.term_definitions[1:] if trial.has_result else ()
    return [term.metric for term in terms if score.score_of(trial.metrics, [term], ()) is None]


def pareto_front(trials: Iterable[Trial], resource_name: str | None = None) -> list[Trial]:
    """The whole front, best first."""
    ranked = {rank: trial for trial in trials if (rank := trial_rank(trial, resource_name))}
    return [ranked[rank] for rank in Front(ranked).members]
