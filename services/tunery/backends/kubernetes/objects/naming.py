"""The names, labels and owners of the objects that serve an experiment."""

import hashlib
import re

from tunery.backends.kubernetes.api.resources import (
    COMPONENT_LABEL,
    EXPERIMENTS,
    SUGGESTION_LABEL,
    TRIAL_LABEL,
    Object,
    Resource,
)
from tunery.spec.model.document import Metadata
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.trial import EXPERIMENT_LABEL

_SERVICE_NAME = re.compile(r"[a-z]([-a-z0-9]{0,61}[a-z0-9])?")


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:10]


def service_name(experiment: Experiment) -> str:
    """`<experiment>-<algorithm>`, or something like it where Kubernetes would refuse that."""
    name = f"{experiment.metadata.name}-{experiment.spec.algorithm.algorithm_name}"
    if _SERVICE_NAME.fullmatch(name):
        return name
    return f"s-{re.sub('[^a-z0-9]+', '-', name.lower())[:50]}-{digest(name)}"


def service_metadata(experiment: Experiment) -> Object:
    metadata = experiment.metadata
    return {
        "name": service_name(experiment),
        "namespace": metadata.namespace,
        "labels": inherited_labels(metadata.labels)
        | dict.fromkeys((EXPERIMENT_LABEL, SUGGESTION_LABEL), metadata.name),
        "ownerReferences": [owner_reference(EXPERIMENTS, metadata)],
    }


def owner_reference(resource: Resource, owner: Metadata) -> Object:
    return {
        "apiVersion": resource.api_version,
        "kind": resource.kind,
        "name": owner.name,
        "uid": owner.uid,
        "controller": True,
        "blockOwnerDeletion": True,
    }


def inherited_labels(labels: dict[str, str]) -> dict[str, str]:
    """Without those that would pass a pod off as something else."""
    reserved = (COMPONENT_LABEL, SUGGESTION_LABEL, TRIAL_LABEL)
    return {name: value for name, value in labels.items() if name not in reserved}
