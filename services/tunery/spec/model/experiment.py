"""The Experiment document."""

import ast
from contextlib import suppress
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from tunery.spec.model import workload_kinds
from tunery.spec.model.collector import MetricsCollectorSpec
from tunery.spec.model.document import Document, Metadata, Section
from tunery.spec.model.durations import Duration
from tunery.spec.model.editable import Editable, describe_edits
from tunery.spec.model.embedded import Embedded, embedded
from tunery.spec.model.limits import (
    MAX_CONFIG_BYTES,
    MAX_INITIAL_POINTS,
    MAX_PARALLEL_TRIALS,
    MAX_PARAMETERS,
    MAX_WISHES,
)
from tunery.spec.model.objective import Objective
from tunery.spec.model.revisions import Inputs, RevisionNote
from tunery.spec.model.scalars import (
    WHOLE,
    Bound,
    Count,
    Flag,
    Name,
    PositiveCount,
    Scalar,
    Text,
    any_spelling,
    as_bound,
    as_text,
)
from tunery.spec.model.search_options import ParameterCondition, WarmStart
from tunery.spec.model.status import ExperimentStatus, NamedValue
from tunery.spec.model.wishes import Wish

Distribution = Literal["uniform", "logUniform", "normal", "logNormal"]
ParameterType = Literal["double", "int", "discrete", "categorical"]
DesiredState = Literal["Running", "Paused", "Stopped", "WishesOnly"]
_WrittenState = Annotated[DesiredState, any_spelling(DesiredState)]
ResumePolicy = Literal["Never", "LongRunning", "FromVolume"]


