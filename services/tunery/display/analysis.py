"""A Pareto front, parameter importances and a crowded range as text."""

import textwrap
from typing import TYPE_CHECKING

from tunery.display.text import brief, table
from tunery.results.crowding import Crowding
from tunery.spec.model.experiment import Experiment

if TYPE_CHECKING:
    from tunery_algorithms.importance import Importance

_BAR = 30
_RELIABLE = 0.3


def front_table(experiment: Experiment) -> str:
    """Empty unless there is a front."""
    front = experiment.status.pareto_front
    if not front or not front.trials:
        return ""
    rows = [["TRIAL", *(term.metric_name for term in experiment.spec.objective.terms)]]
    rows += [[trial.name, *(brief(each.value) for each in trial.objectives)] for trial in front.trials]
    part = f"{len(front.trials)} of " * front.capped
    command = f"tunery trials {experiment.metadata.name} --front"
    heading = f"Pareto front ({part}{front.size}; `{command}` lists all, with their parameters):"
    return f"{heading}\n{textwrap.indent(table(rows), '  ')}"


def crowding_advice(experiment: Experiment, found: Crowding) -> str:
    is_list = any(
        each.name == found.parameter and each.feasible_space.values for each in experiment.spec.parameters
    )
    change = (
        f"add {found.suggestion} to its list" if is_list else f"set its {found.end} to {found.suggestion}"
    )
    way = (
        "run it under a new name"
        if experiment.checkpoint_dir
        else "go on with `tunery run FILE --revise` or `tune(..., revise=True)`"
    )
    return (
        f"{found.crowded} of the {found.among} best trials have {found.parameter} at or near its "
        f"{found.end}, {found.bound}, so better ones may lie beyond: {change}, and {way}"
    )


def importance_table(found: "Importance", metric: str) -> str:
    if not any(found.shares.values()):
        return f"No parameter makes a difference to {metric} in these {found.results} trials."
    rows = [(name, f"{share:6.1%}", "#" * round(share * _BAR)) for name, share in found.shares.items()]
    return f"{table([('PARAMETER', ' SHARE', ''), *rows])}\n\n{importance_basis(found, metric)}"


def importance_basis(found: "Importance", metric: str) -> str:
    """How far the shares can be trusted."""
    doubt = ", so this is a rough guide at best" * (found.explained < _RELIABLE)
    predicted = f"{found.explained:.0%} of the variance of {metric}"
    return f"A model of {found.results} trials predicts {predicted}{doubt}."
