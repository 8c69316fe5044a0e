"""Gives a trial's pods its folder on the experiment's volume, PBT's checkpoint, and its configuration."""

from pathlib import PurePosixPath

from tunery.backends.kubernetes.api.overlay import overlay
from tunery.backends.kubernetes.api.resources import Object
from tunery.backends.kubernetes.operator.own_containers import NON_ROOT_ID, literal
from tunery.backends.kubernetes.operator.volume import VOLUME_ROOT, claim_volume
from tunery.backends.kubernetes.operator.workloads.pod_additions import PrimaryPod
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.trial import PARENT_LABEL, Trial
from tunery.spec.model.workload_kinds import is_job, mapping_at, pod_templates, replica_field
from tunery.spec.template.config import CONFIG_FOLDER, config_name, trial_config
from tunery.spec.template.outputs import kept_at, needs_trial_folder, outputs

TRIAL_DIR = "/var/lib/tunery/trial"
PREPARER = "tunery-checkpoint"
_CONFIG_ANNOTATION = "tunery/config"


def add_volume(pod: PrimaryPod, experiment: Experiment, trial: Trial) -> None:
    """An init container prepares the folders, since the kubelet would make them for root alone."""
    root, parent = (
        f"{VOLUME_ROOT}/{experiment.metadata.name}",
        (trial.spec.labels or {}).get(PARENT_LABEL, ""),
    )
    mounts: dict[str, PurePosixPath] = {}
    if needs_trial_folder(experiment.spec):
        if (workdir := PurePosixPath(pod.primary.get("workingDir") or "")).is_absolute():
            mounts = {str(workdir / each.path): kept_at(each.path) for each in outputs(experiment.spec)}
        if experiment.checkpoint_dir:
            mounts[experiment.checkpoint_dir] = PurePosixPath("checkpoint")
        options = [f"--first-attempt={trial.status.first_attempt}", f"--parent={parent}"]
        paths = ["checkpoint", *(str(kept_at(each.path)) for each in outputs(experiment.spec))]
        command = ["prepare-trial-folder", *options, "--", root, trial.name, *paths]
        mounts[TRIAL_DIR] = PurePosixPath()
    elif experiment.checkpoint_dir:
        mounts[experiment.checkpoint_dir] = PurePosixPath()
        command = ["copy-checkpoint", "--", root, trial.name, parent]
    else:
        return
    volume, own = claim_volume(experiment), PurePosixPath(experiment.metadata.name, trial.name)
    pod.add_volume(
        volume, [{"mountPath": place, "subPath": str(own / inside)} for place, inside in mounts.items()]
    )
    # Without a group, a fresh volume is writable by root alone.
    if "fsGroup" not in (pod.spec.get("securityContext") or {}):
        group = {"fsGroup": NON_ROOT_ID, "fsGroupChangePolicy": "OnRootMismatch"}
        pod.spec["securityContext"] = overlay(group, pod.spec.get("securityContext"))
    preparer = pod.helper(
        PREPARER,
        ["tunery", *map(literal, command)],
        volumeMounts=[{"name": volume["name"], "mountPath": VOLUME_ROOT}],
        terminationMessagePolicy="FallbackToLogsOnError",
    )
    pod.spec["initContainers"] = [preparer, *(pod.spec.get("initContainers") or ())]


def folder_variables(experiment: Experiment) -> dict[str, str]:
    variables = {"TUNERY_TRIAL_DIR": TRIAL_DIR}
    if experiment.spec.trial_template.resumable and not experiment.checkpoint_dir:
        variables["TUNERY_CHECKPOINT_DIR"] = f"{TRIAL_DIR}/checkpoint"
    return variables


def add_config(workload: Object, experiment: Experiment, trial: Trial) -> None:
    """The copy travels as an annotation of each pod, which needs no other object and no permission."""
    if not (template := experiment.spec.trial_template).config:
        return
    annotations = {_CONFIG_ANNOTATION: trial_config(experiment.spec, trial.parameters)}
    source = {"fieldPath": f"metadata.annotations['{_CONFIG_ANNOTATION}']"}
    volume = {
        "name": "tunery-config",
        "downwardAPI": {"items": [{"path": config_name(template), "fieldRef": source}]},
    }
    mount = {"name": volume["name"], "mountPath": CONFIG_FOLDER}
    for pod in pod_templates(workload):
        spec = pod.template["spec"]
        pod.template["metadata"] = overlay(pod.template.get("metadata"), {"annotations": annotations})
        spec["volumes"] = [*(spec.get("volumes") or ()), volume]
        for container in (*(spec.get("initContainers") or ()), *pod.containers):
            container["volumeMounts"] = [*(container.get("volumeMounts") or ()), mount]


def leave_retries_to_the_controller(workload: Object) -> None:
    """Only an attempt that it starts is known to follow a failure, and so gets a clean folder."""
    if is_job(workload):
        workload["spec"]["backoffLimit"] = 0
        # A pod that is saving its checkpoint has not failed yet.
        workload["spec"].setdefault("podReplacementPolicy", "Failed")
    for replica in mapping_at(workload, "spec", replica_field(workload) or "").values():
        replica["restartPolicy"] = "Never"
