"""The decisions about an experiment, as pure functions of its spec, its status and its ledger."""

import base64
import hashlib
from collections.abc import Mapping
from typing import Literal, NamedTuple

from tunery.controller.backend import WaitReason
from tunery.controller.rules import conditions, timing, wishes
from tunery.controller.rules.ledger import FAILED_STATES, Ledger
from tunery.spec.model.document import field_names
from tunery.spec.model.editable import limit_fields
from tunery.spec.model.experiment import Experiment, ExperimentSpec
from tunery.spec.model.objective import Objective
from tunery.spec.model.status import (
    TEMPLATE_VERSION,
    Budget,
    ExperimentStatus,
    NamedValue,
)
from tunery_algorithms.scoring.score import as_loss
from tunery_algorithms.text import finite_number

_FAILURES_WITHOUT_RESULT = 5
_LIMITS = [field_names(ExperimentSpec)[name] for name in limit_fields(ExperimentSpec)]
_DECIDED_BY_RESULTS = ("ExperimentGoalReached", "ExperimentNoImprovement", "ExperimentFailed")


class Verdict(NamedTuple):
    outcome: Literal["Succeeded", "Failed"]
    reason: str
    message: str


def verdict(experiment: Experiment, ledger: Ledger, now: str, *, exhausted: bool = False) -> Verdict | None:
    """How the experiment ends, if it does now. `exhausted`: the algorithm has nothing left to suggest."""
    must_wait = experiment.spec.desired_state != "Stopped" and wishes.need_trials(experiment, ledger)
    if must_wait or ledger.unmarked():
        return None
    return search_verdict(experiment, ledger, now, exhausted=exhausted)


def runs_only_wishes(experiment: Experiment, ledger: Ledger, now: str) -> bool:
    return wishes.need_trials(experiment, ledger) and search_verdict(experiment, ledger, now) is not None


def search_verdict(
    experiment: Experiment, ledger: Ledger, now: str, *, exhausted: bool = False
) -> Verdict | None:
    """Why no more is suggested. Wished trials bring their own budget, and run all the same."""
    spec, objective = experiment.spec, experiment.spec.objective
    if message := _goals_reached(objective, ledger):
        return Verdict("Succeeded", "ExperimentGoalReached", message)

    failures = ledger.count_not_discarded(*FAILED_STATES)
    if failures and spec.max_failed_trial_count is not None and failures >= spec.max_failed_trial_count:
        message = (
            f"{_trials(failures)} failed or gave no result, "
            f"and maxFailedTrialCount is {spec.max_failed_trial_count}"
        )
        return Verdict("Failed", "ExperimentFailed", message)

    if message := _hopeless(spec, ledger) or _without_checkpoints(spec, ledger):
        return Verdict("Failed", "ExperimentFailed", message)

    ending = _limit_reached(experiment, ledger, now)
    if not ending and exhausted and not ledger.active and not ledger.interrupted():
        ending = "ExperimentSuggestionEndReached", "the algorithm has nothing left to try"
    if not ending:
        return None
    if ledger.best is None:
        return Verdict(
            "Failed", "ExperimentFailed", f"{ending[1]}, and {_missing_result_text(objective, ledger)}"
        )
    reason, message = ending
    if reason == "ExperimentSuggestionEndReached" and any(ledger.failures_before(ledger.next_index)):
        message += f"; `tunery rerun --failed {experiment.metadata.name}` tries the failed points again"
    return Verdict("Succeeded", reason, message)


def _hopeless(spec: ExperimentSpec, ledger: Ledger) -> str | None:
    """Says so if no trial has a result, and more of them would only repeat the same mistake."""
    if ledger.count("Succeeded", "EarlyStopped"):
        return None
    if ambiguity := ledger.ambiguity():
        return ambiguity
    if spec.max_failed_trial_count is not None:
        return None
    # Within a budget, a program may crash on many points before one works, as on a grid's first values.
    states = ["MetricsUnavailable", "Failed"] if spec.max_trial_count is None else ["MetricsUnavailable"]
    if (failures := ledger.count_not_discarded(*states)) < max(
        _FAILURES_WITHOUT_RESULT, 2 * spec.parallel_trial_count
    ):
        return None
    return f"{_trials(failures)} gave no result, and none gave one; set maxFailedTrialCount to allow more"


