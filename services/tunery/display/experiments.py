"""Experiments as text."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tunery.display.text import brief, elapsed, table
from tunery.results.status import best_metrics
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.status import Condition
from tunery.spec.search.definition import learnt_results
from tunery.spec.search.grid import planned_trials


def state(experiment: Experiment) -> str:
    waiting = experiment.status.true_condition("Waiting")
    if experiment.metadata.deletion_timestamp:
        return "Deleting"
    if experiment.spec.desired_state == "Paused" and not experiment.status.outcome:
        return "Paused"
    if waiting and not experiment.status.outcome:
        if (
            waiting.reason == "Interrupted"
            and experiment.spec.desired_state == "Stopped"
            and not experiment.status.trials_running
        ):
            return "Stopped"
        return "Interrupted" if waiting.reason == "Interrupted" else "Waiting"
    return experiment.status.state


def done(experiment: Experiment) -> str:
    finished, budget = experiment.status.trials_finished, planned_trials(experiment)
    # A budget may have been lowered, or a revision's refund may not be recorded yet.
    return f"{finished}/{budget}" if budget is not None and finished <= budget else str(finished)


def best_so_far(experiment: Experiment) -> str:
    name = experiment.spec.objective.objective_metric_name
    value = best_metrics(experiment).get(name)
    return f"{name}={brief(value)}" + " (diverged)" * best_has_diverged(experiment) if value else ""


def best_has_diverged(experiment: Experiment) -> bool:
    """It can be the best only if no other trial can."""
    best = experiment.status.current_optimal_trial
    return bool(best and best.observation.diverged(experiment.spec.objective))


def inactive_stopping(experiment: Experiment) -> str:
    """Why early stopping is on and cannot act; empty otherwise."""
    inactive = experiment.status.true_condition("EarlyStoppingInactive")
    return inactive.message if inactive else ""


def experiment_table(experiments: Sequence[Experiment], damaged: Iterable[str]) -> str:
    rows = [
        (
            each.metadata.name,
            state(each),
            each.spec.algorithm.algorithm_name,
            done(each),
            best_so_far(each),
            elapsed(each.status),
        )
        for each in experiments
    ]
    rows += [(name, "Damaged", "", "", "", "") for name in damaged]
    return table([("NAME", "STATE", "ALGORITHM", "TRIALS", "BEST", "TIME"), *rows])


def listed_documents(experiments: Sequence[Experiment], damaged: Mapping[str, str]) -> list[dict[str, Any]]:
    """A damaged experiment has only its name, and a condition that says what is wrong."""
    documents = [each.to_dict() for each in experiments]
    for name, message in damaged.items():
        condition = Condition(type="Damaged", reason="Damaged", message=message)
        documents.append({"metadata": {"name": name}, "status": {"conditions": [condition.to_dict()]}})
    return documents


def terms(experiment: Experiment) -> str:
    return "; ".join(
        f"{term.type} {term.metric_name}" + ("" if term.goal is None else f", goal {term.goal:g}")
        for term in experiment.spec.objective.terms
    )


def failure_hint(experiment: Experiment) -> str:
    """What to do about a failed experiment."""
    name = experiment.metadata.name
    if experiment.spec.desired_state in ("Stopped", "WishesOnly"):
        return f"\n{name} was stopped before it had a result."
    look = f"\n{name} failed. `tunery trials {name}` and `tunery logs TRIAL` say more."
    if not experiment.status.has_results:
        return f"{look} Fix the program or the manifest, and run it again."
    if experiment.checkpoint_dir:
        return (
            f"{look} Once the cause is fixed, `tunery rerun --failed {name} --earlier-results compete` "
            "goes on from the checkpoints. If none were saved, run it under a new name."
        )
    return (
        f"{look} If the cause is in your program, fix it, and `tunery rerun --failed {name} "
        "--earlier-results compete` goes on. If it is in the manifest, run the fixed one with --revise."
    )


def acknowledgement(experiment: Experiment, *, on_page: bool = False) -> str:
    """What came of `pause`, `resume` or `stop`."""
    from tunery.controller.rules.experiment_rules import is_finished

    name, status = experiment.metadata.name, experiment.status
    if is_finished(experiment) and (ending := status.true_condition(status.state)):
        return f"{name} has ended with {done(experiment)} trials done: {ending.message}"
    if experiment.spec.desired_state == "Stopped":
        waiting = status.true_condition("Waiting")
        rest = waiting.message if waiting else "the last points of its trials are still being stored"
        return f"{name} is stopped, and none of its trials runs; {rest}"
    budget = experiment.trial_budget
    if budget is not None and status.trials_finished >= budget:
        return f"{name} has no trials left: raise maxTrialCount" + ", and run its manifest again" * (
            not on_page
        )
    if experiment.spec.desired_state == "Paused":
        under_way = f"; trials under way ({status.trials_active}) run to their end" * bool(
            status.trials_active
        )
        return f"{name} is paused{under_way}"
    return f"{name} goes on" + f"; `tunery show {name}` says how" * (not on_page)


def warm_start(experiment: Experiment) -> str:
    """How many earlier results it learns from, by source."""
    counts = Counter(each.source or "the manifest" for each in learnt_results(experiment))
    return ", ".join(f"{count} result{'s' * (count != 1)} from {source}" for source, count in counts.items())
