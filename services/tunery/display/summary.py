"""How an experiment stands, as `show`, `best` and the end of a run print it."""

import textwrap
from collections.abc import Iterator, Sequence
from contextlib import suppress

from tunery.backends.client import ExperimentReader
from tunery.display.analysis import crowding_advice, front_table
from tunery.display.baseline import gain_text
from tunery.display.confirmation import confirmation_text
from tunery.display.experiments import best_has_diverged, done, inactive_stopping, state, terms, warm_start
from tunery.display.text import elapsed, printable, table
from tunery.display.trials import short_status_note
from tunery.errors import NotFound
from tunery.results.crowding import crowding, may_crowd
from tunery.results.status import best_metrics, summary_in
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.status import ExperimentStatus, OptimalTrial
from tunery.spec.template.outputs import kept_at, outputs

_TRIALS_ASKED_WHY = 10
_MOST_TRIALS_READ = 2000
"""Beyond it, a summary takes the same time whatever the number of trials."""
_CHANGES_SHOWN = 10
_ALL_DIVERGED = "the best trial ended in nan or infinity, as did every other one that could win"


def _counts(experiment: Experiment) -> str:
    status = experiment.status
    counts = {
        "succeeded": status.trials_succeeded,
        "stopped early": status.trials_early_stopped,
        "failed": status.trials_failed,
        "without a result": status.trial_metrics_unavailable,
        "killed": status.trials_killed - (status.trials_interrupted or 0),
        "interrupted": status.trials_interrupted,
        "running": status.trials_running,
        "pending": status.trials_pending,
    }
    states = ", ".join(f"{count} {word}" for word, count in counts.items() if count) or "none yet"
    among_them = {
        "infeasible": status.trials_infeasible,
        "diverged": status.trials_diverged,
        "excluded": status.trials_excluded,
        "superseded": status.trials_superseded,
        "replaced by a rerun": status.trials_replaced,
        "on top of the budget": experiment.spec.max_trial_count and status.wished_count,
    }
    return "; ".join([states, *(f"{count} {word}" for word, count in among_them.items() if count)])


async def summary(client: ExperimentReader, experiment: Experiment) -> str:
    """It ends with the best parameters, or with the front."""
    spec, status = experiment.spec, experiment.status
    ending = status.true_condition(status.outcome or "")
    waiting = status.true_condition("Waiting")
    services = status.services.to_dict() if status.services else {}
    causes = await _why_no_result(client, status)
    failed = status.failed_trial_list or ([] if causes else status.metrics_unavailable_trial_list)
    facts = [
        ("Experiment", experiment.metadata.name),
        ("State", state(experiment) + (f": {ending.message}" if ending else "")),
        ("Waiting", waiting.message if waiting else ""),
        ("Objective", terms(experiment)),
        ("Constraints", ", ".join(map(str, spec.objective.constraints or ()))),
        ("Warm start", warm_start(experiment)),
        ("Algorithm", spec.algorithm.algorithm_name + (f", seed {status.seed}" * (status.seed is not None))),
        ("Trials", f"{done(experiment)} done: {_counts(experiment)}"),
        *(("No result", cause) for cause in causes),
        ("Last failure", failed[-1] if failed else ""),
        ("Diverged", _ALL_DIVERGED * best_has_diverged(experiment)),
        ("Note", inactive_stopping(experiment)),
        *(("Range", advice) for advice in await _crowded_ranges(client, experiment)),
        ("Time", elapsed(status)),
        ("Suggestion", services.get("suggestion", "")),
        ("Early stopping", services.get("earlyStopping", "")),
        ("DB manager", services.get("dbManager", "")),
    ]
    parts = [
        table(fact for fact in facts if fact[1]),
        _changes(status),
        confirmation_text(experiment),
        await gain_text(client, experiment),
        best_trial(client, experiment),
        front_table(experiment),
    ]
    return "\n\n".join(filter(None, parts))


