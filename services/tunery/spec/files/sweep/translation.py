"""From a sweep's file to a manifest's text, and what could not be carried over."""

import json
import re
import textwrap
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePath
from typing import Any, NamedTuple

import yaml

from tunery.errors import InvalidInput
from tunery.spec.files.decoding import decode
from tunery.spec.files.sweep.command import Command
from tunery.spec.files.sweep.parameters import (
    Choices,
    Constant,
    Interval,
    Node,
    is_number,
    number_at,
    read_parameters,
)
from tunery.spec.files.yaml_reader import read_documents
from tunery.spec.model.document import API_VERSION
from tunery.spec.model.literals import json_text, literal
from tunery.spec.model.problems import Unreadable
from tunery.spec.model.scalars import Plain, as_flag, is_null, shown
from tunery.spec.template.config import CONFIG

_METHODS = {"grid": "grid", "random": "random", "bayes": "bayesianoptimization"}
_VARIABLES = {"project": "WANDB_PROJECT", "entity": "WANDB_ENTITY"}
_CARRIED = {"name", "description", "program", "command", "method", "metric", "metrics", "parameters"}
_CARRIED |= {"early_terminate", "run_cap", "apiVersion", "kind", *_VARIABLES}
_ENDLESS_RUNGS = 8


class Translation(NamedTuple):
    manifest: str
    notes: list[str]
    """What the manifest does otherwise than the sweep."""


def translate_sweep(content: bytes, file_name: str) -> Translation:
    """Raises InvalidInput."""
    sweep = _read(content, file_name)
    try:
        notes: list[str] = []
        document = _manifest(sweep, file_name, notes)
    except InvalidInput as error:
        raise InvalidInput(f"{file_name}: {error}") from None
    notes = [" ".join(re.sub(r"[^ -~\w]", "?", note).split()) for note in notes]
    comments = "".join(
        textwrap.fill(note, 100, initial_indent="#  - ", subsequent_indent="#    ") + "\n" for note in notes
    )
    body = yaml.dump(document, Dumper=_Dumper, sort_keys=False, width=1000)
    return Translation(f"# From a sweep of Weights & Biases. What differs from it:\n{comments}{body}", notes)


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)

    def represent_mapping(self, tag: str, mapping: Any, flow_style: bool | None = None) -> yaml.MappingNode:
        is_short = bool(mapping.keys() & {"min", "list", "value", "reference"})
        return super().represent_mapping(tag, mapping, flow_style=is_short)


def _read(content: bytes, file_name: str) -> dict[str, Any]:
    try:
        documents, problems = read_documents(decode(content))
    except Unreadable as unreadable:
        documents, problems = [], list(unreadable.problems)
    if problems:
        raise InvalidInput("\n".join(each.describe(file_name) for each in problems))
    if len(documents) != 1 or not isinstance(sweep := documents[0][1], dict) or "parameters" not in sweep:
        raise InvalidInput(f"{file_name} is not a sweep: expected one mapping with `method` and `parameters`")
    return {key: value for key, value in _typed(sweep).items() if value is not None}


def _typed(node: Any) -> Any:
    """As the sweep's server reads YAML: `no` is false, `1e-3` a number and `3e6` a whole one."""
    if isinstance(node, dict):
        return {key: _typed(each) for key, each in node.items()}
    if isinstance(node, list):
        return list(map(_typed, node))
    if not isinstance(node, Plain):
        return node
    if is_null(node):
        return None
    if (flag := as_flag(node)) is not None:
        return flag
    if is_number(number := literal(node.replace("_", "") if node[0].isdigit() else str(node))):
        return int(number) if "e" in node.lower() and number == int(number) and abs(number) < 1e21 else number
    return str(node)


def _manifest(sweep: dict[str, Any], file_name: str, notes: list[str]) -> dict[str, Any]:
    method = str(sweep.get("method")).lower()
    spec: dict[str, Any] = {"objective": _objective(sweep, notes)}
    if method in _METHODS:
        spec["algorithm"] = {"algorithmName": _METHODS[method]}
    else:
        notes.append(f"method: {shown(sweep.get('method'))} is not known here, so the default algorithm runs")
    if "early_terminate" in sweep:
        spec["earlyStopping"] = _early_stopping(_section(sweep["early_terminate"], "early_terminate"), notes)
    if "run_cap" in sweep:
        spec["maxTrialCount"] = sweep["run_cap"]
    spec["parallelTrialCount"] = 1
    notes.append(
        "the number of agents is not in a sweep's file: raise parallelTrialCount to run several trials"
    )

    tree = read_parameters(sweep.get("parameters"), notes, is_grid=method == "grid")
    command = Command(sweep, tree, notes)
    spec["parameters"] = [_parameter(each, command) for _, each in _searched(tree, ())]
    if not spec["parameters"]:
        raise InvalidInput("parameters: each has one value, so there is nothing to search")
    spec["trialTemplate"] = _template(sweep, tree, command, notes)
    notes += (f"{key} has no counterpart here" for key in sweep if key not in _CARRIED)

    title = sweep.get("name") or sweep.get("project") or PurePath(file_name).stem
    plain = unicodedata.normalize("NFKD", str(title)).encode("ascii", "ignore").decode()
    name = re.sub(r"^[^a-z]+", "", re.sub(r"[^a-z0-9]+", "-", plain.lower()))[:40].strip("-")
    metadata: dict[str, Any] = {"name": name or "sweep"}
    if "description" in sweep:
        metadata["annotations"] = {"description": str(sweep["description"])}
    return {"apiVersion": API_VERSION, "kind": "Experiment", "metadata": metadata, "spec": spec}


