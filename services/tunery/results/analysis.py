"""What an experiment's trials show, beyond the best of them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from tunery.errors import InvalidInput
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.trial import Trial
from tunery.spec.search.definition import search_space
from tunery.spec.search.warm_start import Candidate
from tunery_algorithms.scoring.pareto import front_positions
from tunery_algorithms.text import did_you_mean, finite_number

if TYPE_CHECKING:
    from tunery_algorithms.importance import Importance


def pareto_front(trials: Iterable[Trial]) -> list[Trial]:
    """The whole front, by the first objective. Of equal trials, the earliest stands for all."""
    scored = [(losses, trial) for trial in trials if (losses := trial.losses)]
    scored.sort(key=lambda pair: (pair[1].index, pair[1].name))
    return [scored[position][1] for position in front_positions([losses for losses, _ in scored])]


def parameter_importance(
    experiment: Experiment, trials: Iterable[Trial], metric: str | None = None
) -> "Importance":
    """How much each parameter matters to a metric, by default the first objective.

    Raises InvalidInput, with a message for the user, if that cannot be said yet.
    """
    results = ((trial.parameters, trial.metrics) for trial in trials if trial.has_result)
    return importance_among(experiment, results, metric)


def importance_among(
    experiment: Experiment, results: Iterable[Candidate], metric: str | None
) -> "Importance":
    from tunery_algorithms.importance import FEWEST_RESULTS, importance

    name, objective = experiment.metadata.name, experiment.spec.objective
    metric = metric or objective.objective_metric_name
    if experiment.spec.nas_config:
        raise InvalidInput(f"{name} searches for an architecture, and importance is only for parameters")
    space = search_space(experiment)
    if not space.free:
        raise InvalidInput(f"{name} has no parameter that varies, so none can be important")
    term = next((each for each in objective.terms if each.metric_name == metric), None)
    sign = term.loss(1) if term else -1 if objective.strategy(metric) == "max" else 1
    units, losses, reported = [], [], set(objective.metric_names)
    for parameters, metrics in results:
        reported.update(metrics)
        point, value = space.parse(parameters), finite_number(metrics.get(metric, ""))
        if point is not None and value is not None:
            units.append(space.to_unit(point))
            losses.append(sign * value)
    if metric not in reported:
        hint = did_you_mean(metric, reported) or f"; it has {', '.join(sorted(reported))}"
        raise InvalidInput(f"{name} has no metric {metric!r}{hint}")
    found = importance(space, units, losses)
    if found is None:
        needed = f"{FEWEST_RESULTS} trials with a number for {metric}"
        raise InvalidInput(f"importance needs {needed}, and {name} has {len(losses)}")
    return found
