"""The space of an architecture search, and the text in which Katib's training code receives it."""

import json
import re
from collections.abc import Iterator
from typing import Annotated, NamedTuple, TypeVar

from pydantic import BeforeValidator

from tunery_algorithms.definition import NasDefinition, OperationDefinition, ParameterDefinition
from tunery_algorithms.faults import Fault, InvalidSearch
from tunery_algorithms.space.dimensions import Dimension
from tunery_algorithms.space.parsing import parse_space

MOST_LAYERS = 100
MOST_OPERATIONS = 2000
"""Counting every combination of an operation's parameters."""

OPERATIONS_PATH = "spec.nasConfig.operations"

T = TypeVar("T")
OrNone = Annotated[T | None, BeforeValidator(lambda text: None if text == "None" else text)]
"""A setting that the text `None` switches off."""

Value = str | int | float


class Operation(NamedTuple):
    """An operation type with one value for each of its parameters."""

    type: str
    parameters: dict[str, Value]


def nas_faults(nas: NasDefinition) -> Iterator[Fault]:
    graph = "spec.nasConfig.graphConfig"
    if not 1 <= nas.num_layers <= MOST_LAYERS:
        yield Fault(f"{graph}.numLayers", f"needs a value from 1 to {MOST_LAYERS}, got {nas.num_layers}")
    for field, sizes in ("inputSizes", nas.input_sizes), ("outputSizes", nas.output_sizes):
        if any(size < 1 for size in sizes):
            yield Fault(f"{graph}.{field}", f"needs sizes of at least 1, got {list(sizes)}")
    if not nas.operations:
        yield Fault(OPERATIONS_PATH, "is empty; list the operations that a layer may be")
    count = 0
    for position, operation in enumerate(nas.operations):
        path = f"{OPERATIONS_PATH}[{position}]"
        if not operation.type:
            yield Fault(f"{path}.operationType", "is empty; name the operation, such as convolution")
        try:
            space = parse_space(operation.parameters, path=f"{path}.parameters")
        except InvalidSearch as invalid:
            yield from invalid.faults
            continue
        count += space.size or 0
        for place, dimension in enumerate(space.dimensions):
            if dimension.size is None:
                message = "is missing; an operation's values are counted, so a double needs a step"
                yield Fault(f"{path}.parameters[{place}].feasibleSpace.step", message)
    if count > MOST_OPERATIONS:
        yield Fault(
            OPERATIONS_PATH,
            f"their parameters make {count} combinations, and at most {MOST_OPERATIONS} can be searched; "
            "list fewer values or use larger steps",
        )


def parameter_values(operation: OperationDefinition) -> dict[str, list[Value]]:
    """The values of a valid operation's parameters, in the order written. Those of a list stay text."""
    dimensions = parse_space(operation.parameters).dimensions
    return {each.name: _values(each, dimensions[place]) for place, each in enumerate(operation.parameters)}


def _values(parameter: ParameterDefinition, dimension: Dimension) -> list[Value]:
    if parameter.values:
        return list(dict.fromkeys(parameter.values))
    number = int if parameter.type == "int" else float
    return [number(dimension.text(position)) for position in range(dimension.size or 0)]


def every_operation(nas: NasDefinition) -> list[Operation]:
    """Every combination of every operation's parameters, with the last parameter fastest."""
    operations: list[Operation] = []
    for operation in nas.operations:
        combinations: list[dict[str, Value]] = [{}]
        for name, values in parameter_values(operation).items():
            combinations = [earlier | {name: value} for earlier in combinations for value in values]
        operations += (Operation(operation.type, each) for each in combinations)
    return operations


def single_quoted_json(value: object) -> str:
    """JSON with ' for ". The training code swaps them back, so quotes within a string are escaped."""
    swaps = {'"': "'", "'": r"\u0027", r"\"": r"\u0022"}
    return re.sub(r"\\.|[\"']", lambda match: swaps.get(match[0], match[0]), json.dumps(value))