def _changes(status: ExperimentStatus) -> str:
    if not (shown := (status.changes or [])[-_CHANGES_SHOWN:]):
        return ""
    total = shown[-1].number
    heading = "Changes:" if total == len(shown) else f"The last {len(shown)} of {total} changes:"
    return f"{heading}\n{_indented([(each.time, each.message) for each in shown])}"


async def _crowded_ranges(client: ExperimentReader, experiment: Experiment) -> list[str]:
    if experiment.status.trials > _MOST_TRIALS_READ or not may_crowd(experiment):
        return []
    trials = await client.each_trial(experiment.metadata.name)
    found = crowding(experiment, (summary_in(experiment, each) for each in trials))
    return [crowding_advice(experiment, each) for each in found]


async def _why_no_result(client: ExperimentReader, status: ExperimentStatus) -> list[str]:
    """The newest trial for each kind of cause, unless the experiment's ending has given that cause."""
    ending = status.true_condition("Failed")
    causes: dict[str, str] = {}
    for name in status.metrics_unavailable_trial_list[-_TRIALS_ASKED_WHY:]:
        with suppress(NotFound):
            trial = await client.trial(name)
            cause = trial.status.true_condition("MetricsUnavailable")
            if cause and not (ending and cause.message in ending.message):
                causes[cause.reason] = f"{name}: {short_status_note(trial)}"
    return list(causes.values())


def best_trial(client: ExperimentReader, experiment: Experiment) -> str:
    """Its result and its parameters; empty while there is none."""
    best = experiment.status.current_optimal_trial
    if not best or not best.best_trial_name:
        return ""
    files = client.files_in(experiment, best.best_trial_name)
    heading = f"Best trial: {best.best_trial_name}" + (f", with its files in {files}" if files else "")
    parameters = [(each.name, each.value) for each in best.parameter_assignments]
    result = list(_result(experiment, best))
    places = [
        (str(each.path), client.files_in(experiment, best.best_trial_name, str(kept_at(each.path))) or "")
        for each in outputs(experiment.spec)
    ]
    own = f"\n\nIts outputs:\n{_indented(places)}" if places else ""
    return f"{printable(heading)}\n{_indented(result)}{own}\n\nBest parameters:\n{_indented(parameters)}"


def _result(experiment: Experiment, best: OptimalTrial) -> Iterator[tuple[str, str]]:
    """A metric with a stated strategy may come from another step than the rest, so it is labelled."""
    objective = experiment.spec.objective
    latest = {each.name: each.latest for each in best.observation.metrics}
    for name, value in best_metrics(experiment).items():
        if best.result and objective.repeats_step(name, value, best.result.step):
            continue
        # A trial without a stored result has only what Katib's strategies give.
        strategy = objective.stated_strategy(name) if best.result else objective.strategy(name)
        if strategy and name not in objective.judged_metric_names and value != latest.get(name, value):
            value += f" (its {strategy}; the latest is {latest[name]})"
        yield name, value
    if best.result and best.result.step is not None:
        yield "best_step", str(best.result.step)


def _indented(rows: Sequence[tuple[str, str]]) -> str:
    return textwrap.indent(table(rows), "  ")


def caveats(experiment: Experiment) -> Iterator[str]:
    """What whoever takes the best trial's parameters should know."""
    name, status = experiment.metadata.name, experiment.status
    if not status.outcome:
        yield f"{name} has not ended, so this is the best trial so far"
    if (confirmation := status.confirmation) and confirmation.winner:
        yield f"it was chosen by the mean of its repeats:\n{confirmation_text(experiment)}"
    if best_has_diverged(experiment):
        yield _ALL_DIVERGED
    if status.pareto_front and status.pareto_front.size > 1:
        yield (
            f"of the {status.pareto_front.size} trials on the Pareto front, this one is the best in "
            f"{experiment.spec.objective.objective_metric_name}; `tunery trials {name} --front` lists all"
        )
    if experiment.checkpoint_dir:
        yield "it went on from its parent's checkpoint, so its parameters alone do not give its result"