def _section(value: object, path: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InvalidInput(f"{path}: expected a mapping, got {shown(value)}")
    return value


def _objective(sweep: dict[str, Any], notes: list[str]) -> dict[str, Any]:
    metrics = sweep.get("metrics") or sweep.get("metric")
    if not metrics:
        metrics = {"name": "loss"}
        notes.append("metric: the sweep has none, so the objective is to minimize loss: put your own in")
    terms = []
    for each in metrics if isinstance(metrics, list) else [metrics]:
        metric = _section(each, "metric")
        if not metric.get("name"):
            raise InvalidInput("metric.name: is missing; name what the program logs")
        goal = {"goal": metric["target"]} if metric.get("target") is not None else {}
        terms.append({"type": metric.get("goal") or "minimize", "metricName": str(metric["name"]), **goal})
        others = sorted(metric.keys() - {"name", "goal", "target"})
        notes += (f"metric.{key} has no counterpart here" for key in others)
    first, *additional = terms
    name = first["metricName"]
    notes.append(
        f"wandb.log is not read: have the program also print a line such as {name}=0.5, or call "
        "tunery.report with what it logs. A trial's result is its best value, where a sweep takes its last"
    )
    objective = {"objectiveMetricName" if key == "metricName" else key: value for key, value in first.items()}
    return objective | ({"additionalObjectives": additional} if additional else {})


def _early_stopping(fields: dict[str, Any], notes: list[str]) -> dict[str, Any]:
    path = "early_terminate"
    if fields.get("type") != "hyperband":
        raise InvalidInput(f"{path}.type: expected hyperband, got {shown(fields.get('type'))}")
    if (eta := number_at(fields, "eta", path, 3)) <= 1:
        raise InvalidInput(f"{path}.eta: expected a number above 1, got {eta:g}")
    if "max_iter" in fields:
        step, bands = number_at(fields, "max_iter", path), []
        for _ in range(min(int(number_at(fields, "s", path)), 32)):
            if (step := step / eta) >= 1:
                bands.append(int(step))
        if not bands:
            raise InvalidInput(f"{path}: it would never stop a run: raise max_iter or s")
        start, rungs = bands[-1], len(bands)
    else:
        start, rungs = int(number_at(fields, "min_iter", path)), _ENDLESS_RUNGS
    others = sorted(fields.keys() - {"type", "eta", "max_iter", "min_iter", "s"})
    notes += (f"{path}.{key} has no counterpart here" for key in others)
    settings = {"start_step": start, "eta": f"{eta:g}", "rungs": rungs}
    listed = [{"name": name, "value": str(value)} for name, value in settings.items()]
    return {"algorithmName": "asha", "algorithmSettings": listed}


def _searched(node: Node, route: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Choices | Interval]]:
    if isinstance(node, dict):
        for key, each in node.items():
            yield from _searched(each, (*route, key))
    elif not isinstance(node, Constant):
        yield route, node


def _spelt(node: Choices, command: Command) -> list[str]:
    """Where no argument has them, as a config file takes them."""
    default = [each if isinstance(each, str) else json_text(each) for each in node.values]
    return command.spellings.get(node.name, default)


def _parameter(node: Choices | Interval, command: Command) -> dict[str, Any]:
    if isinstance(node, Interval):
        return {"name": node.name, "parameterType": node.parameter_type, "feasibleSpace": node.space}
    kind = "discrete" if all(map(is_number, node.values)) else "categorical"
    values = list(dict.fromkeys(_spelt(node, command)))
    return {"name": node.name, "parameterType": kind, "feasibleSpace": {"list": values}}


def _example(node: Node) -> Any:
    """What the config file holds until a trial's value replaces it."""
    if isinstance(node, dict):
        return {key: _example(each) for key, each in node.items()}
    if isinstance(node, Choices):
        # A number in quotes tells the copy to keep each value as text.
        is_text = all(isinstance(each, str) for each in node.values)
        return (
            next((each for each in node.values if literal(each) != each), node.values[0]) if is_text else None
        )
    return node.value if isinstance(node, Constant) else node.space["min"]


def _keeps_its_values(node: Choices | Interval, command: Command) -> bool:
    """Whether the config file gets the sweep's values from the way that the command writes them."""
    if isinstance(node, Interval) or _spelt(node, command) == node.values:
        return True
    with suppress(ValueError):
        read = [None if text == "None" else literal(text) for text in _spelt(node, command)]
        return json.dumps(read, allow_nan=False) == json.dumps(node.values)
    return False


def _template(
    sweep: dict[str, Any], tree: dict[str, Node], command: Command, notes: list[str]
) -> dict[str, Any]:
    template: dict[str, Any] = {"command": command.words} | ({} if command.has_flags else {"verbatim": True})
    env = {variable: str(sweep[key]) for key, variable in _VARIABLES.items() if key in sweep}
    if command.reads_file:
        notes.append("wandb.config does not get the parameters; the file of ${args_json_file} has them")
        template |= {"config": "args.json", "configText": json_text(_example(tree), indent=2) + "\n"}
        return template | ({"env": env} if env else {})

    lost = {route[0] for route, node in _searched(tree, ()) if not _keeps_its_values(node, command)}
    notes += (
        f"parameters.{key} reaches the program as an argument, but not in wandb.config"
        for key in sorted(lost)
    )
    kept = {key: node for key, node in tree.items() if key not in lost}
    config = {"wandb_version": 1, **{key: {"value": _example(node)} for key, node in kept.items()}}
    return template | {
        "env": env | {"WANDB_SWEEP_PARAM_PATH": CONFIG},
        "config": "wandb-config.yaml",
        "configText": "".join(f"{json_text(key)}: {json_text(value)}\n" for key, value in config.items()),
        "trialParameters": [
            {"name": ".".join([route[0], "value", *route[1:]]), "reference": node.name}
            for route, node in _searched(kept, ())
        ],
    }
