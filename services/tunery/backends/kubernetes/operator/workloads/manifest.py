"""From a trial's `runSpec` to the object that is created."""

import copy

from tunery.backends.environment import trial_environment
from tunery.backends.kubernetes.api.overlay import overlay
from tunery.backends.kubernetes.api.resources import ATTEMPT_ANNOTATION, TRIAL_LABEL, TRIALS, Object
from tunery.backends.kubernetes.objects.naming import inherited_labels, owner_reference
from tunery.backends.kubernetes.objects.pods import pick
from tunery.backends.kubernetes.operator.config import OperatorConfig
from tunery.backends.kubernetes.operator.links import Links
from tunery.backends.kubernetes.operator.own_containers import NON_ROOT_ID, restricted
from tunery.backends.kubernetes.operator.workloads.pod_additions import PrimaryPod
from tunery.backends.kubernetes.operator.workloads.trial_files import (
    add_config,
    add_volume,
    folder_variables,
    leave_retries_to_the_controller,
)
from tunery.backends.kubernetes.operator.workloads.variables import add_variables
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.trial import EXPERIMENT_LABEL, Trial
from tunery.spec.model.workload_kinds import is_job, mapping_at, pod_templates, primary_pod_templates
from tunery.spec.template.outputs import needs_trial_folder

# Each would delete the pods, and their logs, before the trial has been concluded.
_CLEAN_UP_FIELDS = (
    ("spec", "ttlSecondsAfterFinished"),
    ("spec", "runPolicy", "ttlSecondsAfterFinished"),
    ("spec", "ttlStrategy"),
    ("spec", "podGC"),
)
_RAY_CLUSTER_SECONDS = 600


def identifying_labels(trial: Trial) -> dict[str, str]:
    return {EXPERIMENT_LABEL: trial.experiment_name, TRIAL_LABEL: trial.name}


def workload_manifest(config: OperatorConfig, experiment: Experiment, trial: Trial) -> Object:
    workload = copy.deepcopy(trial.spec.run_spec)
    inherited = {"labels": inherited_labels(trial.metadata.labels)}
    ours = {"labels": identifying_labels(trial)}
    attempt = {"annotations": {ATTEMPT_ANNOTATION: str(trial.status.attempt)}}
    written = pick(mapping_at(workload, "metadata"), ("labels", "annotations"))
    workload["metadata"] = overlay(inherited, _stated(written), ours, attempt) | {
        "name": trial.name,
        "namespace": trial.metadata.namespace,
        "ownerReferences": [owner_reference(TRIALS, trial.metadata)],
    }
    _hold_back_clean_up(workload)

    if is_job(workload) and not trial.spec.metrics_collector.reads_output:
        # Only time tells these pods' points apart, so a pod must not outlive the start of its successor.
        mapping_at(workload, "spec").setdefault("podReplacementPolicy", "Failed")

    defaults = overlay(config.trial.pod_template, {"metadata": inherited})
    # Chosen first: the labels that every template is about to get would blur the choice.
    primary_pods = primary_pod_templates(workload, trial.spec.primary_pod_labels)
    for pod in pod_templates(workload):
        pod.template.update(overlay(defaults, _stated(pod.template), {"metadata": ours}))
    add_config(workload, experiment, trial)
    for pod in primary_pods:
        name = trial.spec.primary_container_name
        if primary := next((each for each in pod.containers if name in (None, each.get("name"))), None):
            if experiment.spec.trial_template.command:
                _restrict(pod.template["spec"], primary)
            additions = PrimaryPod(config, trial, pod, primary)
            add_volume(additions, experiment, trial)
            additions.add_collector()
            if experiment.spec.early_stopping:
                additions.add_stop_file()
    # Every rank loads the checkpoint.
    for pod in pod_templates(workload) if needs_trial_folder(experiment.spec) else ():
        if pod.containers and not any(pod.path == each.path for each in primary_pods):
            named = (each for each in pod.containers if each.get("name") == trial.spec.primary_container_name)
            add_volume(PrimaryPod(config, trial, pod, next(named, pod.containers[0])), experiment, trial)
    links = Links(config)
    variables = trial_environment(experiment, trial, links.db_manager)
    variables |= links.client_variables(trial.metadata.namespace or "", trial.name)
    if needs_trial_folder(experiment.spec):
        leave_retries_to_the_controller(workload)
        variables |= folder_variables(experiment)
    add_variables(workload, variables)
    return workload


def _hold_back_clean_up(workload: Object) -> None:
    for *parents, field in _CLEAN_UP_FIELDS:
        mapping_at(workload, *parents).pop(field, None)
    spec = mapping_at(workload, "spec")
    for policy in (spec, mapping_at(spec, "runPolicy")):
        if policy.get("cleanPodPolicy") == "All":
            policy["cleanPodPolicy"] = "Running"
    if workload.get("kind") == "RayJob" and spec.get("shutdownAfterJobFinishes"):
        # Without one its cluster goes at once. The trial's end removes it sooner than this.
        spec["ttlSecondsAfterFinished"] = _RAY_CLUSTER_SECONDS


def clean_up_patch(trial: Trial) -> Object:
    """Gives a retained workload back the time to live that its template has."""
    patch: Object = {}
    for path in _CLEAN_UP_FIELDS:
        value = mapping_at(trial.spec.run_spec, *path[:-1]).get(path[-1])
        if value is not None:
            for key in reversed(path):
                value = {key: value}
            patch = overlay(patch, value)
    return patch


def _stated(fields: Object) -> Object:
    return {name: value for name, value in fields.items() if value is not None}


def _restrict(pod_spec: Object, container: Object) -> None:
    """The short form has no place for a security context, so it gets one that any namespace admits."""
    container["securityContext"] = restricted()
    pod_spec["securityContext"] = overlay({"runAsUser": NON_ROOT_ID}, pod_spec.get("securityContext"))
