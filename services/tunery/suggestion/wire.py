"""From protobuf messages to the algorithms' plain values, and back."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import datetime
from typing import Any

from tunery.errors import InvalidInput
from tunery.timestamps import parse_time
from tunery_algorithms.algorithm import Reply
from tunery_algorithms.definition import (
    AlgorithmDefinition,
    ConditionDefinition,
    ConstraintDefinition,
    EarlierDefinition,
    NasDefinition,
    ObjectiveTermDefinition,
    OperationDefinition,
    Pairs,
    ParameterDefinition,
    SearchDefinition,
)
from tunery_algorithms.faults import InvalidSearch
from tunery_algorithms.history import CACHED_TRIALS, State, Trial
from tunery_algorithms.history.curves import MARKS
from tunery_proto import api_pb2 as api

STATED = "stated"
"""In a reply's `honoured`: it completes the request's stated values."""
_TYPES = {api.DOUBLE: "double", api.INT: "int", api.DISCRETE: "discrete", api.CATEGORICAL: "categorical"}
_DISTRIBUTIONS = {
    api.DISTRIBUTION_UNSPECIFIED: "",
    api.UNIFORM: "uniform",
    api.LOG_UNIFORM: "logUniform",
    api.NORMAL: "normal",
    api.LOG_NORMAL: "logNormal",
}
_DISTRIBUTION_CODES = {name: code for code, name in _DISTRIBUTIONS.items()}
_OBJECTIVE_TYPES = {api.MINIMIZE: "minimize", api.MAXIMIZE: "maximize"}
_STATES = {
    api.TrialStatus.CREATED: State.PENDING,
    api.TrialStatus.RUNNING: State.PENDING,
    api.TrialStatus.SUCCEEDED: State.SUCCEEDED,
    api.TrialStatus.EARLYSTOPPED: State.EARLY_STOPPED,
    api.TrialStatus.FAILED: State.FAILED,
    api.TrialStatus.METRICSUNAVAILABLE: State.FAILED,
}
_LARGEST_CACHED_TRIAL = 4096
_known_trials: dict[bytes, Trial] = {}


@contextmanager
def refusing_faults() -> Iterator[None]:
    """Turn the faults of a search into the error that answers INVALID_ARGUMENT."""
    try:
        yield
    except InvalidSearch as invalid:
        raise InvalidInput(str(invalid)) from None


def read_experiment(experiment: api.Experiment) -> SearchDefinition:
    spec = experiment.spec
    return SearchDefinition(
        name=experiment.name,
        algorithm=read_algorithm(spec.algorithm),
        objective_type=_OBJECTIVE_TYPES.get(spec.objective.type, ""),
        objective_metric=spec.objective.objective_metric_name,
        parameters=_read_parameters(spec.parameter_specs.parameters),
        nas=_read_nas(spec.nas_config),
        parallel_trials=max(spec.parallel_trial_count, 0),
        max_trials=max(spec.max_trial_count, 0),
        seed=spec.seed if spec.HasField("seed") else None,
        additional_objectives=tuple(
            ObjectiveTermDefinition(_OBJECTIVE_TYPES.get(each.type, ""), each.metric_name)
            for each in spec.objective.additional_objectives
        ),
        constraints=read_constraints(spec.objective),
        conditions=tuple(
            ConditionDefinition(each.parameter, each.when, tuple(each.values), each.min, each.max)
            for each in spec.parameter_conditions
        ),
        initial_points=tuple(_read_pairs(each.assignments) for each in spec.initial_points),
        warm_start=tuple(
            EarlierDefinition(_read_pairs(each.assignments), _read_pairs(each.metrics), each.source)
            for each in spec.warm_start_results
        )
        or None,
        revision=max(spec.revision, 1),
    )


def write_experiment(search: SearchDefinition) -> api.Experiment:
    """The inverse of `read_experiment`."""
    spec = api.ExperimentSpec(
        algorithm=api.AlgorithmSpec(**algorithm_fields(search.algorithm)),
        objective=api.ObjectiveSpec(
            type=api.ObjectiveType.Value(search.objective_type.upper()),
            objective_metric_name=search.objective_metric,
        ),
        parameter_specs=api.ExperimentSpec.ParameterSpecs(parameters=_write_parameters(search.parameters)),
        nas_config=_write_nas(search.nas) if search.nas else None,
        parallel_trial_count=search.parallel_trials,
        max_trial_count=search.max_trials,
        seed=search.seed,
        revision=search.revision if search.revision > 1 else 0,
    )
    for term in search.additional_objectives:
        spec.objective.additional_objectives.add(type=term.type.upper(), metric_name=term.metric)
    for limit in search.constraints:
        spec.objective.constraints.add(metric_name=limit.metric, min=limit.min, max=limit.max)
    for condition in search.conditions:
        spec.parameter_conditions.add(**asdict(condition))
    for point in search.initial_points:
        spec.initial_points.add(assignments=_write_pairs(point))
    for result in search.warm_start or ():
        spec.warm_start_results.add(
            assignments=_write_pairs(result.assignments),
            metrics=_write_pairs(result.metrics),
            source=result.source,
        )
    return api.Experiment(name=search.name, spec=spec)


def algorithm_fields(algorithm: AlgorithmDefinition) -> dict[str, Any]:
    """For an AlgorithmSpec or an EarlyStoppingSpec."""
    return {"algorithm_name": algorithm.name, "algorithm_settings": _write_pairs(algorithm.settings)}


def read_algorithm(spec: api.AlgorithmSpec | api.EarlyStoppingSpec) -> AlgorithmDefinition:
    settings = tuple((each.name, each.value) for each in spec.algorithm_settings)
    return AlgorithmDefinition(spec.algorithm_name, settings)


def read_constraints(objective: api.ObjectiveSpec) -> tuple[ConstraintDefinition, ...]:
    return tuple(map(_read_constraint, objective.constraints))


def read_trials(trials: Iterable[api.Trial]) -> list[Trial]:
    # Serializing runs in C, and costs a fraction of reading a trial's fields one by one.
    serialized = [trial.SerializeToString() for trial in trials]
    read = [_known_trials.get(each) or _learn_trial(each) for each in serialized]
    # There is always room for one whole history, however long: the next request repeats it.
    if len(_known_trials) > len(read) + CACHED_TRIALS:
        _known_trials.clear()
        pairs = zip(serialized, read, strict=True)
        _known_trials.update(pair for pair in pairs if len(pair[0]) <= _LARGEST_CACHED_TRIAL)
    return read


def _learn_trial(serialized: bytes) -> Trial:
    trial = read_trial(api.Trial.FromString(serialized))
    if len(serialized) <= _LARGEST_CACHED_TRIAL:
        _known_trials[serialized] = trial
    return trial


def write_reply(algorithm_name: str, reply: Reply) -> api.GetSuggestionsReply:
    message = api.GetSuggestionsReply()
    for proposal in reply.proposals:
        entry = message.parameter_assignments.add(trial_name=proposal.trial_name, labels=proposal.labels)
        for name, value in proposal.assignments.items():
            entry.assignments.add(name=name, value=value)
    for name, value in reply.settings.items():
        message.algorithm.algorithm_name = algorithm_name
        message.algorithm.algorithm_settings.add(name=name, value=value)
    if reply.shortfall is not None:
        message.shortfall.exhausted = reply.shortfall.exhausted
        message.shortfall.message = reply.shortfall.message
    return message


def _read_pairs(named: Iterable[api.ParameterAssignment | api.Metric]) -> Pairs:
    return tuple((each.name, each.value) for each in named)


def _write_pairs(pairs: Pairs) -> list[dict[str, str]]:
    return [{"name": name, "value": value} for name, value in pairs]


def _read_constraint(constraint: api.MetricConstraint) -> ConstraintDefinition:
    low = constraint.min if constraint.HasField("min") else None
    high = constraint.max if constraint.HasField("max") else None
    return ConstraintDefinition(constraint.metric_name, low, high)


def _read_parameters(parameters: Iterable[api.ParameterSpec]) -> tuple[ParameterDefinition, ...]:
    return tuple(map(_read_parameter, parameters))


def _read_parameter(parameter: api.ParameterSpec) -> ParameterDefinition:
    space = parameter.feasible_space
    return ParameterDefinition(
        name=parameter.name,
        type=_TYPES.get(parameter.parameter_type, ""),
        min=space.min,
        max=space.max,
        step=space.step,
        values=tuple(space.list),
        distribution=_DISTRIBUTIONS.get(space.distribution, str(space.distribution)),
        default=parameter.default_value if parameter.HasField("default_value") else None,
    )


def _write_parameters(parameters: Iterable[ParameterDefinition]) -> list[api.ParameterSpec]:
    return [
        api.ParameterSpec(
            name=each.name,
            parameter_type=api.ParameterType.Value(each.type.upper()),
            feasible_space=api.FeasibleSpace(
                min=each.min,
                max=each.max,
                step=each.step,
                list=each.values,
                distribution=_DISTRIBUTION_CODES[each.distribution],
            ),
            default_value=each.default,
        )
        for each in parameters
    ]


def _write_nas(nas: NasDefinition) -> api.NasConfig:
    operations = [
        api.Operation(
            operation_type=each.type,
            parameter_specs=api.Operation.ParameterSpecs(parameters=_write_parameters(each.parameters)),
        )
        for each in nas.operations
    ]
    return api.NasConfig(
        graph_config=api.GraphConfig(
            num_layers=nas.num_layers, input_sizes=nas.input_sizes, output_sizes=nas.output_sizes
        ),
        operations=api.NasConfig.Operations(operation=operations),
    )


def _read_nas(config: api.NasConfig) -> NasDefinition | None:
    graph = config.graph_config
    operations = tuple(
        OperationDefinition(each.operation_type, _read_parameters(each.parameter_specs.parameters))
        for each in config.operations.operation
    )
    if not (operations or graph.ByteSize()):
        return None
    return NasDefinition(graph.num_layers, tuple(graph.input_sizes), tuple(graph.output_sizes), operations)


def read_trial(trial: api.Trial) -> Trial:
    assignments = trial.spec.parameter_assignments.assignments
    return Trial(
        name=trial.name,
        state=_STATES.get(trial.status.condition, State.KILLED),
        assignments={sys.intern(each.name): each.value for each in assignments},
        metrics={sys.intern(each.name): each.value for each in trial.status.observation.metrics},
        labels=dict(sorted(trial.spec.labels.items())),
        started=_read_time(trial.status.start_time),
        finished=_read_time(trial.status.completion_time),
        curve=tuple(trial.status.curve[: len(MARKS)]),
    )


def _read_time(text: str) -> datetime | None:
    try:
        time = parse_time(text)
    except ValueError:
        return None
    # Go writes a time that was never set as the first day of the year 1.
    return time if time.year > 1 else None
