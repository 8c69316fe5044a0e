"""A search as the user wrote it, still in text: what the wire and the manifest both boil down to."""

from dataclasses import dataclass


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
