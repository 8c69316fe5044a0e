"""Made-up but realistic requests, the same on every run."""

import random
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from tunery.timestamps import format_time
from tunery_algorithms.text import number_or_nan
from tunery_proto import api_pb2 as api

_START = datetime(2030, 1, 1, tzinfo=UTC)

_RANGES = {
    "lr": (api.DOUBLE, 0.0001, 0.1),
    "momentum": (api.DOUBLE, 0.5, 0.99),
    "dropout": (api.DOUBLE, 0.0, 0.5),
    "decay": (api.DOUBLE, 0.0, 0.01),
    "layers": (api.INT, 1, 8),
    "width": (api.INT, 16, 512),
}
_LISTS = {
    "batch": (api.DISCRETE, ["16", "32", "64", "128"]),
    "optimizer": (api.CATEGORICAL, ["sgd", "adam", "ftrl"]),
}


def report(trial_name: str, points: int, first: int = 0) -> api.ReportObservationLogRequest:
    """Calls for one trial need different values of `first`, or the DB manager takes them for repeats."""
    request = api.ReportObservationLogRequest(trial_name=trial_name)
    for step in range(first, first + points):
        request.observation_log.metric_logs.add(
            time_stamp=format_time(_START + timedelta(milliseconds=step)),
            metric=api.Metric(name="loss", value=f"{1 / (step + 1):.6f}"),
        )
    return request


def experiment(algorithm: str, max_trials: int, parallel_trials: int) -> api.Experiment:
    message = api.Experiment(name="tunery-bench")
    spec = message.spec
    spec.algorithm.algorithm_name = algorithm
    spec.objective.type, spec.objective.objective_metric_name = api.MINIMIZE, "loss"
    spec.parallel_trial_count, spec.max_trial_count = parallel_trials, max_trials
    for name, (kind, low, high) in _RANGES.items():
        space = api.FeasibleSpace(min=str(low), max=str(high), distribution=api.UNIFORM)
        spec.parameter_specs.parameters.add(name=name, parameter_type=kind, feasible_space=space)
    for name, (kind, choices) in _LISTS.items():
        space = api.FeasibleSpace(list=choices)
        spec.parameter_specs.parameters.add(name=name, parameter_type=kind, feasible_space=space)
    return message


def suggestion(algorithm: str, trials: int) -> api.GetSuggestionsRequest:
    request = api.GetSuggestionsRequest(
        experiment=experiment(algorithm, trials + 1, 1),
        current_request_number=1,
        total_request_number=trials + 1,
    )
    draws, objective = random.Random(0), request.experiment.spec.objective
    request.trials.extend(_trial(number, objective, draws) for number in range(trials))
    return request


def outside_the_space(assignments: Iterable[api.ParameterAssignment]) -> str:
    """The first value that is missing or not allowed, in words."""
    values = {each.name: each.value for each in assignments}
    for name in (*_RANGES, *_LISTS):
        if (value := values.get(name)) is None:
            return f"no value for {name}"
        if name in _RANGES:
            allowed = _RANGES[name][1] <= number_or_nan(value) <= _RANGES[name][2]
        else:
            allowed = value in _LISTS[name][1]
        if not allowed:
            return f"{name} = {value[:40]!r}, which is outside the search space"
    return ""


def succeeded(trial: api.Trial, number: int) -> api.Trial:
    """Ends it, with a loss that is a bowl over its numeric parameters."""
    values = {each.name: each.value for each in trial.spec.parameter_assignments.assignments}
    shares = [(float(values[name]) - low) / (high - low) for name, (_, low, high) in _RANGES.items()]
    trial.status.condition = api.TrialStatus.SUCCEEDED
    trial.status.start_time = format_time(_START + timedelta(seconds=number))
    trial.status.completion_time = format_time(_START + timedelta(seconds=number + 1))
    trial.status.observation.metrics.add(
        name="loss", value=f"{sum((each - 0.3) ** 2 for each in shares):.6f}"
    )
    return trial


def _trial(number: int, objective: api.ObjectiveSpec, draws: random.Random) -> api.Trial:
    trial = api.Trial(name=f"tunery-bench-{number}", spec=api.TrialSpec(objective=objective))
    assignments = trial.spec.parameter_assignments.assignments
    for name, (kind, low, high) in _RANGES.items():
        value = low + draws.random() * (high - low)
        assignments.add(name=name, value=str(round(value) if kind == api.INT else round(value, 8)))
    for name, (_, choices) in _LISTS.items():
        assignments.add(name=name, value=draws.choice(choices))
    return succeeded(trial, number)
