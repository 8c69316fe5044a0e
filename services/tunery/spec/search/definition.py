"""An experiment as the algorithms see it."""

from collections.abc import Mapping
from contextlib import suppress

from tunery.spec.model.experiment import Algorithm, Experiment, ExperimentSpec, NasConfig, Parameter
from tunery.spec.model.search_options import EarlierResult, WarmStart
from tunery_algorithms.definition import (
    AlgorithmDefinition,
    ConditionDefinition,
    EarlierDefinition,
    NasDefinition,
    OperationDefinition,
    ParameterDefinition,
    SearchDefinition,
)
from tunery_algorithms.faults import InvalidSearch
from tunery_algorithms.registry import load_algorithm
from tunery_algorithms.search import searched_space
from tunery_algorithms.space import Space
from tunery_algorithms.text import listed_number


def search_definition(experiment: Experiment) -> SearchDefinition:
    """The settings are the manifest's, without those that the service asked to be sent back."""
    spec = experiment.spec
    return SearchDefinition(
        name=experiment.metadata.name,
        algorithm=algorithm_definition(spec.algorithm),
        objective_type=spec.objective.type,
        objective_metric=spec.objective.objective_metric_name,
        parameters=tuple(map(_parameter, spec.parameters)),
        nas=_nas(spec.nas_config) if spec.nas_config else None,
        parallel_trials=spec.parallel_trial_count,
        max_trials=spec.max_trial_count or 0,
        seed=experiment.status.seed,
        additional_objectives=spec.objective.term_definitions[1:],
        constraints=spec.objective.constraint_definitions,
        conditions=tuple(
            ConditionDefinition(
                each.parameter, each.when, tuple(each.values or ()), each.min or "", each.max or ""
            )
            for each in spec.parameter_conditions or ()
        ),
        initial_points=tuple(tuple(point.items()) for point in spec.initial_points or ()),
        warm_start=_earlier(experiment),
        revision=experiment.revision,
    )


def _earlier(experiment: Experiment) -> tuple[EarlierDefinition, ...] | None:
    if experiment.spec.warm_start is None:
        return None
    # Sorted, because a cluster does not keep the order of a mapping.
    return tuple(
        EarlierDefinition(
            tuple(sorted(each.parameters.items())), tuple(sorted(each.metrics.items())), each.source or ""
        )
        for each in learnt_results(experiment)
    )


def learnt_results(experiment: Experiment) -> list[EarlierResult]:
    """The results of its warm start, with its defaults. The copy in the status includes those in the spec."""
    if (warm_start := experiment.spec.warm_start) is None:
        return []
    # Release 0.1.0 had one source, and did not record it with each result.
    source = next(iter(warm_start.experiments or warm_start.files), None)
    defaults = experiment.ran_with(0) | (warm_start.defaults or {})
    return [
        each.model_copy(update={"parameters": defaults | each.parameters, "source": each.source or source})
        for each in experiment.status.warm_start_results or warm_start.results or ()
        if other_setting(warm_start, each.parameters) is None
    ]


def setting(text: str) -> float | str:
    """Equal for two spellings of one number."""
    number = listed_number(text)
    return text if number is None else number


def other_setting(warm_start: WarmStart, parameters: Mapping[str, str]) -> str | None:
    """The parameter in which a result differs from `keep`. One that it lacks was inactive."""
    kept = (warm_start.keep or {}).items()
    return next((name for name, text in kept if setting(parameters.get(name, text)) != setting(text)), None)


def search_space(experiment: Experiment) -> Space:
    """The parameters that can be read, even if the algorithm is not one that is installed here."""
    return searched_space(search_definition(experiment))


def assigned_names(spec: ExperimentSpec) -> list[str] | None:
    """What each suggestion gives a value to; None if only the suggestion service knows."""
    names = [parameter.name for parameter in spec.parameters]
    with suppress(InvalidSearch):
        names = list(load_algorithm(spec.algorithm.algorithm_name).assigned_names(names))
    return names or None


def wants_curves(spec: ExperimentSpec) -> bool:
    """False for an algorithm that only the suggestion service knows."""
    with suppress(InvalidSearch):
        return load_algorithm(spec.algorithm.algorithm_name).wants_curves(
            stops_early=bool(spec.early_stopping)
        )
    return False


def algorithm_definition(algorithm: Algorithm) -> AlgorithmDefinition:
    settings = tuple((setting.name, setting.value) for setting in algorithm.algorithm_settings)
    return AlgorithmDefinition(algorithm.algorithm_name, settings)


def _parameter(parameter: Parameter) -> ParameterDefinition:
    space = parameter.feasible_space
    return ParameterDefinition(
        name=parameter.name,
        type=parameter.parameter_type,
        min=space.min or "",
        max=space.max or "",
        step=space.step or "",
        values=tuple(space.values or ()),
        # As under Katib, a list is sent as uniform too.
        distribution=space.distribution or "uniform",
        default=parameter.default,
    )


def _nas(config: NasConfig) -> NasDefinition:
    return NasDefinition(
        num_layers=config.graph_config.num_layers,
        input_sizes=tuple(config.graph_config.input_sizes),
        output_sizes=tuple(config.graph_config.output_sizes),
        operations=tuple(
            OperationDefinition(operation.operation_type, tuple(map(_parameter, operation.parameters)))
            for operation in config.operations
        ),
    )