def _without_checkpoints(spec: ExperimentSpec, ledger: Ledger) -> str | None:
    """PBT replaces a member that could not start. A whole population of them shows that nothing is saved."""
    if not (missing := ledger.missing_checkpoints):
        return None
    settings = {each.name: each.value for each in spec.algorithm.algorithm_settings}
    if len(missing) < (finite_number(settings.get("n_population", "")) or 1):
        return None
    name, message = next(iter(missing.items()))
    return f"{_trials(len(missing))} had no checkpoint to start from. Of {name}: {message}"


def _goals_reached(objective: Objective, ledger: Ledger) -> str | None:
    """Says so if one feasible trial has reached every goal that is stated."""
    goals = [(axis, term, term.goal) for axis, term in enumerate(objective.terms) if term.goal is not None]
    for member in ledger.front.members if goals else ():
        reached = all(member.losses[axis] <= as_loss(goal, term.type) for axis, term, goal in goals)
        if reached and not member.tier.diverged:
            return " and ".join(f"{term.metric_name} reached the goal of {goal:g}" for _, term, goal in goals)
    return None


def _missing_result_text(objective: Objective, ledger: Ledger) -> str:
    usable = f"a usable value of {' and '.join(term.metric_name for term in objective.terms)}"
    if ledger.infeasible:
        return f"no trial gave {usable} with {' and '.join(map(str, objective.constraints or ()))}"
    return f"no trial gave {usable}"


def _limit_reached(experiment: Experiment, ledger: Ledger, now: str) -> tuple[str, str] | None:
    spec = experiment.spec
    if spec.max_trial_count is not None and ledger.budget_spent >= spec.max_trial_count:
        return "ExperimentMaxTrialsReached", f"the budget of {_trials(spec.max_trial_count)} is spent"
    if spec.desired_state in ("Stopped", "WishesOnly"):
        return "ExperimentStopped", "it was stopped"
    if (left := timing.seconds_left(experiment, now)) is not None and left <= 0:
        return "ExperimentMaxDurationReached", f"its time limit of {spec.max_duration} is spent"
    patience = spec.max_trials_without_improvement
    if patience is not None and ledger.finished_since_best() >= patience:
        return "ExperimentNoImprovement", f"{_trials(patience)} in a row brought no improvement"
    return None


def pause(spec: ExperimentSpec, ledger: Ledger) -> WaitReason | None:
    if spec.desired_state != "Paused":
        return None
    running = f", apart from {_trials(ledger.active)} under way" if ledger.active else ""
    return WaitReason("Paused", f"it is paused{running}; resume it to go on")


def _trials(count: int) -> str:
    return "1 trial" if count == 1 else f"{count} trials"


def next_index(status: ExperimentStatus, ledger: Ledger) -> int:
    """The ledger knows of trials created just before a crash, and the status of ones since deleted."""
    return max(status.suggestion_count + (status.wished_count or 0), ledger.next_index, len(ledger))


def wished_count(status: ExperimentStatus, ledger: Ledger) -> int:
    return max(status.wished_count or 0, ledger.wished_count)


def suggestion_count(status: ExperimentStatus, ledger: Ledger) -> int:
    """The index of the next suggestion. A wished trial takes none, and so shifts no sequence."""
    return next_index(status, ledger) - wished_count(status, ledger)


def trial_name(experiment: Experiment, index: int) -> str:
    """Unique across namespaces and re-creations, yet the same if a crash makes us create the trial again."""
    digest = hashlib.sha256(f"{experiment.metadata.uid}/{index}".encode()).digest()
    name = experiment.metadata.name
    if (experiment.spec.trial_template.trial_spec or {}).get("kind") == "TrainJob":
        # JobSet refuses a pod's name of over 63 characters, and adds up to 30 to the trial's.
        name = name[:24].rstrip("-")
    return f"{name}-{base64.b32encode(digest)[:8].decode().lower()}"


