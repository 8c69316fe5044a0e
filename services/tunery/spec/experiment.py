"""The Experiment document."""

from typing import Any, Literal

from pydantic import Field

from tunery.spec.collector import MetricsCollectorSpec
from tunery.spec.document import Document, Metadata
from tunery.spec.objective import Objective
from tunery.spec.status import ExperimentStatus, NamedValue


class FeasibleSpace(Document):
    min: str | None = None
    max: str | None = None
    step: str | None = None
    values: list[str] | None = Field(default=None, alias="list")
    distribution: Literal["uniform", "logUniform", "normal", "logNormal"] | None = None


class Parameter(Document):
    name: str
    parameter_type: Literal["double", "int", "discrete", "categorical"]
    feasible_space: FeasibleSpace


class Algorithm(Document):
    algorithm_name: str
    algorithm_settings: list[NamedValue] = Field(default_factory=list)


class GraphConfig(Document):
    num_layers: int
    input_sizes: list[int] = Field(default_factory=list)
    output_sizes: list[int] = Field(default_factory=list)


class Operation(Document):
    operation_type: str
    parameters: list[Parameter] = Field(default_factory=list)


class NasConfig(Document):
    graph_config: GraphConfig
    operations: list[Operation]


class TrialParameter(Document):
    name: str
    reference: str
    description: str | None = None


class ConfigMapSource(Document):
    config_map_name: str
    config_map_namespace: str | None = None
    template_path: str


class TrialTemplate(Document):
    trial_spec: dict[str, Any] | None = None
    config_map: ConfigMapSource | None = None
    command: list[str] | None = None
    image: str | None = None
    env: list[dict[str, Any]] | None = None
    resources: dict[str, Any] | None = None
    trial_parameters: list[TrialParameter] | None = None
    primary_container_name: str | None = None
    primary_pod_labels: dict[str, str] | None = None
    success_condition: str | None = None
    failure_condition: str | None = None
    retain: bool = False


class SuggestionPod(Document):
    pod_template: dict[str, Any] | None = None


class ExperimentSpec(Document):
    objective: Objective
    parameters: list[Parameter] = Field(default_factory=list)
    nas_config: NasConfig | None = None
    algorithm: Algorithm = Field(default_factory=lambda: Algorithm(algorithm_name="bayesianoptimization"))
    early_stopping: Algorithm | None = None
    trial_template: TrialTemplate
    metrics_collector_spec: MetricsCollectorSpec = Field(default_factory=MetricsCollectorSpec)
    parallel_trial_count: int = 3
    max_trial_count: int | None = None
    max_failed_trial_count: int | None = None
    resume_policy: Literal["Never", "LongRunning", "FromVolume"] = "Never"
    suggestion: SuggestionPod | None = None


class Experiment(Document):
    api_version: Literal["kubeflow.org/v1beta1"] = "kubeflow.org/v1beta1"
    kind: Literal["Experiment"] = "Experiment"
    metadata: Metadata
    spec: ExperimentSpec
    status: ExperimentStatus = Field(default_factory=ExperimentStatus)
