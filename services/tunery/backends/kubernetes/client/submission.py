"""Puts a manifest's experiment on the cluster, or gives the one that is there its new budgets."""

from tunery.backends.client import Observer
from tunery.backends.kubernetes.api.http import Api
from tunery.backends.kubernetes.api.resources import EXPERIMENTS, Object
from tunery.backends.kubernetes.client.deletion import delete_experiment
from tunery.backends.kubernetes.client.reading import as_experiment, not_installed
from tunery.backends.resubmission import check_resubmission
from tunery.errors import Conflict, NotFound
from tunery.spec.checks.edits import EDITABLE_FIELDS
from tunery.spec.checks.validation import check_for_cluster
from tunery.spec.files.manifest import Manifest, inline_templates
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.problems import InvalidDocument

_TRIES = 5


async def submit(
    api: Api, namespace: str, manifest: Manifest, experiment: Experiment, observer: Observer
) -> Object:
    """The experiment as stored."""
    for _ in range(_TRIES - 1):
        try:
            return await _submit(api, namespace, manifest, experiment, observer)
        except Conflict:
            continue
    return await _submit(api, namespace, manifest, experiment, observer)


async def _submit(
    api: Api, namespace: str, manifest: Manifest, experiment: Experiment, observer: Observer
) -> Object:
    name = experiment.metadata.name
    stored = await api.find(EXPERIMENTS, namespace, name)
    # A template in the file travels inside the experiment, so no ConfigMap is overwritten or left behind.
    source = experiment.spec.trial_template.config_map
    in_file = source and any(each.name == source.config_map_name for each in manifest.config_maps)
    if in_file and not (stored and "configMap" in stored["spec"].get("trialTemplate", {})):
        experiment = inline_templates(manifest, experiment)
    if faults := check_for_cluster(experiment):
        raise InvalidDocument(faults)
    body = experiment.to_dict()
    del body["status"]
    body["metadata"]["namespace"] = namespace
    if stored is None:
        return await _create(api, body)

    current = as_experiment(stored)
    if current.status.outcome == "Failed" and not current.status.trials:
        # It was refused before it began, so nothing is lost with it.
        observer.notice(f"replacing {name}, which failed before its first trial")
        await delete_experiment(api, stored)
        return await _create(api, body)
    check_resubmission(current, experiment)
    observer.experiment_changed(current)
    kept = {field: value for field, value in stored["spec"].items() if field not in EDITABLE_FIELDS}
    spec = kept | {field: value for field, value in body["spec"].items() if field in EDITABLE_FIELDS}
    if spec == stored["spec"]:
        return stored
    # Not by resource version, which each write of a busy experiment's status changes.
    patch: list[Object] = [
        {"op": "test", "path": "/metadata/uid", "value": stored["metadata"]["uid"]},
        {"op": "replace", "path": "/spec", "value": spec},
    ]
    return await api.patch(EXPERIMENTS, namespace, name, patch)


async def _create(api: Api, body: Object) -> Object:
    try:
        return await api.create(EXPERIMENTS, body)
    except NotFound:
        if not await api.discover(EXPERIMENTS.api_version, EXPERIMENTS.kind):
            raise not_installed(api) from None
        namespace = body["metadata"]["namespace"]
        raise NotFound(f"the cluster has no namespace {namespace}: choose one with --namespace") from None
