"""Documents as the protocol's messages, and back."""

from collections.abc import Iterable
from dataclasses import asdict

from tunery.spec.model.experiment import Experiment, NasConfig, Parameter
from tunery.spec.model.objective import Objective
from tunery.spec.model.trial import EarlyStoppingRule, Trial
from tunery.spec.search.definition import search_definition
from tunery_algorithms.definition import Pairs, SearchDefinition
from tunery_proto import api_pb2 as api

_DISTRIBUTIONS = {
    None: api.UNIFORM,
    "uniform": api.UNIFORM,
    "logUniform": api.LOG_UNIFORM,
    "normal": api.NORMAL,
    "logNormal": api.LOG_NORMAL,
}


def experiment_message(experiment: Experiment) -> api.Experiment:
    spec, status = experiment.spec, experiment.status
    settings = {
        each.name: each.value for each in (*spec.algorithm.algorithm_settings, *status.algorithm_settings)
    }
    message = api.ExperimentSpec(
        parameter_specs=api.ExperimentSpec.ParameterSpecs(parameters=_parameters(spec.parameters)),
        objective=_objective(spec.objective),
        algorithm=api.AlgorithmSpec(
            algorithm_name=spec.algorithm.algorithm_name,
            algorithm_settings=[
                api.AlgorithmSetting(name=key, value=value) for key, value in settings.items()
            ],
        ),
        parallel_trial_count=spec.parallel_trial_count,
        max_trial_count=spec.max_trial_count or 0,
        nas_config=_nas_config(spec.nas_config) if spec.nas_config else None,
        seed=status.seed,
    )
    _add_extensions(message, search_definition(experiment))
    if stopping := spec.early_stopping:
        message.early_stopping.algorithm_name = stopping.algorithm_name
        for each in stopping.algorithm_settings:
            message.early_stopping.algorithm_settings.add(name=each.name, value=each.value)
    return api.Experiment(name=experiment.metadata.name, spec=message)


def _add_extensions(message: api.ExperimentSpec, search: SearchDefinition) -> None:
    for term in search.additional_objectives:
        message.objective.additional_objectives.add(type=term.type.upper(), metric_name=term.metric)
    for limit in search.constraints:
        message.objective.constraints.add(metric_name=limit.metric, min=limit.min, max=limit.max)
    for condition in search.conditions:
        message.parameter_conditions.add(**asdict(condition))
    for point in search.initial_points:
        message.initial_points.add(assignments=_named(point))
    for result in search.warm_start or ():
        message.warm_start_results.add(assignments=_named(result.assignments), metrics=_named(result.metrics))


def _named(pairs: Pairs) -> list[dict[str, str]]:
    return [{"name": name, "value": value} for name, value in pairs]


def trial_message(trial: Trial) -> api.Trial:
    status = trial.status
    assignments = [api.ParameterAssignment(name=key, value=value) for key, value in trial.parameters.items()]
    listed = trial.spec.objective.metric_names
    metrics = [api.Metric(name=name, value=value) for name, value in trial.metrics.items() if name in listed]
    return api.Trial(
        name=trial.name,
        spec=api.TrialSpec(
            objective=_objective(trial.spec.objective),
            parameter_assignments=api.TrialSpec.ParameterAssignments(assignments=assignments),
            labels=trial.spec.labels,
        ),
        status=api.TrialStatus(
            start_time=status.start_time or "",
            completion_time=status.completion_time or "",
            condition=api.TrialStatus.TrialConditionType.Value(status.state.upper()),
            observation=api.Observation(metrics=metrics),
        ),
    )


def rule_document(rule: api.EarlyStoppingRule) -> EarlyStoppingRule:
    """Raises ValueError for a rule that compares with nothing, or in no known way."""
    float(rule.value)
    return EarlyStoppingRule.model_validate(
        {
            "name": rule.name,
            "value": rule.value,
            "comparison": api.ComparisonType.Name(rule.comparison).lower(),
            "start_step": rule.start_step,
            "sufficient": rule.sufficient or None,
        }
    )


def _objective(objective: Objective) -> api.ObjectiveSpec:
    return api.ObjectiveSpec(
        type=api.ObjectiveType.Value(objective.type.upper()),
        goal=objective.goal or 0.0,
        objective_metric_name=objective.objective_metric_name,
        additional_metric_names=objective.metric_names[1:],
    )


def _parameters(parameters: Iterable[Parameter]) -> list[api.ParameterSpec]:
    return [
        api.ParameterSpec(
            name=each.name,
            parameter_type=api.ParameterType.Value(each.parameter_type.upper()),
            feasible_space=api.FeasibleSpace(
                min=each.feasible_space.min or "",
                max=each.feasible_space.max or "",
                step=each.feasible_space.step or "",
                list=each.feasible_space.values,
                distribution=_DISTRIBUTIONS[each.feasible_space.distribution],
            ),
        )
        for each in parameters
    ]


def _nas_config(nas: NasConfig) -> api.NasConfig:
    graph = nas.graph_config
    operations = [
        api.Operation(
            operation_type=each.operation_type,
            parameter_specs=api.Operation.ParameterSpecs(parameters=_parameters(each.parameters)),
        )
        for each in nas.operations
    ]
    return api.NasConfig(
        graph_config=api.GraphConfig(
            num_layers=graph.num_layers, input_sizes=graph.input_sizes, output_sizes=graph.output_sizes
        ),
        operations=api.NasConfig.Operations(operation=operations),
    )
