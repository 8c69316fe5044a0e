"""What is known about each kind of workload: where its pods are described, and how it ends.

These functions take any mapping, since they run before a template has been checked.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

REPLICA_FIELDS = {
    "PyTorchJob": "pytorchReplicaSpecs",
    "TFJob": "tfReplicaSpecs",
    "XGBoostJob": "xgbReplicaSpecs",
    "MPIJob": "mpiReplicaSpecs",
    "PaddleJob": "paddleReplicaSpecs",
    "JAXJob": "jaxReplicaSpecs",
    "MXJob": "mxReplicaSpecs",
}
"""Kubeflow's training jobs, each with the field of its spec that holds a pod template per role."""

_JOB_ROLE = "training.kubeflow.org/job-role"
_REPLICA_TYPE = "training.kubeflow.org/replica-type"
_LEADERS = ("master", "chief", "launcher")
# Katib writes the first into every such experiment, also where there is no master. Its example of an MPIJob
# has the second, which no current operator sets.
_LEADER_LABELS = ({_JOB_ROLE: "master"}, {"mpi-job-role": "launcher"})
_FIRST_REPLICA = {"training.kubeflow.org/replica-index": "0"}
_FIRST_WORKER = {_REPLICA_TYPE: "worker"} | _FIRST_REPLICA
REPLICATED_JOB = "jobset.sigs.k8s.io/replicatedjob-name"
FIRST_NODE = {REPLICATED_JOB: "node", "batch.kubernetes.io/job-completion-index": "0"}


class PodTemplate(NamedTuple):
    path: str
    """From the workload's root, such as `spec.pytorchReplicaSpecs.Master.template`."""
    template: dict[str, Any]
    """Part of the workload, not a copy."""
    role: str
    """The replica's key, such as `Master`; empty for a Job."""

    @property
    def containers(self) -> list[dict[str, Any]]:
        listed = mapping_at(self.template, "spec").get("containers")
        return [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []


def mapping_at(value: object, *keys: str) -> dict[str, Any]:
    """The mapping under these keys, or an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value if isinstance(value, dict) else {}


def is_job(workload: Mapping[str, Any]) -> bool:
    # Other groups have a kind called Job too.
    return workload.get("kind") == "Job" and workload.get("apiVersion") == "batch/v1"


def replica_field(workload: Mapping[str, Any]) -> str | None:
    return REPLICA_FIELDS.get(str(workload.get("kind")))


def pod_templates(workload: Mapping[str, Any]) -> list[PodTemplate]:
    """Each inline pod template. There are none in a TrainJob, or in a kind that is not known here."""
    found = []
    if is_job(workload):
        found = [PodTemplate("spec.template", mapping_at(workload, "spec", "template"), "")]
    elif field := replica_field(workload):
        found = [
            PodTemplate(f"spec.{field}.{role}.template", mapping_at(replica, "template"), role)
            for role, replica in mapping_at(workload, "spec", field).items()
        ]
    return [each for each in found if each.template]


def primary_pod_templates(workload: Mapping[str, Any], labels: Mapping[str, str] | None) -> list[PodTemplate]:
    """The templates that a pod with these labels can come from; all of them, if the labels do not tell."""
    templates = pod_templates(workload)
    labels = labels or {}
    roles = {value.lower() for key, value in labels.items() if key.endswith(("replica-type", "job-role"))}
    if "master" in roles:
        roles.update(_LEADERS)
    by_role = [each for each in templates if each.role.lower() in roles]
    by_own_labels = [
        each
        for each in templates
        if labels.items() <= mapping_at(each.template, "metadata", "labels").items()
    ]
    return by_role or by_own_labels or templates


def default_conditions(workload: Mapping[str, Any]) -> tuple[str | None, str | None]:
    """The conditions of success and of failure."""
    if is_job(workload) or workload.get("kind") == "TrainJob":
        success = "Complete"
    elif replica_field(workload):
        success = "Succeeded"
    else:
        return None, None
    condition = 'status.conditions.#(type=="{}")#|#(status=="True")#'
    return condition.format(success), condition.format("Failed")


def primary_pod_labels(workload: Mapping[str, Any], stated: dict[str, str] | None) -> dict[str, str] | None:
    if workload.get("kind") == "TrainJob":
        return stated or dict(FIRST_NODE)
    if not replica_field(workload) or (stated and stated not in _LEADER_LABELS):
        return stated
    if not any(each.role.lower() in _LEADERS for each in pod_templates(workload)):
        return dict(_FIRST_WORKER)
    return {_JOB_ROLE: "launcher" if workload.get("apiVersion") == "kubeflow.org/v2beta1" else "master"}


def narrowed_to_one_pod(workload: Mapping[str, Any], labels: Mapping[str, str]) -> dict[str, str]:
    """Where the labels match several replicas, those of the first, from which frameworks log."""
    if not (field := replica_field(workload)):
        return dict(labels)
    templates = primary_pod_templates(workload, labels)
    order = (*_LEADERS, "worker")
    roles = sorted(
        (each.role for each in templates),
        key=lambda role: order.index(role.lower()) if role.lower() in order else len(order),
    )
    # An operator may give the master's label to a worker, so that label is left to choose.
    if not roles or _JOB_ROLE in labels:
        return dict(labels)
    role = {_REPLICA_TYPE: roles[0].lower()} if len(roles) > 1 else {}
    has_several = mapping_at(workload, "spec", field, roles[0]).get("replicas") not in (None, 1)
    return role | (_FIRST_REPLICA if has_several else {}) | dict(labels)


def only_container(workload: Mapping[str, Any], labels: Mapping[str, str] | None) -> str | None:
    """The name of the primary pod's container, if there is no choice."""
    if workload.get("kind") == "TrainJob":
        return "node"
    names = [each.get("name") for pod in primary_pod_templates(workload, labels) for each in pod.containers]
    if names and isinstance(names[0], str) and names.count(names[0]) == len(names):
        return names[0] or None
    return None
