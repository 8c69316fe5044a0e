"""The network that a trial of an architecture search stands for, as graphs to draw."""

import json
import re
from typing import Any, NamedTuple

from tunery.spec.model.trial import Trial
from tunery_algorithms.nas.enas.architecture import ARCHITECTURE, NN_CONFIG

_MAX_NODES = 200
_GENOTYPE = re.compile(r"Genotype\((.*)\)", re.DOTALL)
_CELL = re.compile(r"\b(normal|reduce)=(.*?)(?=\b\w+=|$)", re.DOTALL)
_SETTING_NAME = re.compile(r"(?<= )[\w.-]+=")
_EDGE = re.compile(r"\(\s*['\"]([\w.-]{1,80})['\"]\s*,\s*(\d{1,3})\s*\)")


class _Node(NamedTuple):
    label: str
    detail: str
    inputs: list[int]
    """The places of the earlier nodes that feed it."""


def network_of(trial: Trial) -> list[dict[str, Any]]:
    """No graphs unless the trial has ENAS's assignments, or has reported a DARTS genotype."""
    graphs = {"": _enas(trial.parameters)}
    for value in trial.metrics.values():
        if genotype := _GENOTYPE.fullmatch(value):
            graphs |= _darts(genotype[1])
    return [
        {"title": title, "nodes": [node._asdict() for node in nodes]}
        for title, nodes in graphs.items()
        if 0 < len(nodes) <= _MAX_NODES
    ]


def layer_choices(trial: Trial) -> dict[str, str]:
    """An ENAS trial's operations as parameters, which plot and sort as its two assignments of JSON cannot."""
    layers = _enas(trial.parameters)[1:-1]
    # An axis has room for the settings' values, and not for their names.
    names = (_SETTING_NAME.sub("", f"{node.label} {node.detail}".strip()) for node in layers)
    choices = {f"layer {at}": name for at, name in enumerate(names, 1)}
    return choices | {"skips": str(sum(len(node.inputs) - 1 for node in layers))} if layers else {}


def _enas(parameters: dict[str, str]) -> list[_Node]:
    try:
        rows = json.loads(parameters[ARCHITECTURE])
        config = json.loads(parameters[NN_CONFIG].replace("'", '"'))
        nodes = [_Node("input", _shape(config["input_sizes"]), [])]
        for at, (choice, *skips) in enumerate(rows):
            operation = config["embedding"][str(choice)]
            detail = " ".join(f"{name}={value}" for name, value in operation["opt_params"].items())
            # A layer always reads the one before it. Its skip bits count from the input.
            earlier = [place for place, bit in enumerate(skips[:at]) if bit]
            nodes.append(_Node(str(operation["opt_type"]), detail, [*earlier, at]))
        return [*nodes, _Node("output", _shape(config["output_sizes"]), [len(nodes) - 1])]
    except (LookupError, ValueError, TypeError, AttributeError, RecursionError):
        return []


def _shape(sizes: list[int]) -> str:
    return " x ".join(map(str, sizes))


def _darts(genotype: str) -> dict[str, list[_Node]]:
    if cells := _CELL.findall(genotype):
        return {f"{kind} cell": _cell(_EDGE.findall(edges)) for kind, edges in cells}
    names = ["input", *(name.strip() for name in genotype.split(",")), "output"]
    return {"": [_Node(name, "", [at - 1] if at else []) for at, name in enumerate(names)]}


def _cell(edges: list[tuple[str, str]]) -> list[_Node]:
    """A cell has two inputs. Each further state adds up two operations on earlier states."""
    nodes = [_Node("cell k-2", "", []), _Node("cell k-1", "", [])]
    states = [0, 1]
    for pair in zip(edges[::2], edges[1::2], strict=False):
        if any(int(source) >= len(states) for _, source in pair):
            return []
        nodes += [_Node(operation, "", [states[int(source)]]) for operation, source in pair]
        nodes.append(_Node(f"node {len(states) - 2}", "sum", [len(nodes) - 2, len(nodes) - 1]))
        states.append(len(nodes) - 1)
    return [*nodes, _Node("cell k", "concatenation", states[2:])] if edges else []
