"""Everything that can be wrong with an Experiment of the right shape."""

import re
from collections.abc import Iterator

from tunery.spec.checks.collector import collector_faults
from tunery.spec.checks.config import cluster_config_faults, config_faults
from tunery.spec.checks.suggestion_pod import suggestion_pod_faults
from tunery.spec.checks.template import template_faults
from tunery.spec.checks.trial_files import cluster_file_faults, output_faults
from tunery.spec.checks.workload import gpu_fraction_faults, image_faults, label_faults
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.objective import Objective
from tunery.spec.model.scalars import refuse_decimal_comma, shown
from tunery.spec.search.definition import algorithm_definition, search_definition
from tunery.spec.search.warm_start import warm_start_faults
from tunery_algorithms.faults import Fault
from tunery_algorithms.search import check_search
from tunery_algorithms.stopping.registry import check_stopping

_LONGEST_NAME = 63
_TRIAL_SUFFIX = 8
_DNS_LABEL = re.compile(r"[a-z0-9]([-a-z0-9]*[a-z0-9])?")


def check_experiment(experiment: Experiment, *, check_algorithm: bool = True) -> list[Fault]:
    """Every fault. Without `check_algorithm`, names and settings are left to whoever serves them."""
    spec = experiment.spec
    faults = [
        *_name_faults(experiment),
        *label_faults(experiment.metadata.labels, "metadata.labels"),
        *_strategy_faults(spec.objective),
        *_listed_number_faults(experiment),
        *suggestion_pod_faults(spec),
        *template_faults(spec),
        *output_faults(spec),
        *config_faults(spec),
        *collector_faults(spec),
        *_stopping_faults(experiment),
        *warm_start_faults(experiment),
    ]
    faults += check_search(search_definition(experiment), foreign=not check_algorithm)
    if not check_algorithm:
        faults += _service_name_faults(spec.algorithm.algorithm_name)
    elif spec.early_stopping:
        faults += check_stopping(algorithm_definition(spec.early_stopping))
    return faults


def check_for_cluster(experiment: Experiment) -> list[Fault]:
    """What a cluster needs besides, and a local run does not."""
    template = experiment.spec.trial_template
    return [
        *image_faults(template),
        *gpu_fraction_faults(template),
        *cluster_file_faults(experiment),
        *cluster_config_faults(experiment),
    ]


def _service_name_faults(algorithm_name: str) -> Iterator[Fault]:
    if not _DNS_LABEL.fullmatch(algorithm_name):
        yield Fault(
            "spec.algorithm.algorithmName", f"{shown(algorithm_name)} cannot be part of a service's name"
        )


def _stopping_faults(experiment: Experiment) -> Iterator[Fault]:
    spec = experiment.spec
    if spec.early_stopping and spec.objective.additional_objectives:
        yield Fault(
            "spec.earlyStopping",
            f"looks only at {spec.objective.objective_metric_name}, and would stop the trials that are best "
            "in the other objectives: remove it, or make those objectives constraints",
        )


def _name_faults(experiment: Experiment) -> Iterator[Fault]:
    name, namespace = experiment.metadata.name, experiment.metadata.namespace
    algorithm = experiment.spec.algorithm.algorithm_name
    if not (_DNS_LABEL.fullmatch(name) and name[0].isalpha()):
        fixed = re.sub(r"[^a-z0-9]+", "-", name[:50].lower()).lstrip("-0123456789").rstrip("-")
        yield Fault(
            "metadata.name",
            f"{shown(name)} must be lower-case letters, digits and hyphens, from a letter to a letter or "
            f"digit, as in {fixed or 'my-search'}",
        )
    room = _LONGEST_NAME - 1 - max(_TRIAL_SUFFIX, len(algorithm))
    if room < 1:
        yield Fault("spec.algorithm.algorithmName", f"{shown(algorithm)} is too long for a service's name")
    elif len(name) > room:
        yield Fault(
            "metadata.name",
            f"has {len(name)} characters: shorten it to {room}, so that its trials and its {algorithm} "
            "service can be named after it",
        )
    if namespace and not (_DNS_LABEL.fullmatch(namespace) and len(namespace) <= _LONGEST_NAME):
        yield Fault(
            "metadata.namespace",
            f"{shown(namespace)} must be at most 63 lower-case letters, digits and hyphens",
        )


def _strategy_faults(objective: Objective) -> Iterator[Fault]:
    seen: dict[str, str] = {}
    for index, strategy in enumerate(objective.metric_strategies):
        path = f"spec.objective.metricStrategies[{index}].name"
        if seen.setdefault(strategy.name, strategy.value) != strategy.value:
            yield Fault(path, f"{shown(strategy.name)} has two strategies: remove one")


def _listed_number_faults(experiment: Experiment) -> Iterator[Fault]:
    for index, parameter in enumerate(experiment.spec.parameters):
        if parameter.parameter_type != "discrete":
            continue
        for position, value in enumerate(parameter.feasible_space.values or ()):
            try:
                refuse_decimal_comma(value)
            except ValueError as error:
                path = f"spec.parameters[{index}].feasibleSpace.list[{position}]"
                yield Fault(path, f"{error}; if it is not a number, use parameterType categorical")
