"""Experiments as text."""

import textwrap
from collections.abc import Iterator, Sequence

from tunery.display.analysis import front_table
from tunery.display.text import brief, elapsed, printable, table
from tunery.results.status import best_metrics
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.status import ExperimentStatus


def state(experiment: Experiment) -> str:
    waiting = experiment.status.true_condition("Waiting")
    if experiment.metadata.deletion_timestamp:
        return "Deleting"
    if experiment.spec.desired_state == "Paused" and not experiment.status.outcome:
        return "Paused"
    if waiting and not experiment.status.outcome:
        return "Interrupted" if waiting.reason == "Interrupted" else "Waiting"
    return experiment.status.state


def done(experiment: Experiment) -> str:
    finished, budget = experiment.status.trials_finished, experiment.spec.max_trial_count
    return f"{finished}/{budget}" if budget is not None else str(finished)


def best_so_far(experiment: Experiment) -> str:
    name = experiment.spec.objective.objective_metric_name
    value = best_metrics(experiment).get(name)
    return f"{name}={brief(value)}" if value else ""


def experiment_table(experiments: Sequence[Experiment]) -> str:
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
    return table([("NAME", "STATE", "ALGORITHM", "TRIALS", "BEST", "TIME"), *rows])


def terms(experiment: Experiment) -> str:
    return "; ".join(
        f"{term.type} {term.metric_name}" + ("" if term.goal is None else f", goal {term.goal:g}")
        for term in experiment.spec.objective.terms
    )


def _warm_start(experiment: Experiment) -> str:
    if (warm_start := experiment.spec.warm_start) is None:
        return ""
    count = len(warm_start.results or experiment.status.warm_start_results or ())
    return (
        f"{count} result{'s' * (count != 1)} from {warm_start.experiment or warm_start.csv or 'the manifest'}"
    )


def _counts(status: ExperimentStatus) -> str:
    counts = {
        "succeeded": status.trials_succeeded,
        "stopped early": status.trials_early_stopped,
        "failed": status.trials_failed,
        "without metrics": status.trial_metrics_unavailable,
        "killed": status.trials_killed,
        "running": status.trials_running,
        "pending": status.trials_pending,
    }
    return ", ".join(f"{count} {word}" for word, count in counts.items() if count) or "none yet"


def describe(experiment: Experiment, best_files: str | None) -> str:
    """How it stands, ending with the best parameters."""
    spec, status = experiment.spec, experiment.status
    ending = status.true_condition(status.outcome or "")
    waiting = status.true_condition("Waiting")
    services = status.services.to_dict() if status.services else {}
    failed = [*status.metrics_unavailable_trial_list, *status.failed_trial_list]
    facts = {
        "Experiment": experiment.metadata.name,
        "State": state(experiment) + (f": {ending.message}" if ending else ""),
        "Waiting": waiting.message if waiting else "",
        "Objective": terms(experiment),
        "Constraints": ", ".join(map(str, spec.objective.constraints or ())),
        "Warm start": _warm_start(experiment),
        "Algorithm": spec.algorithm.algorithm_name + (f", seed {status.seed}" * (status.seed is not None)),
        "Trials": f"{done(experiment)} done: {_counts(status)}"
        + f"; {status.trials_infeasible} infeasible" * bool(status.trials_infeasible),
        "Last failure": failed[-1] if failed else "",
        "Time": elapsed(status),
        "Suggestion": services.get("suggestion", ""),
        "Early stopping": services.get("earlyStopping", ""),
        "DB manager": services.get("dbManager", ""),
    }
    parts = [table((name, text) for name, text in facts.items() if text)]
    if (best := status.current_optimal_trial) and best.best_trial_name:
        parameters = [(each.name, each.value) for each in best.parameter_assignments]
        where = f", with its files in {best_files}" if best_files else ""
        parts += [
            printable(f"Best trial: {best.best_trial_name}{where}\n")
            + _indented(list(_labelled_metrics(experiment))),
            "Best parameters:\n" + _indented(parameters),
        ]
    return "\n\n".join(filter(None, [*parts, front_table(experiment)]))


def _labelled_metrics(experiment: Experiment) -> Iterator[tuple[str, str]]:
    """An additional metric takes the objective's direction, so a loss may be shown at its worst."""
    best, objective = experiment.status.current_optimal_trial, experiment.spec.objective
    latest = {each.name: each.latest for each in (best.observation.metrics if best else ())}
    for name, value in best_metrics(experiment).items():
        if name not in objective.judged_metric_names and value != latest[name]:
            value += f" (its {objective.strategy(name)}; the latest is {latest[name]})"
        yield name, value


def _indented(rows: Sequence[tuple[str, str]]) -> str:
    return textwrap.indent(table(rows), "  ")


def failure_hint(experiment: Experiment) -> str:
    """What to do about a failed experiment."""
    name = experiment.metadata.name
    if experiment.spec.desired_state == "Stopped":
        return f"\n{name} was stopped before it had a result."
    look = f"\n{name} failed. `tunery trials {name}` and `tunery logs TRIAL` say more."
    if not experiment.status.has_results:
        return f"{look} Fix the program or the manifest, and run it again."
    return (
        f"{look} If the cause is in your program, fix it and raise the limit that was reached to go on. "
        "If it is in the manifest, run the fixed one under another name."
    )


def acknowledgement(experiment: Experiment) -> str:
    """What came of `pause`, `resume` or `stop`."""
    from tunery.controller.rules.experiment_rules import is_finished

    name, status = experiment.metadata.name, experiment.status
    if is_finished(experiment) and (ending := status.true_condition(status.state)):
        return f"{name} has ended with {done(experiment)} trials done: {ending.message}"
    budget = experiment.spec.max_trial_count
    if budget is not None and status.trials_finished >= budget:
        return f"{name} has no trials left: raise maxTrialCount, and run its manifest again"
    if experiment.spec.desired_state == "Paused":
        under_way = f"; trials under way ({status.trials_active}) run to their end" * bool(
            status.trials_active
        )
        return f"{name} is paused{under_way}"
    return f"{name} goes on; `tunery show {name}` says how"