def begin(experiment: Experiment, fresh_seed: int, now: str) -> ExperimentStatus:
    """The status of an unfinished experiment that the controller has begun to run."""
    status = experiment.status
    if not status.true_condition("Created"):
        status = conditions.enter(status, "Created", "ExperimentCreated", "the experiment is recorded", now)
    seeded = any(each.name == "random_state" for each in experiment.spec.algorithm.algorithm_settings)
    seed = status.seed if seeded or status.seed is not None else fresh_seed
    first = {} if status.start_time else {"start_time": now, "template_version": TEMPLATE_VERSION}
    status = status.model_copy(update={**first, "seed": seed})
    return timing.with_idle_time(experiment.with_status(status), now)


def end(experiment: Experiment, verdict: Verdict, now: str) -> ExperimentStatus:
    status = conditions.enter(experiment.status, *verdict, now)
    return status.model_copy(update={"final_budget": _budget(experiment.spec)})


def reconsidered(experiment: Experiment, ledger: Ledger, now: str, *, steered: bool) -> ExperimentStatus:
    """Start an ended experiment again if an edit of its budget, or a wish, leaves something to do.

    `steered`: a wish has just been taken or carried out.
    """
    spec, status = experiment.spec, experiment.status
    final = status.final_budget or _budget_under_katib(experiment)
    is_edited, is_revised = final != _budget(spec), (final.revision or 1) != experiment.revision
    status = status.model_copy(update={"final_budget": _budget(spec)})
    if not (is_edited or steered):
        return status
    reason = ended.reason if (ended := status.true_condition(status.state)) else ""
    exhausted = reason == "ExperimentSuggestionEndReached" and not is_edited
    # A revision is admitted, and its best is named, even if it leaves nothing to run.
    ending = None if is_revised else verdict(experiment, ledger, now, exhausted=exhausted)
    if not ending and (is_edited or reason in _DECIDED_BY_RESULTS or wishes.need_trials(experiment, ledger)):
        status = timing.with_idle_time(experiment.with_status(status), now)
        status = conditions.enter(status, "Restarting", "ExperimentRestarting", "it may go on", now)
        return status.model_copy(update={"final_budget": None})
    may_be_outdated = reason == "ExperimentStopped" or (steered and reason != "ExperimentInvalid")
    if ending and may_be_outdated:
        return conditions.enter(status, *ending, status.completion_time or now)
    return status


def _budget(spec: ExperimentSpec) -> Budget:
    limits = {attribute: getattr(spec, attribute) for attribute in _LIMITS}
    state = spec.desired_state
    return Budget(
        **limits,
        revision=spec.revision if spec.revision != 1 else None,
        stopped=state == "Stopped" or None,
        wishes_only=state == "WishesOnly" or None,
    )


def _budget_under_katib(experiment: Experiment) -> Budget:
    """Katib does not record the budget that an experiment ended under, but a spent one equals its trials."""
    budget, succeeded = _budget(experiment.spec), experiment.status.true_condition("Succeeded")
    budget = budget.model_copy(update={"revision": None})
    if succeeded and succeeded.reason == "ExperimentMaxTrialsReached":
        return budget.model_copy(update={"max_trial_count": experiment.status.trials})
    return budget


def with_settings(status: ExperimentStatus, settings: Mapping[str, str]) -> ExperimentStatus:
    """Keep what a suggestion service asked to be sent back."""
    merged = {each.name: each.value for each in status.algorithm_settings} | dict(settings)
    kept = [NamedValue(name=name, value=value) for name, value in merged.items()]
    return status.model_copy(update={"algorithm_settings": kept})


def is_finished(experiment: Experiment) -> bool:
    """It has ended under its present budget and wishes, and none of its trials is left running."""
    status = experiment.status
    ended = status.outcome is not None and status.final_budget in (None, _budget(experiment.spec))
    return ended and not status.trials_active and status.services is None and wishes.are_settled(experiment)
