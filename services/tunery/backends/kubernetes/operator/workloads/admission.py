"""What an experiment may ask of the operator: which templates it reads, and what can be added to its pods."""

import re
from collections.abc import Iterator

from tunery.backends.client import with_spec
from tunery.backends.kubernetes.api.http import STRICT, Api
from tunery.backends.kubernetes.api.resources import COMPONENT_LABEL, CONFIG_MAPS, Object, Resource, label
from tunery.backends.kubernetes.operator.config import OperatorConfig
from tunery.errors import InvalidInput, TemporaryError, TuneryError
from tunery.spec.checks.validation import check_for_cluster
from tunery.spec.files.config_map import CONFIG_MAP_PATH
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.problems import InvalidDocument
from tunery.spec.model.workload_kinds import is_job, mapping_at, pod_templates
from tunery.spec.submission import Submission, resolve
from tunery.spec.template.render import named_workload
from tunery_algorithms.faults import Fault

_SHARED = "trial-templates"


async def template_text(api: Api, config: OperatorConfig, experiment: Experiment) -> str | None:
    """The template in the experiment's ConfigMap, if it names one.

    The operator can read more than the experiment's author may, so it keeps to two places.
    """
    template, own = experiment.spec.trial_template, experiment.metadata.namespace
    source = template.config_map
    if source is None or template.trial_spec or template.command:
        return None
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
    return str(texts[source.template_path])


def submission(experiment: Experiment) -> Submission:
    """Raises InvalidDocument. The algorithm's settings are left to its service, which may be any image."""
    if experiment.revision > 1 and experiment.status.trials:
        # It was checked against the space that the experiment began with.
        experiment = with_spec(experiment, warm_start=None)
    faults = check_for_cluster(experiment)
    try:
        resolved = resolve(experiment, None, check_algorithm=False)
        resolved.check_may_begin()
    except InvalidDocument as invalid:
        raise InvalidDocument(invalid.faults + faults) from None
    faults += _pod_faults(experiment, named_workload(experiment, experiment.metadata.name))
    if faults:
        raise InvalidDocument(faults)
    return resolved


async def check_fields(api: Api, resource: Resource, experiment: Experiment) -> None:
    """Raises InvalidDocument for each field of the workload that the cluster's schema does not have.

    Any other objection may be to a placeholder, and is left to the trial.
    """
    name, namespace = experiment.metadata.name, experiment.metadata.namespace
    workload = named_workload(experiment, name) | {"metadata": {"name": name, "namespace": namespace}}
    try:
        await api.create(resource, workload, query=STRICT | {"dryRun": "All"})
    except TuneryError as error:
        # The API server says this in words alone.
        if unknown := re.findall(r'unknown field "([^"$]+)"', str(error)):
            message = f"a {resource.kind} has no such field on this cluster: correct or remove it"
            raise InvalidDocument(
                [Fault(f"spec.trialTemplate.trialSpec.{each}", message) for each in unknown]
            ) from None


def _pod_faults(experiment: Experiment, workload: Object) -> Iterator[Fault]:
    spec = mapping_at(workload, "spec")
    is_parallel = is_job(workload) and spec.get("parallelism") not in (None, 0, 1)
    if (
        is_parallel
        and spec.get("completionMode") != "Indexed"
        and experiment.spec.metrics_collector_spec.needs_sidecar
    ):
        yield Fault(
            "spec.trialTemplate.trialSpec.spec.parallelism",
            "each of its pods would collect metrics as if it were the trial's only one; set completionMode: "
            "Indexed, and those of index 0 count",
        )
    if experiment.checkpoint_dir and not pod_templates(workload):
        yield Fault(
            "spec.trialTemplate.trialSpec.kind",
            f"a {workload.get('kind')} has no pod template to mount "
            "suggestion_trial_dir in; use a Job or a kind with replica specs",
        )