class FeasibleSpace(Section):
    min: Bound | None = Field(default=None, description="For `double` and `int`: the lowest value.")
    max: Bound | None = Field(default=None, description="For `double` and `int`: the highest value.")
    step: Bound | None = Field(default=None, description="The distance between values, counted from `min`.")
    values: list[Scalar] | None = Field(
        default=None, alias="list", description="For `discrete` and `categorical`: the values, kept as typed."
    )
    distribution: Annotated[Distribution, any_spelling(Distribution, unknown="uniform")] | None = Field(
        default=None,
        description="How values are spread between `min` and `max`; `uniform` by default. `normal` is "
        "centred, with a sixth of the range as its deviation.",
    )

    @classmethod
    def _fixed(cls, data: dict[str, Any]) -> dict[str, Any]:
        # Katib's client puts a categorical list under `distribution`, and turns it into Python's
        # spelling of a list when it later edits the experiment.
        misplaced = data.get("distribution")
        if isinstance(misplaced, str) and misplaced.startswith("["):
            with suppress(ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
                misplaced = ast.literal_eval(misplaced)
        if isinstance(misplaced, list) and not data.get("list"):
            del data["distribution"]
            data["list"] = ["None" if value is None else value for value in misplaced]
        elif isinstance(data.get("list"), list):
            data["list"] = ["null" if value is None else value for value in data["list"]]
        return data


class Parameter(Section):
    name: Name = Field(description="What results and placeholders call it.")
    parameter_type: Annotated[ParameterType, any_spelling(ParameterType, float="double", integer="int")] = (
        Field(description="A range of real or whole numbers, a list of numbers, or a list of anything.")
    )
    feasible_space: FeasibleSpace = Field(description="The values that it may take.")
    default: Scalar | None = Field(
        default=None, description="Your own guess, one of those values. The first trial runs the defaults."
    )

    @classmethod
    def _blank_is_a_value(cls, field: str) -> bool:
        return field == "default"

    @field_validator("default")
    @classmethod
    def _spelt_as_a_bound(cls, default: str | None, info: ValidationInfo) -> str | None:
        is_number = default is not None and info.data.get("parameter_type") in ("double", "int")
        return as_bound(default) if is_number else default

    @model_validator(mode="after")
    def _with_default_distribution(self) -> Self:
        space = self.feasible_space
        distribution = space.distribution
        if distribution in (None, "uniform"):
            distribution = "uniform" if self.parameter_type in ("double", "int") else None
        derived = {"distribution": distribution, "values": space.values or None}
        self._set_derived(feasible_space=space.model_copy(update=derived))
        return self


def _setting_as_text(setting: object) -> object:
    if isinstance(setting, dict) and isinstance(setting.get("value"), int | float):
        return setting | {"value": as_text(setting["value"])}
    return setting


class Algorithm(Section):
    algorithm_name: Annotated[Name, AfterValidator(str.lower)] = Field(
        description="`tunery algorithms` lists them, with their settings."
    )
    algorithm_settings: list[Annotated[NamedValue, BeforeValidator(_setting_as_text)]] = Field(
        default_factory=list, max_length=1000, description="The algorithm's settings."
    )


class GraphConfig(Section):
    num_layers: PositiveCount = Field(description="How many layers the network has.")
    input_sizes: list[Count] = Field(default_factory=list, description="The shape of its input.")
    output_sizes: list[Count] = Field(default_factory=list, description="The shape of its output.")


class Operation(Section):
    operation_type: Name = Field(description="What the training code calls it, such as `convolution`.")
    parameters: list[Parameter] = Field(
        default_factory=list,
        max_length=MAX_PARAMETERS,
        description="Each combination of their values is one candidate for a layer.",
    )


class NasConfig(Section):
    graph_config: GraphConfig = Field(description="The network's outline.")
    operations: list[Operation] = Field(max_length=MAX_PARAMETERS, description="What a layer may be.")


class TrialParameter(Section):
    name: Name = Field(description="The template says `${trialParameters.NAME}`.")
    reference: Name = Field(
        description="A parameter's name, or one of `${trialSpec.Name}`, `${trialSpec.Namespace}`, "
        "`${trialSpec.Kind}`, `${trialSpec.APIVersion}`, `${trialSpec.Config}`, `${trialSpec.Labels[KEY]}` "
        "and `${trialSpec.Annotations[KEY]}`."
    )
    description: Text | None = Field(default=None, description="A note for the reader.")


class ConfigMapSource(Section):
    config_map_name: Name = Field(description="The ConfigMap's name.")
    config_map_namespace: Name | None = Field(
        default=None, description="Its namespace; by default the experiment's."
    )
    template_path: Name = Field(description="The key in its `data` that holds the workload, as YAML.")


class TrialTemplate(Section):
    trial_spec: Embedded | None = Field(
        default=None, description="The workload that runs a trial: a Job or another kind, with placeholders."
    )
    config_map: ConfigMapSource | None = Field(
        default=None, description="Where the workload is kept, in place of `trialSpec`."
    )
    command: list[Scalar] | None = Field(
        default=None,
        min_length=1,
        description="The program and its arguments, in place of `trialSpec`: short for a one-container Job "
        "with `backoffLimit: 0`.",
    )
    image: Text | None = Field(default=None, description="With `command`: the image, needed on a cluster.")
    env: list[dict[str, Any]] | None = Field(
        default=None, description="With `command`: variables, as a mapping or as Kubernetes' list."
    )
    resources: Embedded | None = Field(
        default=None, description="With `command`: the container's `requests` and `limits`."
    )
    working_dir: Text | None = Field(
        default=None, description="With `command`: the folder to run in. A cluster needs it for `outputs`."
    )
    outputs: list[Scalar] | None = Field(
        default=None,
        max_length=100,
        description="Relative paths that each trial gets to itself, among its files. Every other relative "
        "path still finds yours. A relative collector path implies its first folder.",
    )
    config: Text | None = Field(
        default=None,
        description="A YAML or JSON file, relative to the manifest. Each trial gets a copy with its "
        "parameters at their dotted names, and `${trialSpec.Config}` is the copy's path.",
    )
    config_text: Text | None = Field(
        default=None,
        max_length=MAX_CONFIG_BYTES,
        description="The text of `config`. `tunery run` reads it from the file; with kubectl, write it here.",
    )
    resumable: Flag | None = Field(
        default=None,
        description="The program goes on from what it finds in `TUNERY_CHECKPOINT_DIR`. That folder then "
        "outlives an interruption, and the next attempt continues the trial's curve.",
    )
    trial_parameters: list[TrialParameter] | None = Field(
        default=None,
        max_length=2 * MAX_PARAMETERS,
        description="More names for placeholders. Each parameter also goes by its own name.",
    )
    verbatim: Flag | None = Field(
        default=None,
        description="Pass each item of `command` and `args` as it is written, even if Katib's shell would "
        "have changed it.",
    )
    reads_params: Flag | None = Field(
        default=None,
        description="The program reads `TUNERY_PARAMS`, so a parameter need not be in any placeholder.",
    )
    primary_container_name: Text | None = Field(
        default=None, description="The container that trains. Needed where its pod has several."
    )
    primary_pod_labels: dict[str, Text] | None = Field(
        default=None,
        description="The labels of the pod whose metrics count. For Kubeflow's kinds, by default the master, "
        "or else the first worker.",
    )
    success_condition: Text | None = Field(
        default=None,
        description="A GJSON path that matches the workload once it has succeeded. Job and Kubeflow's kinds "
        "have a default.",
    )
    failure_condition: Text | None = Field(
        default=None, description="Likewise, once it has failed. It is checked first."
    )
    retain: Flag = Field(default=False, description="Keep the workload after its trial has ended.")

    @field_validator("env", mode="before")
    @classmethod
    def _env_as_a_list(cls, env: object) -> object:
        if isinstance(env, dict):
            env = [{"name": name, "value": value} for name, value in env.items()]
        return embedded(env, "env")

    @field_validator("outputs", mode="before")
    @classmethod
    def _one_output_as_a_list(cls, outputs: object) -> object:
        return [outputs] if isinstance(outputs, str) else outputs

    @model_validator(mode="after")
    def _with_the_defaults_of_its_kind(self) -> Self:
        self._set_derived(
            env=self.env or None,
            outputs=self.outputs or None,
            resumable=self.resumable or None,
            verbatim=self.verbatim or None,
            reads_params=self.reads_params or None,
            resources=self.resources or None,
            trial_parameters=self.trial_parameters or None,
            primary_pod_labels=self.primary_pod_labels or None,
        )
        if workload := self.trial_spec:
            success, failure = workload_kinds.default_conditions(workload)
            labels = workload_kinds.primary_pod_labels(workload, self.primary_pod_labels)
            self._set_derived(
                success_condition=self.success_condition or success,
                failure_condition=self.failure_condition or failure,
                primary_pod_labels=labels,
                primary_container_name=self.primary_container_name
                or workload_kinds.only_container(workload, labels),
            )
        return self


class SuggestionPod(Section):
    pod_template: Embedded | None = Field(
        default=None,
        description="A Kubernetes pod template, laid over the chart's defaults: tolerations, node selector, "
        "affinity, resources, annotations and security context.",
    )


class ExperimentSpec(Section):
    model_config = ConfigDict(json_schema_extra=describe_edits)

    objective: Objective = Field(description="What to optimise.")
    parameters: list[Parameter] = Field(
        default_factory=list, max_length=MAX_PARAMETERS, description="The search space."
    )
    parameter_conditions: list[ParameterCondition] | None = Field(
        default=None,
        max_length=MAX_PARAMETERS,
        description="Parameters that are searched only when another one has certain values.",
    )
    initial_points: list[dict[str, Scalar]] | None = Field(
        default=None,
        max_length=MAX_INITIAL_POINTS,
        description="Values for the first trials, by parameter. The algorithm fills in what is left out.",
    )
    warm_start: WarmStart | None = Field(
        default=None,
        description="Earlier results for the algorithm to learn from. Give any of `experiment`, `csv` and "
        "`results`.",
    )
    nas_config: NasConfig | None = Field(
        default=None, description="The search space of an architecture search, in place of `parameters`."
    )
    algorithm: Algorithm = Field(
        default_factory=lambda: Algorithm(algorithm_name="bayesianoptimization"),
        description="What chooses the next trials; `bayesianoptimization` by default.",
    )
    early_stopping: Algorithm | None = Field(
        default=None, description="What stops unpromising trials before their end."
    )
    trial_template: TrialTemplate = Field(
        description="What a trial runs. Give one of `command`, `trialSpec` and `configMap`."
    )
    metrics_collector_spec: MetricsCollectorSpec = Field(
        default_factory=MetricsCollectorSpec,
        description="Where a trial's metrics come from; by default its output.",
    )
    revision: PositiveCount | None = Field(
        default=None,
        description="The version of this spec, from 1. Raise it to go on with a changed search or program. "
        "Each trial records the one that it ran under.",
    )
    revisions: list[RevisionNote] | None = Field(
        default=None, max_length=1000, description="What each revision says about the trials before it."
    )
    inputs: Annotated[Inputs | None, Editable.SETTING] = Field(
        default=None, description="On this machine: corrections to the files that are watched for changes."
    )
    parallel_trial_count: Annotated[int, Field(ge=1, le=MAX_PARALLEL_TRIALS), WHOLE, Editable.SETTING] = (
        Field(default=3, description="How many trials run at once.")
    )
    max_trial_count: Annotated[PositiveCount | None, Editable.LIMIT] = Field(
        default=None, description="The experiment ends after this many trials."
    )
    max_failed_trial_count: Annotated[Count | None, Editable.LIMIT] = Field(
        default=None,
        description="The experiment fails once this many trials have failed or given no metrics.",
    )
    max_duration: Annotated[Duration | None, Editable.LIMIT] = Field(
        default=None,
        description="The experiment ends after this long, not counting pauses, outages and waiting: `90s`, "
        "`1h30m`, `2d` or a number of seconds.",
    )
    max_trial_duration: Annotated[Duration | None, Editable.SETTING] = Field(
        default=None, description="A trial that runs for longer fails. Time in a queue does not count."
    )
    max_trials_without_improvement: Annotated[PositiveCount | None, Editable.LIMIT] = Field(
        default=None,
        description="The experiment ends once this many trials newer than the best have finished.",
    )
    max_trial_retries: Annotated[Count | None, Editable.SETTING] = Field(
        default=None,
        description="How many times a failed trial is run again. Interruptions and evictions do not count.",
    )
    desired_state: Annotated[_WrittenState | None, Editable.SETTING] = Field(
        default=None,
        description="`Paused` starts no new trial and lets the running ones finish. `Stopped` kills them and "
        "ends the experiment, keeping its results. `WishesOnly` is like `Stopped`, but first runs the "
        "trials of `wishes`. `tunery pause`, `resume` and `stop` set it.",
    )
    wishes: Annotated[dict[Name, Wish] | None, Editable.SETTING] = Field(
        default=None,
        max_length=MAX_WISHES,
        description="Operations to carry out once, each under a name of your choice. `tunery enqueue`, "
        "`rerun`, `kill` and `exclude` add them.",
    )
    resume_policy: Annotated[ResumePolicy, any_spelling(ResumePolicy)] = Field(
        default="Never",
        description="On a cluster, `LongRunning` keeps the suggestion service after the experiment's end. "
        "Raising `maxTrialCount` continues an experiment under any policy.",
    )
    suggestion: Annotated[SuggestionPod | None, Editable.SETTING] = Field(
        default=None,
        description="On a cluster: the pod that serves this experiment's algorithm.",
    )

    @field_validator("parameter_conditions", "initial_points")
    @classmethod
    def _empty_is_left_out(cls, items: list[Any] | None) -> list[Any] | None:
        return items or None

    @field_validator("desired_state")
    @classmethod
    def _omit_default_state(cls, state: DesiredState | None) -> DesiredState | None:
        return None if state == "Running" else state


class Experiment(Document):
    """A search for the parameters that give the best value of a metric."""

    api_version: Literal["kubeflow.org/v1beta1"] = Field(
        default="kubeflow.org/v1beta1", description="The version of this format."
    )
    kind: Literal["Experiment"] = Field(default="Experiment", description="What this document is.")
    metadata: Metadata = Field(description="Its name and labels.")
    spec: ExperimentSpec = Field(description="What to search, and how.")
    status: ExperimentStatus = Field(default_factory=ExperimentStatus, description="How far it has come.")

    def with_status(self, status: ExperimentStatus) -> Self:
        return self.model_copy(update={"status": status})

    @property
    def trial_budget(self) -> int | None:
        """`maxTrialCount`, and one more for each trial that is wished for or superseded."""
        limit = self.spec.max_trial_count
        return limit and limit + (self.status.wished_count or 0) + (self.status.budget_refunded or 0)

    @property
    def revision(self) -> int:
        return self.spec.revision or 1

    def notes_after(self, revision: int) -> list[RevisionNote]:
        """Those that speak of this revision's trials, oldest first."""
        notes = (each for each in self.spec.revisions or () if revision < each.revision <= self.revision)
        return sorted(notes, key=lambda each: each.revision)

    def ran_with(self, revision: int) -> dict[str, str]:
        """The values that this revision's trials had for the parameters that were added later."""
        notes = reversed(self.notes_after(revision))
        return {name: text for note in notes for name, text in (note.ran_with or {}).items()}

    def with_annotations(self, annotations: dict[str, str]) -> Self:
        metadata = self.metadata.model_copy(update={"annotations": self.metadata.annotations | annotations})
        return self.model_copy(update={"metadata": metadata})

    @property
    def resource_name(self) -> str | None:
        """The parameter by which Hyperband gives a trial its epochs, or another resource."""
        settings = self.spec.algorithm.algorithm_settings
        return next((each.value for each in settings if each.name == "resource_name"), None)

    @property
    def checkpoint_dir(self) -> str | None:
        """Where a trial expects its parent's checkpoint, under an algorithm that hands checkpoints on."""
        settings = self.spec.algorithm.algorithm_settings
        return next((each.value for each in settings if each.name == "suggestion_trial_dir"), None)
