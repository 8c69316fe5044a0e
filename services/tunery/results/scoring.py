"""What a Trial is worth. The rules on plain numbers are in `tunery_algorithms.scoring`."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from tunery.spec.model.objective import Constraint, Objective
from tunery.spec.model.trial import Trial
from tunery_algorithms.scoring import score
from tunery_algorithms.scoring.front import Front
from tunery_algorithms.scoring.score import Rank


class TrialSummary(NamedTuple):
    """All that comparing trials needs, in a small part of a Trial's memory."""

    number: int
    name: str
    parameters: Mapping[str, str]
    metrics: Mapping[str, str]
    has_result: bool
    rank: Rank | None


def summarize(trial: Trial) -> TrialSummary:
    metrics = trial.metrics
    rank = _rank(trial, metrics)
    return TrialSummary(trial.index, trial.name, trial.parameters, metrics, trial.has_result, rank)


def trial_rank(trial: Trial) -> Rank | None:
    """None if the trial cannot be the best, be on the front or reach a goal."""
    return _rank(trial, trial.metrics)


def _rank(trial: Trial, metrics: Mapping[str, str]) -> Rank | None:
    return result_rank(trial.spec.objective, metrics, trial.index, trial.name) if trial.has_result else None


def result_rank(objective: Objective, metrics: Mapping[str, str], number: int, name: str) -> Rank | None:
    return score.rank_of(metrics, objective.term_definitions, objective.constraint_definitions, number, name)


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


def pareto_front(trials: Iterable[Trial]) -> list[Trial]:
    """The whole front, best first."""
    ranked = {rank: trial for trial in trials if (rank := trial_rank(trial))}
    return [ranked[rank] for rank in Front(ranked).members]
