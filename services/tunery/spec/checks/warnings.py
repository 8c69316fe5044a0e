"""Warnings: what is valid, but may not do what its author expects."""

from collections.abc import Iterator
from contextlib import suppress

from tunery.spec.checks.collector import PATH as COLLECTOR_PATH
from tunery.spec.checks.commands import command_warnings
from tunery.spec.checks.template import unused_parameters
from tunery.spec.checks.workload import PATH
from tunery.spec.model.experiment import Experiment, ExperimentSpec
from tunery.spec.model.problems import InvalidDocument
from tunery.spec.model.workload_kinds import mapping_at
from tunery.spec.search.definition import search_definition
from tunery.spec.search.warm_start import stated_selection
from tunery.spec.template import gjson
from tunery_algorithms.faults import Fault, InvalidSearch
from tunery_algorithms.search import parse_search
from tunery_algorithms.text import did_you_mean


def experiment_warnings(experiment: Experiment) -> list[Fault]:
    spec = experiment.spec
    return [
        *command_warnings(experiment),
        *_about_parameters(spec),
        *_about_the_algorithm(experiment),
        *_about_the_start(experiment),
        *_about_the_rest(experiment),
    ]


def _about_parameters(spec: ExperimentSpec) -> Iterator[Fault]:
    for unused in unused_parameters(spec):
        if unused.may_be_meant:
            message = f"no placeholder uses {unused.name}, so trials get it only in TUNERY_PARAMS"
            yield Fault(unused.path, message)


def _about_the_algorithm(experiment: Experiment) -> Iterator[Fault]:
    # One that cannot be parsed here is another service's.
    with suppress(InvalidSearch):
        search = parse_search(search_definition(experiment))
        yield from search.algorithm.warnings(search)


def _about_the_start(experiment: Experiment) -> Iterator[Fault]:
    points, budget = len(experiment.spec.initial_points or ()), experiment.spec.max_trial_count
    if budget is not None and points > budget:
        yield Fault("spec.initialPoints", f"only the first {budget} of {points} fit into maxTrialCount")
    with suppress(InvalidDocument):
        if note := stated_selection(experiment).note:
            yield Fault("spec.warmStart.results", note)


def _about_the_rest(experiment: Experiment) -> Iterator[Fault]:
    spec = experiment.spec
    objective, template = spec.objective, spec.trial_template
    names = set(objective.metric_names)
    for index, strategy in enumerate(objective.metric_strategies):
        if strategy.name not in names:
            hint = did_you_mean(strategy.name, objective.metric_names[:50])
            message = f"{strategy.name} is not collected{hint}: add it to additionalMetricNames"
            yield Fault(f"spec.objective.metricStrategies[{index}].name", message)
    metadata = mapping_at(template.trial_spec, "metadata")
    if metadata.get("name"):
        yield Fault(f"{PATH}.trialSpec.metadata.name", "is replaced by the trial's name")
    if metadata.get("namespace") not in (None, experiment.metadata.namespace):
        yield Fault(f"{PATH}.trialSpec.metadata.namespace", "is replaced by the experiment's namespace")
    for name, condition in (("success", template.success_condition), ("failure", template.failure_condition)):
        if condition and gjson.last_field(condition):
            message = "matches only if it names an object or a list that is not empty, never a number or text"
            yield Fault(f"{PATH}.{name}Condition", message)
    collection = spec.metrics_collector_spec
    kind, source = collection.kind, None if collection.reads_output else collection.source
    if source and source.file_system_path and not collection.reads_path:
        message = f"is not read by the collector {kind}: set collector.kind to File or TensorFlowEvent"
        yield Fault(f"{COLLECTOR_PATH}.source.fileSystemPath", message)
    if source and source.http_get and not collection.reads_endpoint:
        message = f"is not read by the collector {kind}: set collector.kind to PrometheusMetric"
        yield Fault(f"{COLLECTOR_PATH}.source.httpGet", message)
