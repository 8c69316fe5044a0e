"""The three CRDs, under Katib's names."""

import json

import yaml
from pydantic import Field

from tunery.backends.kubernetes.api.resources import EXPERIMENTS, SUGGESTIONS, TRIALS, Object, Resource
from tunery.backends.kubernetes.crds.structural import structural_schema
from tunery.backends.kubernetes.crds.validation_rules import add_rules
from tunery.spec.model.document import Document
from tunery.spec.model.experiment import Algorithm, ExperimentSpec
from tunery.spec.model.status import ExperimentStatus, Status, TrialStatus
from tunery.spec.model.trial import TrialSpec

_HEADER = "# Generated from the models by `make crds`. Do not edit.\n"
# Deleting a CRD deletes all its objects. These tell Helm, Argo CD and Flux to leave it.
_NEVER_PRUNED = {
    "helm.sh/resource-policy": "keep",
    "argocd.argoproj.io/sync-options": "Prune=false,Delete=false",
    "kustomize.toolkit.fluxcd.io/prune": "disabled",
}


class _SuggestionSpec(Document):
    algorithm: Algorithm
    early_stopping: Algorithm | None = None
    requests: int = Field(description="How many suggestions have been asked for.")
    resume_policy: str


class _SuggestionStatus(Status):
    suggestion_count: int = Field(description="How many have been given.")


def _column(name: str, path: str, kind: str = "string", *, wide: bool = False) -> Object:
    return {"name": name, "type": kind, "jsonPath": path} | ({"priority": 1} if wide else {})


def _columns(*own: Object) -> list[Object]:
    return [
        _column("State", ".status.conditions[-1:].type"),
        _column("Reason", ".status.conditions[-1:].reason"),
        *own,
        _column("Age", ".metadata.creationTimestamp", "date"),
        _column("Waiting", '.status.conditions[?(@.type=="Waiting")].message'),
        _column("Message", ".status.conditions[-1:].message", wide=True),
    ]


def _schema(description: str, spec: Object, status: type[Document]) -> Object:
    """Controllers write a status, Katib's too, so nothing in it is refused."""
    return {
        "description": description,
        "type": "object",
        "required": ["spec"],
        "properties": {
            "apiVersion": {"type": "string"},
            "kind": {"type": "string"},
            "metadata": {"type": "object"},
            "spec": spec,
            "status": structural_schema(status, checked=False),
        },
    }


def _crd(resource: Resource, schema: Object, columns: list[Object]) -> Object:
    group, _, version = resource.api_version.partition("/")
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {
            "name": f"{resource.plural}.{group}",
            "labels": {"app.kubernetes.io/name": "tunery"},
            "annotations": _NEVER_PRUNED,
        },
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {
                "kind": resource.kind,
                "plural": resource.plural,
                "singular": resource.kind.lower(),
                "categories": ["all", "kubeflow", "katib", "tunery"],
            },
            "versions": [
                {
                    "name": version,
                    "served": True,
                    "storage": True,
                    "subresources": {"status": {}},
                    "additionalPrinterColumns": columns,
                    "schema": {"openAPIV3Schema": schema},
                }
            ],
        },
    }


def _experiments() -> Object:
    schema = _schema(
        "A search for the parameters that give the best value of a metric.",
        structural_schema(ExperimentSpec, checked=True),
        ExperimentStatus,
    )
    add_rules(schema)
    columns = _columns(
        _column("Running", ".status.trialsRunning", "integer"),
        _column("Succeeded", ".status.trialsSucceeded", "integer"),
        _column("Failed", ".status.trialsFailed", "integer"),
        _column("Budget", ".spec.maxTrialCount", "integer"),
        _column("Best", ".status.currentOptimalTrial.bestTrialName", wide=True),
    )
    return _crd(EXPERIMENTS, schema, columns)


def _trials() -> Object:
    schema = _schema(
        "One run of an experiment's template, with one value for each parameter. The operator writes it.",
        structural_schema(TrialSpec, checked=False),
        TrialStatus,
    )
    first = ".status.observation.metrics[0]"
    columns = _columns(
        _column("Metric", f"{first}.name"),
        _column("Latest", f"{first}.latest"),
        _column("Min", f"{first}.min", wide=True),
        _column("Max", f"{first}.max", wide=True),
    )
    return _crd(TRIALS, schema, columns)


def _suggestions() -> Object:
    schema = _schema(
        "The state of an experiment's suggestion service. The operator writes it.",
        structural_schema(_SuggestionSpec, checked=False),
        _SuggestionStatus,
    )
    columns = [
        _column("State", ".status.conditions[-1:].type"),
        _column("Status", ".status.conditions[-1:].status"),
        _column("Algorithm", ".spec.algorithm.algorithmName"),
        _column("Requested", ".spec.requests", "integer"),
        _column("Given", ".status.suggestionCount", "integer"),
        _column("Age", ".metadata.creationTimestamp", "date"),
    ]
    return _crd(SUGGESTIONS, schema, columns)


def crd_files() -> dict[str, str]:
    """Each file's name and text."""
    # Through JSON, so that what is shared in memory does not become a YAML alias.
    crds = json.loads(json.dumps([_experiments(), _trials(), _suggestions()]))
    return {
        f"{crd['spec']['names']['plural']}.yaml": _HEADER + yaml.safe_dump(crd, sort_keys=False, width=4096)
        for crd in crds
    }
