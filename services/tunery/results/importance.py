"""How much each parameter matters, going by an experiment's trials."""

from collections.abc import Iterable
from operator import attrgetter
from typing import TYPE_CHECKING

from tunery.errors import InvalidInput
from tunery.results.scoring import TrialSummary
from tunery.spec.model.experiment import Experiment
from tunery.spec.search.covering import covering_space
from tunery_algorithms.scoring.score import loss_of
from tunery_algorithms.text import did_you_mean

if TYPE_CHECKING:
    from tunery_algorithms.importance import Importance


def parameter_importance(
    experiment: Experiment, trials: Iterable[TrialSummary], metric: str | None = None
) -> "Importance":
    """How much each parameter matters to a metric, by default the first objective.

    Raises InvalidInput, with a message for the user, if that cannot be said yet.
    """
    from tunery_algorithms.importance import FEWEST_RESULTS, importance

    name, objective = experiment.metadata.name, experiment.spec.objective
    metric = metric or objective.objective_metric_name
    if experiment.spec.nas_config:
        raise InvalidInput(f"{name} searches for an architecture, and importance is only for parameters")
    evidence = sorted((each for each in trials if each.is_evidence), key=attrgetter("number", "name"))
    space = covering_space(experiment, [each.parameters for each in evidence])
    if not space.free:
        raise InvalidInput(f"{name} has no parameter that varies, so none can be important")
    term = next((each for each in objective.terms if each.metric_name == metric), None)
    direction = term.type if term else "maximize" if objective.strategy(metric) == "max" else "minimize"
    units, losses, reported = [], [], set(objective.metric_names)
    for trial in evidence:
        reported.update(trial.metrics)
        point, loss = space.parse(trial.parameters), loss_of(trial.metrics.get(metric, ""), direction)
        if point is not None and loss is not None:
            units.append(space.to_unit(point))
            losses.append(loss)
    if metric not in reported:
        hint = did_you_mean(metric, reported) or f"; it has {', '.join(sorted(reported))}"
        raise InvalidInput(f"{name} has no metric {metric!r}{hint}")
    found = importance(space, units, losses)
    if found is None:
        needed = f"{FEWEST_RESULTS} trials with a number for {metric}"
        raise InvalidInput(f"importance needs {needed}, and {name} has {len(losses)}")
    return found
