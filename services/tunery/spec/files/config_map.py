"""A trial template that is kept as text, in a ConfigMap."""

from tunery.spec.files.yaml_reader import read_documents
from tunery.spec.model.experiment import Experiment, TrialTemplate
from tunery.spec.model.limits import MAX_BYTES
from tunery.spec.model.problems import InvalidDocument, Problem, Unreadable
from tunery_algorithms.faults import Fault

CONFIG_MAP_PATH = "spec.trialTemplate.configMap"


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
