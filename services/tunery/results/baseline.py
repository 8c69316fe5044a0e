"""What a search has gained over the user's defaults."""

from collections.abc import Iterable, Mapping
from typing import Literal

from tunery.results.scoring import TrialSummary
from tunery.spec.model.experiment import Experiment
from tunery.spec.search.definition import search_space
from tunery_algorithms.scoring.score import is_feasible, loss_of


def has_defaults(experiment: Experiment) -> bool:
    """Trials that get different resources, or go on from checkpoints, have no baseline to compare with."""
    is_plain = not (experiment.resource_name or experiment.checkpoint_dir)
    return is_plain and any(each.default is not None for each in experiment.spec.parameters)


def baseline(experiment: Experiment, trials: Iterable[TrialSummary]) -> TrialSummary | None:
    """The first trial that ran the defaults, if its result counts."""
    if not has_defaults(experiment):
        return None
    defaults = {each.name: each.default for each in experiment.spec.parameters if each.default is not None}
    dimensions = [each for each in search_space(experiment).dimensions if each.name in defaults]
    for trial in trials:
        matches = [
            each.parse(trial.parameters[each.name]) == each.parse(defaults[each.name])
            for each in dimensions
            if each.name in trial.parameters
        ]
        if matches and all(matches) and trial.is_evidence:
            return trial
    return None


def unfit(
    experiment: Experiment, first: TrialSummary, state: str
) -> Literal["Infeasible", "EarlyStopped"] | None:
    """Why no gain can be measured against the defaults' trial, which is in `state`."""
    if not is_feasible(first.metrics, experiment.spec.objective.constraint_definitions):
        return "Infeasible"
    return "EarlyStopped" if state == "EarlyStopped" else None


def gain(experiment: Experiment, before: Mapping[str, str], after: Mapping[str, str]) -> float | None:
    """By how much the first objective is better in `after`; None unless both have a finite value."""
    objective = experiment.spec.objective
    old, new = (
        loss_of(each.get(objective.objective_metric_name, ""), objective.type) for each in (before, after)
    )
    return None if old is None or new is None else old - new
