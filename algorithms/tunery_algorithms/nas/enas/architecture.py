"""Architectures as plain values, and as a trial's two assignments."""

import json
from collections.abc import Sequence
from functools import lru_cache

from tunery_algorithms.definition import NasDefinition
from tunery_algorithms.history import CACHED_TRIALS
from tunery_algorithms.nas.space import Operation, single_quoted_json

ARCHITECTURE, NN_CONFIG = "architecture", "nn_config"

Architecture = tuple[tuple[int, ...], ...]
"""A row for each layer: its operation's index, then a skip bit for each earlier layer."""


def architecture_count(layers: int, operations: int) -> int:
    return int(operations**layers) << (layers * (layers - 1) // 2)


def following(architecture: Architecture, operations: int) -> Architecture:
    """The next one in an order that runs through all architectures, and then round again."""
    rows = [list(row) for row in architecture]
    places = [(row, place) for row in rows for place in range(len(row))]
    for row, place in reversed(places):
        row[place] = (row[place] + 1) % (2 if place else operations)
        if row[place]:
            break
    return tuple(map(tuple, rows))


@lru_cache(maxsize=CACHED_TRIALS)
def parse_architecture(text: str, layers: int, operations: int) -> Architecture | None:
    """None unless the text is an architecture of this space."""
    try:
        rows = tuple(map(tuple, json.loads(text)))
    except (ValueError, TypeError, RecursionError):
        return None
    if [len(row) for row in rows] != list(range(1, layers + 1)):
        return None
    choices = ((value, 2 if place else operations) for row in rows for place, value in enumerate(row))
    return rows if all(type(value) is int and 0 <= value < count for value, count in choices) else None


def assignments(
    architecture: Architecture, nas: NasDefinition, operations: Sequence[Operation]
) -> dict[str, str]:
    embedding = {
        index: {
            "opt_id": index,
            "opt_type": operations[index].type,
            "opt_params": operations[index].parameters,
        }
        for index, *_ in architecture
    }
    config = {
        "num_layers": nas.num_layers,
        "input_sizes": nas.input_sizes,
        "output_sizes": nas.output_sizes,
        "embedding": embedding,
    }
    return {ARCHITECTURE: json.dumps(architecture), NN_CONFIG: single_quoted_json(config)}
