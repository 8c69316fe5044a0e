"""A search as the user wrote it, still in text: what the wire and the manifest both boil down to."""

import enum
from dataclasses import dataclass

Pairs = tuple[tuple[str, str], ...]
"""Names with their values."""


class Extension(enum.Enum):
    """What a search may ask for beyond Katib's protocol. Each value is its field in a manifest."""

    OBJECTIVES = "spec.objective.additionalObjectives"
    CONSTRAINTS = "spec.objective.constraints"
    CONDITIONS = "spec.parameterConditions"
    INITIAL_POINTS = "spec.initialPoints"
    WARM_START = "spec.warmStart"


@dataclass(frozen=True, slots=True)
class ParameterDefinition:
    """One entry of `spec.parameters`. Whatever was left out is empty."""

    name: str
    type: str
    """double, int, discrete or categorical."""
    min: str = ""
    max: str = ""
    step: str = ""
    values: tuple[str, ...] = ()
    distribution: str = ""
    """uniform, logUniform, normal or logNormal."""
    default: str | None = None
    """The user's guess. None if there is none, since a category may be empty text."""


@dataclass(frozen=True, slots=True)
class OperationDefinition:
    type: str
    parameters: tuple[ParameterDefinition, ...] = ()


@dataclass(frozen=True, slots=True)
class NasDefinition:
    num_layers: int
    input_sizes: tuple[int, ...] = ()
    output_sizes: tuple[int, ...] = ()
    operations: tuple[OperationDefinition, ...] = ()


@dataclass(frozen=True, slots=True)
class AlgorithmDefinition:
    """A search or early-stopping algorithm, with its settings as (name, value) in the order written."""

    name: str
    settings: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True, slots=True)
class ObjectiveTermDefinition:
    type: str
    """minimize or maximize."""
    metric: str


@dataclass(frozen=True, slots=True)
class ConstraintDefinition:
    metric: str
    min: float | None = None
    max: float | None = None


@dataclass(frozen=True, slots=True)
class ConditionDefinition:
    """`parameter` is active while `when` has one of the values, or else lies from min to max."""

    parameter: str
    when: str
    values: tuple[str, ...] = ()
    min: str = ""
    max: str = ""


@dataclass(frozen=True, slots=True)
class EarlierDefinition:
    """A result from outside the experiment."""

    assignments: Pairs
    metrics: Pairs
    source: str = ""
    """Equal for the results of one experiment, file or study, whose values are comparable."""


@dataclass(frozen=True, slots=True)
class SearchDefinition:
    name: str
    algorithm: AlgorithmDefinition
    objective_type: str
    """minimize or maximize."""
    objective_metric: str
    parameters: tuple[ParameterDefinition, ...] = ()
    nas: NasDefinition | None = None
    parallel_trials: int = 0
    """0 if not stated, as for `max_trials`."""
    max_trials: int = 0
    seed: int | None = None
    """Used where the settings hold no `random_state`."""
    additional_objectives: tuple[ObjectiveTermDefinition, ...] = ()
    constraints: tuple[ConstraintDefinition, ...] = ()
    conditions: tuple[ConditionDefinition, ...] = ()
    initial_points: tuple[Pairs, ...] = ()
    warm_start: tuple[EarlierDefinition, ...] | None = None
    """Empty while its source has not been read."""
    revision: int = 1
    """Above 1, its trials may have run in another space."""

    @property
    def terms(self) -> tuple[ObjectiveTermDefinition, ...]:
        return (
            ObjectiveTermDefinition(self.objective_type, self.objective_metric),
            *self.additional_objectives,
        )

    @property
    def has_tradeoffs(self) -> bool:
        """Whether it takes more than one number to judge a trial."""
        return bool(self.additional_objectives or self.constraints)

    @property
    def extensions(self) -> list[Extension]:
        used = {
            Extension.OBJECTIVES: self.additional_objectives,
            Extension.CONSTRAINTS: self.constraints,
            Extension.CONDITIONS: self.conditions,
            Extension.INITIAL_POINTS: self.initial_points,
            Extension.WARM_START: self.warm_start is not None,
        }
        return [extension for extension in used if used[extension]]
