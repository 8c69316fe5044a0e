"""Documents as the protocol's messages, and back."""

from dataclasses import replace

from tunery.spec.model.experiment import Experiment
from tunery.spec.model.objective import Objective
from tunery.spec.model.trial import EarlyStoppingRule, Trial
from tunery.spec.search.definition import algorithm_definition, search_definition
from tunery.suggestion.wire import algorithm_fields, write_experiment
from tunery_algorithms.history.curves import Curve
from tunery_proto import api_pb2 as api


def experiment_message(experiment: Experiment) -> api.Experiment:
    """The search that validation saw, with the settings that the service asked to be sent back."""
    search = search_definition(experiment)
    sent_back = {each.name: each.value for each in experiment.status.algorithm_settings}
    settings = tuple((dict(search.algorithm.settings) | sent_back).items())
    message = write_experiment(replace(search, algorithm=replace(search.algorithm, settings=settings)))
    # The goal and the further metrics are no part of a search, but Katib's own services are sent them.
    message.spec.objective.MergeFrom(_objective(experiment.spec.objective))
    if stopping := experiment.spec.early_stopping:
        fields = algorithm_fields(algorithm_definition(stopping))
        message.spec.early_stopping.CopyFrom(api.EarlyStoppingSpec(**fields))
    return message


def trial_message(trial: Trial, curve: Curve = ()) -> api.Trial:
    """`curve` is that of a trial that has no result yet."""
    status = trial.status
    if status.result and status.result.curve:
        curve = tuple(map(float, status.result.curve))
    assignments = [api.ParameterAssignment(name=key, value=value) for key, value in trial.parameters.items()]
    listed = trial.spec.objective.metric_names
    metrics = [api.Metric(name=name, value=value) for name, value in trial.metrics.items() if name in listed]
    state = status.state
    if status.is_discarded:
        # It says nothing about its point, and yet the point is not suggested again.
        state, metrics, curve = "Killed", [], ()
    elif status.is_interrupted:
        state = "Created"
    elif trial.has_result and not trial.is_evidence:
        # Its value is not what its parameters are worth. Every service knows what to make of a failure.
        state, metrics = "Failed", []
    return api.Trial(
        name=trial.name,
        spec=api.TrialSpec(
            objective=_objective(trial.spec.objective),
            parameter_assignments=api.TrialSpec.ParameterAssignments(assignments=assignments),
            labels=trial.spec.labels,
        ),
        status=api.TrialStatus(
            start_time=status.start_time or "",
            completion_time="" if status.is_interrupted else status.completion_time or "",
            condition=api.TrialStatus.TrialConditionType.Value(state.upper()),
            observation=api.Observation(metrics=metrics),
            curve=curve,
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
