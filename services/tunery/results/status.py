"""The best trial and the front, as an experiment's status records them."""

from collections.abc import Iterable

from tunery.results.scoring import TrialSummary, pareto_front, result_rank, summarize, tier_of
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.objective import Objective
from tunery.spec.model.status import FrontTrial, NamedValue, ParetoFront
from tunery.spec.model.trial import Trial
from tunery_algorithms.scoring.front import Front
from tunery_algorithms.scoring.score import as_loss, rank_of

MAX_LISTED_MEMBERS = 50


def front_record(objective: Objective, front: Front) -> ParetoFront:
    trials = [
        FrontTrial(
            name=member.name,
            objectives=[
                NamedValue(name=term.metric_name, value=repr(as_loss(loss, term.type)).removesuffix(".0"))
                for term, loss in zip(objective.terms, member.losses, strict=True)
            ],
        )
        for member in front.spread(MAX_LISTED_MEMBERS)
    ]
    size = len(front.members)
    return ParetoFront(size=size, capped=len(trials) < size, trials=trials)


def best_metrics(experiment: Experiment) -> dict[str, str]:
    best = experiment.status.current_optimal_trial
    if best and best.result:
        return {each.name: each.value for each in best.result.metrics}
    return best.observation.values(experiment.spec.objective) if best else {}


def recorded_front(experiment: Experiment) -> Front:
    """What a new trial has to beat, for a reader of the status alone. These trials win every tie."""
    status, objective = experiment.status, experiment.spec.objective
    if (best := status.current_optimal_trial) is None:
        return Front()
    parameters = {each.name: each.value for each in best.parameter_assignments}
    tier = tier_of(parameters, experiment.resource_name, diverged=best.observation.diverged(objective))
    if status.pareto_front:
        terms = objective.term_definitions
        return Front(
            rank_of({each.name: each.value for each in trial.objectives}, terms, (), -1, trial.name, tier)
            for trial in status.pareto_front.trials
        )
    return Front([result_rank(objective, best_metrics(experiment), -1, best.best_trial_name, tier)])


def best_was_reported(experiment: Experiment) -> bool:
    """It reported or returned its objective. What the other trials are worth depends on that."""
    best = experiment.status.current_optimal_trial
    return bool(best and best.result and best.result.reported)


def lacks_final_value(experiment: Experiment, trial: Trial) -> bool:
    """It was stopped before it could report the objective, as the best trial did, and so cannot win."""
    result = trial.status.result
    is_cut_short = bool(result and not result.reported)
    return best_was_reported(experiment) and is_cut_short and trial.status.outcome == "EarlyStopped"


def is_partial_in(experiment: Experiment, trial: Trial) -> bool:
    return trial.is_partial or lacks_final_value(experiment, trial)


def summary_in(experiment: Experiment, trial: Trial) -> TrialSummary:
    """The trial as its experiment's controller ranks it."""
    summary = summarize(trial, experiment.resource_name)
    return summary._replace(is_evidence=False, rank=None) if lacks_final_value(experiment, trial) else summary


def whole_front(experiment: Experiment, trials: Iterable[Trial]) -> list[Trial]:
    """Best first."""
    return pareto_front(
        (each for each in trials if not lacks_final_value(experiment, each)), experiment.resource_name
    )
