"""What an experiment may ask of the operator: which templates it reads, and what can be added to its pods."""

from collections.abc import Iterator

from tunery.backends.kubernetes.api.http import Api
from tunery.backends.kubernetes.api.resources import COMPONENT_LABEL, CONFIG_MAPS, Object, label
from tunery.backends.kubernetes.operator.config import OperatorConfig
from tunery.errors import InvalidInput, TemporaryError
from tunery.spec.files.config_map import CONFIG_MAP_PATH, with_template_text
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.workload_kinds import pod_templates

_SHARED = "trial-templates"


async def with_template(api: Api, config: OperatorConfig, experiment: Experiment) -> Experiment:
    """The operator can read more than the experiment's author may, so it keeps to two places."""
    template, own = experiment.spec.trial_template, experiment.metadata.namespace
    source = template.config_map
    if source is None or template.trial_spec or template.command:
        return experiment
    namespace = source.config_map_namespace or own
    name = f"{namespace}/{source.config_map_name}"
    if namespace not in (own, config.namespace):
        raise InvalidInput(
            f"{CONFIG_MAP_PATH}.configMapNamespace: templates are read only from the experiment's namespace, "
            f"{own}, and from the operator's, {config.namespace}; got {namespace}"
        )
    found = await api.find(CONFIG_MAPS, namespace, source.config_map_name)
    # The same words for both, so that they do not tell what the operator's namespace holds.
    if found is None or (namespace != own and label(found, COMPONENT_LABEL) != _SHARED):
        labelled = "" if namespace == own else f" with the label {COMPONENT_LABEL}={_SHARED}"
        raise TemporaryError(
            f"{CONFIG_MAP_PATH}: there is no ConfigMap {name}{labelled}", reason="TemplateMissing"
        )
    texts = found.get("data") or {}
    if source.template_path not in texts:
        raise TemporaryError(
            f"{CONFIG_MAP_PATH}.templatePath: the ConfigMap {name} has no key {source.template_path}, "
            f"but: {', '.join(texts) or 'nothing'}",
            reason="TemplateMissing",
        )
    return with_template_text(experiment, texts[source.template_path])


def pod_faults(experiment: Experiment, workload: Object) -> Iterator[str]:
    if experiment.checkpoint_dir and not pod_templates(workload):
        yield (
            f"spec.trialTemplate.trialSpec.kind: a {workload.get('kind')} has no pod template to mount "
            "suggestion_trial_dir in; use a Job or a kind with replica specs"
        )
