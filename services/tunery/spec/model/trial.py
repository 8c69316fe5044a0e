"""The Trial document."""

from typing import Any, Literal

from pydantic import Field

from tunery.spec.model.collector import MetricsCollectorSpec
from tunery.spec.model.document import Document, Metadata
from tunery.spec.model.objective import Objective
from tunery.spec.model.status import NamedValue, TrialStatus

EXPERIMENT_LABEL = "katib.kubeflow.org/experiment"
INDEX_LABEL = "tunery/index"
"""The trial's place among its experiment's trials, from 0."""
PARENT_LABEL = "pbt.suggestion.katib.kubeflow.org/parent"
"""In `spec.labels`: the trial whose checkpoint this one starts from."""


class EarlyStoppingRule(Document):
    """It matches a trial whose metric `name`, by step `startStep`, compares so with `value`."""

    name: str
    value: str
    comparison: Literal["equal", "less", "greater"]
    start_step: int = 0
    sufficient: bool | None = Field(
        default=None, description="It stops a trial by itself. Other rules do so only if all of them match."
    )


class TrialOrigin(Document):
    """The wish that brought a trial."""

    number: int = Field(description="That of the wish.")
    ordinal: int = Field(description="The trial's place among its experiment's wished trials, from 0.")
    replaces: str | None = Field(default=None, description="The trial that this one reruns.")
    repeats: str | None = Field(default=None, description="The finalist that this one repeats.")
    seed: int | None = Field(default=None, description="A repeat's `TUNERY_SEED`, from 1.")
    position: int | None = Field(default=None, description="A repeat's place among those of its wish.")


class TrialSpec(Document):
    """Written by the controller, from the experiment and one suggestion."""

    objective: Objective
    parameter_assignments: list[NamedValue] = Field(default_factory=list)
    run_spec: dict[str, Any] = Field(description="The workload, with every placeholder replaced.")
    retain_run: bool = Field(default=False, description="Keep the workload once the trial has ended.")
    metrics_collector: MetricsCollectorSpec = Field(default_factory=MetricsCollectorSpec)
    primary_container_name: str | None = None
    primary_pod_labels: dict[str, str] | None = None
    success_condition: str | None = None
    failure_condition: str | None = None
    early_stopping_rules: list[EarlyStoppingRule] | None = None
    wish: TrialOrigin | None = None
    labels: dict[str, str] | None = Field(
        default=None, description="From the suggestion service, which gets them back with the trial."
    )
    revision: int | None = Field(default=None, description="Its experiment's, when it started. Unset for 1.")


class Trial(Document):
    api_version: Literal["kubeflow.org/v1beta1"] = "kubeflow.org/v1beta1"
    kind: Literal["Trial"] = "Trial"
    metadata: Metadata
    spec: TrialSpec
    status: TrialStatus = Field(default_factory=TrialStatus)

    @property
    def name(self) -> str:
        return self.metadata.name

    @property
    def experiment_name(self) -> str:
        return self.metadata.labels.get(EXPERIMENT_LABEL, "")

    @property
    def index(self) -> int:
        """-1 for a trial that Tunery did not create."""
        text = self.metadata.labels.get(INDEX_LABEL, "")
        return int(text) if text.isdecimal() else -1

    @property
    def revision(self) -> int:
        return self.spec.revision or 1

    @property
    def assignments(self) -> dict[str, str]:
        return {each.name: each.value for each in self.spec.parameter_assignments}

    @property
    def parameters(self) -> dict[str, str]:
        """With those that were added after it ran."""
        return self.assignments | (self.status.ran_with or {})

    @property
    def metrics(self) -> dict[str, str]:
        """Each metric's value at the trial's result. Katib and release 0.1.0 stored only an observation."""
        if result := self.status.result:
            return {each.name: each.value for each in result.metrics}
        observation = self.status.observation
        return observation.values(self.spec.objective) if observation else {}

    @property
    def best_step(self) -> int | float | None:
        return self.status.result.step if self.status.result else None

    @property
    def diverged(self) -> bool:
        observation = self.status.observation
        return observation is not None and observation.diverged(self.spec.objective)

    @property
    def is_partial(self) -> bool:
        """It was stopped early, and training on could have made its result worse."""
        if self.status.outcome != "EarlyStopped":
            return False
        objective = self.spec.objective
        name = objective.objective_metric_name
        may_break = any(objective.stated_strategy(each.metric_name) for each in objective.constraints or ())
        return may_break or objective.strategy(name) != objective.default_strategy(name)

    @property
    def seed(self) -> int:
        return (self.spec.wish and self.spec.wish.seed) or 0

    @property
    def repeats(self) -> str | None:
        """The finalist of which it is a repeat. It then counts towards that one's mean, and nothing else."""
        return self.spec.wish.repeats if self.spec.wish else None

    @property
    def counts(self) -> bool:
        """It is part of the search."""
        return not self.status.is_discarded and not self.repeats

    @property
    def competes(self) -> bool:
        """Its result is compared with the others."""
        return self.has_result and not self.is_partial and self.counts

    @property
    def is_evidence(self) -> bool:
        """An algorithm may take its result for what its parameters are worth."""
        return self.competes and not self.diverged

    @property
    def has_result(self) -> bool:
        """It ran to an end at which its metrics count."""
        return self.status.outcome in ("Succeeded", "EarlyStopped")
