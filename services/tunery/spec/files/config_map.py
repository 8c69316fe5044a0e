"""A trial template that is kept as text, in a ConfigMap."""

from collections.abc import Iterable
from dataclasses import dataclass

from tunery.spec.files.yaml_reader import read_documents
from tunery.spec.model.experiment import Experiment, TrialTemplate
from tunery.spec.model.limits import MAX_BYTES
from tunery.spec.model.problems import InvalidDocument, Problem, Unreadable
from tunery.spec.model.scalars import shown
from tunery_algorithms.faults import Fault

CONFIG_MAP_PATH = "spec.trialTemplate.configMap"


@dataclass(frozen=True, slots=True)
class ConfigMap:
    name: str
    namespace: str | None
    data: dict[str, str]


def find_config_map(config_maps: Iterable[ConfigMap], experiment: Experiment) -> ConfigMap | None:
    """The one that the experiment names. In a file, either of them may leave its namespace out."""
    if (source := experiment.spec.trial_template.config_map) is None:
        return None
    namespace = source.config_map_namespace or experiment.metadata.namespace
    named = [each for each in config_maps if each.name == source.config_map_name]
    exact = [each for each in named if each.namespace == namespace]
    unplaced = [each for each in named if each.namespace is None or namespace is None]
    return next(iter(exact + unplaced), None)


def with_template_of(experiment: Experiment, config_map: ConfigMap) -> Experiment:
    """As `with_template_text`, for the key that the experiment names."""
    source = experiment.spec.trial_template.config_map
    key = source.template_path if source else ""
    if key not in config_map.data:
        message = (
            f"{config_map.name} has no key {shown(key)}; its keys are: {', '.join(config_map.data) or 'none'}"
        )
        raise InvalidDocument([Fault(f"{CONFIG_MAP_PATH}.templatePath", message)])
    return with_template_text(experiment, config_map.data[key])


def with_template_text(experiment: Experiment, text: str) -> Experiment:
    """The experiment with this workload as its `trialSpec`, still to be checked. Raises InvalidDocument."""
    template = experiment.spec.trial_template
    try:
        workload = _only_mapping(text)
    except Unreadable as unreadable:
        source = template.config_map
        name = f"{source.config_map_name}/{source.template_path}" if source else "the template"
        raise InvalidDocument(
            Fault(CONFIG_MAP_PATH, problem.describe(name)) for problem in unreadable.problems
        ) from None
    inline = TrialTemplate.model_validate(template.to_dict() | {"configMap": None, "trialSpec": workload})
    return experiment.model_copy(
        update={"spec": experiment.spec.model_copy(update={"trial_template": inline})}
    )


def _only_mapping(text: str) -> object:
    if len(text) > MAX_BYTES:
        raise Unreadable(Problem(f"is larger than {MAX_BYTES >> 20} MiB, the limit for a template"))
    documents, problems = read_documents(text)
    if problems:
        raise Unreadable(*problems)
    if len(documents) != 1 or not isinstance(documents[0][1], dict):
        raise Unreadable(Problem("must hold exactly one workload, such as a Job, as YAML or JSON"))
    return documents[0][1]
