"""`tune`: a search over a Python function."""

import inspect
import os
import re
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from numbers import Real
from typing import Any, Literal

from tunery.errors import InvalidInput, TuneryError
from tunery.inputs.digests import with_digests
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
from tunery.spec.search.values import is_plain
from tunery.spec.submission import Revise, wish_to_revise
from tunery.trial.nesting import flattened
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
    revise: bool = False,
    earlier_results: Literal["compete", "exclude"] | None = None,
    ran_with: Params | None = None,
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
    again under the same `name` resumes the search, and with `revise` goes on after a change to the space, the
    function or its data. `spec` holds further fields of the manifest's `spec`.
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
    if revise and not name:
        raise InvalidInput("revise=True goes on with an experiment that exists: give its name too")
    name = name or _fresh_name(function)
    client = Client(home=home, db=db, kube=kube, namespace=namespace, context=context)
    metric = objective["objectiveMetricName"]
    wish = _revision(function, parsed, revise, earlier_results, ran_with)
    template, files, (digests, modules) = function_template(
        function,
        parsed.choices,
        metric,
        options,
        name=name,
        client=client,
        home=home,
        kube=kube,
        image=image,
        revise=revise,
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
    experiment = with_digests(submission.experiment, digests)
    submission = replace(submission, experiment=experiment, files=files, modules=modules, revise=wish)
    if not kube:
        submission = with_default_parallelism(submission, is_seeded=seed is not None)
    warnings = [*submission.warnings, *_grid_warning(submission.experiment)]
    client._submit(
        submission, warnings, detach=False, quiet=quiet, callbacks=callbacks, choices=parsed.choices
    )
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


def _revision(
    function: Callable[..., object],
    space: DeclaredSpace,
    revise: bool,
    earlier_results: str | None,
    ran_with: Params | None,
) -> Revise | None:
    expect(isinstance(ran_with, Mapping | None), "ran_with", '{"momentum": 0.9}', ran_with)
    texts = {name: space.text(name, value) for name, value in flattened(ran_with or {}, space.paths).items()}
    wish, defaults = wish_to_revise(revise, earlier_results, texts), {}
    with suppress(ValueError):
        for name, parameter in inspect.signature(function).parameters.items() if wish else ():
            is_choice = name in space.choices and is_plain(parameter.default)
            if is_choice or isinstance(parameter.default, int | float):
                defaults[name] = space.text(name, parameter.default)
    return wish and replace(wish, defaults=defaults)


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
