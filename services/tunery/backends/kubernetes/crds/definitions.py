"""The three CRDs, under Katib's names."""

import io

from pydantic import Field
from ruamel.yaml import YAML

from tunery.backends.kubernetes.crds.experiment_rules import add_rules
from tunery.backends.kubernetes.crds.structural import structural_schema
from tunery.backends.kubernetes.resources import EXPERIMENTS, SUGGESTIONS, TRIALS, Object, Resource
from tunery.spec.document import Document
from tunery.spec.experiment import Algorithm, ExperimentSpec
from tunery.spec.status import ExperimentStatus, Status, TrialStatus
from tunery.spec.trial import TrialSpec

_HEADER = "# Generated from the models by `make crds`. Do not edit.\n"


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
            "annotations": {"helm.sh/resource-policy": "keep"},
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
    # kubectl reads YAML 1.1, in which more words need quotes. Its dumper would announce that in a directive.
    writer = YAML(typ="safe", pure=True)
    writer.version = (1, 1)
    writer.default_flow_style = False
    writer.width = 4096
    writer.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    writer.representer.ignore_aliases = lambda _: True
    files = {}
    for crd in (_experiments(), _trials(), _suggestions()):
        text = io.StringIO()
        writer.dump(crd, text)
        files[f"{crd['spec']['names']['plural']}.yaml"] = _HEADER + text.getvalue().partition("---\n")[2]
    return files
