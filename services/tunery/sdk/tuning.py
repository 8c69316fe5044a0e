"""`tune`: a search over a Python function."""

import os
import re
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from numbers import Real
from typing import Any

from tunery.backends.resubmission import SpecChanged
from tunery.errors import Refused, TuneryError
from tunery.hints import command
from tunery.sdk import arguments
from tunery.sdk.client import Client
from tunery.sdk.declared_space import DeclaredSpace, Space
from tunery.sdk.extensions import Conditions, Constraints, Params, expect
from tunery.sdk.function.template import function_template
from tunery.sdk.parallelism import with_default_parallelism
from tunery.sdk.results import Result, TuningFailed
from tunery.sdk.signature import takes_config
from tunery.sdk.trial_callbacks import Callback, checked_callbacks
from tunery.sdk.warm_start import WarmStart
from tunery.spec.model.experiment import Experiment
from tunery.spec.search.grid import grid_size
from tunery.trial.seeding import seeds_of_search
from tunery.trial.worker import Options

_TRACEBACK = "Traceback (most recent call last):"

Duration = float | str | timedelta


def tune(
    function: Callable[..., object],
    space: Space,
    *,
    minimize: arguments.Metrics = None,
    maximize: arguments.Metrics = None,
    constraints: Constraints | None = None,
    conditions: Conditions | None = None,
    initial_points: Iterable[Params] | None = None,
    warm_start: WarmStart = None,
    warm_start_keep: Params | None = None,
    max_trials: int | None = 30,
    name: str | None = None,
    algorithm: str = "bayesianoptimization",
    settings: Mapping[str, object] | None = None,
    early_stopping: str | None = None,
    seed: int | None = None,
    goal: arguments.Goal = None,
    parallel: int | None = None,
    gpus: float = 0,
    outputs: Sequence[str | os.PathLike[str]] = (),
    resumable: bool = False,
    max_failed_trials: int | None = None,
    retries: int | None = None,
    max_duration: Duration | None = None,
    max_trial_duration: Duration | None = None,
    max_trials_without_improvement: int | None = None,
    spec: Mapping[str, Any] | None = None,
    callbacks: Iterable[Callback] | None = None,
    quiet: bool = False,
    home: str | os.PathLike[str] | None = None,
    db: str | None = None,
    kube: bool = False,
    namespace: str | None = None,
    context: str | None = None,
    image: str | None = None,
) -> Result:
    """Call `function(**params)`, or `function(config)`, in trials of their own, and return what was found.

    The function calls `tunery.report`, or returns the objective's value or a dict of metrics. Calling `tune`
    again under the same `name` resumes the search. `spec` holds further fields of the manifest's `spec`.
    Raises TuningFailed, with the function's traceback, if the experiment fails: by default once a third of
    the trials have, and at least three.
    """
    parsed, objective = DeclaredSpace(space), arguments.objective(minimize, maximize, constraints, goal)
    start = arguments.start(parsed, conditions, initial_points, warm_start, warm_start_keep)
    callbacks = checked_callbacks(callbacks)
    options = Options(paths=parsed.paths, takes_config=takes_config(function, space, conditions or ()))
    # A cluster's template must not differ between two calls, so it does without the script's random state.
    if seed is not None or not kube:
        options["seeds"] = seeds_of_search(seed)
    expect(isinstance(name, str | None), "name", '"demo"', name)
    expect(isinstance(max_trials, Real | None), "max_trials", "30", max_trials)
    expect(isinstance(spec, Mapping | None), "spec", '{"maxTrialRetries": 2}', spec)
    name = name or _fresh_name(function)
    client = Client(home=home, db=db, kube=kube, namespace=namespace, context=context)
    metric = objective["objectiveMetricName"]
    template, files = function_template(
        function, parsed.choices, metric, options, name=name, client=client, home=home, kube=kube, image=image
    )
    if gpus:
        template["resources"] = {"limits": {"nvidia.com/gpu": gpus}}
    template |= arguments.trial_files(outputs, resumable=resumable, in_default_image=kube and not image)
    fields = {
        "objective": objective,
        **start,
        "algorithm": arguments.algorithm(algorithm, settings, seed),
        "earlyStopping": early_stopping and arguments.algorithm(early_stopping, None),
        "trialTemplate": template,
        "parallelTrialCount": parallel,
        "maxTrialCount": max_trials,
        "maxFailedTrialCount": max(3, (max_trials or 30) // 3)
        if max_failed_trials is None
        else max_failed_trials,
        "maxTrialRetries": retries,
        "maxDuration": _seconds(max_duration),
        "maxTrialDuration": _seconds(max_trial_duration),
        "maxTrialsWithoutImprovement": max_trials_without_improvement,
    }
    submission = arguments.submission(name, parsed, _merged(fields, spec or {}), warm_start)
    submission = replace(submission, files=files)
    if not kube:
        submission = with_default_parallelism(submission, is_seeded=seed is not None)
    try:
        client._submit(
            submission,
            [*submission.warnings, *_grid_warning(submission.experiment)],
            detach=False,
            quiet=quiet,
            callbacks=callbacks,
            choices=parsed.choices,
        )
    except SpecChanged as changed:
        raise _refusal(name, parsed, changed) from None
    result = client._result(name, parsed.choices)
    if result.state == "Failed":
        raise TuningFailed(f"{name} failed: {result.message}{_first_failure(client, result)}", result)
    return result


def _grid_warning(experiment: Experiment) -> Iterator[str]:
    size, budget = grid_size(experiment), experiment.spec.max_trial_count
    if size and budget and size > budget:
        yield f"the grid has {size} points, of which only the first {budget} run: max_trials=None runs all"


def _fresh_name(function: object) -> str:
    words = re.findall(r"[a-z][a-z0-9]*", getattr(function, "__name__", "").lower())
    return f"{'-'.join(words)[:30].strip('-') or 'tune'}-{secrets.token_hex(3)}"


def _seconds(duration: Duration | None) -> float | str | None:
    return duration.total_seconds() if isinstance(duration, timedelta) else duration


def _merged(base: Mapping[str, Any], extra: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in extra.items():
        both_mappings = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = _merged(base[key], value) if both_mappings else value
    return merged


def _refusal(name: str, space: DeclaredSpace, changed: SpecChanged) -> Refused:
    """In the terms of `tune`, whose caller has written no manifest."""
    if any(each.path.startswith("spec.trialTemplate") for each in changed.differences):
        what = "with the results of other code, settings or resources. "
    else:
        listed = "".join(f"\n  {each._replace(path=space.named(each.path))}" for each in changed.differences)
        what = f"and this call differs in more than its budgets:{listed}\n"
    way_out = "Give this one another name"
    if changed.can_warm_start:
        way_out += f" (pass warm_start={name!r} to learn from the old results)"
    elif changed.is_only_in("spec.warmStart"):
        way_out = "Leave warm_start out to go on as it began, give this one another name"
    removal = f"remove the old one with {command('delete', name)}"
    return Refused(f"an experiment named {name} exists, {what}{way_out}, or {removal}")


def _first_failure(client: Client, result: Result) -> str:
    for trial in result.trials:
        if trial.state in ("Failed", "MetricsUnavailable"):
            cause = trial.message
            # On a cluster the log may be gone with the pod; the message then has its last lines.
            with suppress(TuneryError):
                log = client.logs(trial.name)
                cause = log[log.index(_TRACEBACK) :][-20_000:].rstrip() if _TRACEBACK in log else cause
            return f"\n\nThe first trial to fail was {trial.name}, with {trial.params}:\n{cause}"
    return ""
