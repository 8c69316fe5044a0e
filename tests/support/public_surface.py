"""Describes what a program may rely on as lines of text, one fact each, so that an addition only adds lines.

After a release, `python -m tests.support.public_surface > tests/stored/VERSION/public_surface.txt` keeps the
facts that its manual shows.
"""

import dataclasses
import importlib
import inspect
import json
import pkgutil
import re
import subprocess
import sys
from functools import reduce
from importlib.metadata import entry_points
from pathlib import Path
from unittest.mock import patch

import typer.main
import yaml

import tunery
import tunery_proto

ROOT = Path(__file__).resolve().parents[2]

# The names in each module that the manual shows. A class's call is shown only where it ends in "()".
_PYTHON = {
    "tunery": """
        __version__ tune() report() choice() integer() uniform() log_uniform() normal() log_normal()
        TuneryError TuningFailed Suggestion.params
        Result.best Result.trials Result.state Result.message Result.pareto_front Result.importance()
        Result.to_dataframe() TrialResult.name TrialResult.state TrialResult.params TrialResult.metrics
        TrialResult.message Optimizer() Optimizer.ask() Optimizer.tell() Optimizer.best Optimizer.result
        Client() Client.run() Client.result() Client.validate() Client.experiments() Client.experiment()
        Client.trials() Client.logs() Client.metrics() Client.files() Client.report() Client.pause()
        Client.resume() Client.stop() Client.delete()
    """,
    "tunery.bench.servers": "db_manager()",
    "tunery.bench.load": "Load()",
    "tunery.bench.runner": "measure()",
    "tunery.bench.workloads": "Report()",
    "tunery_algorithms.sampler": """
        SamplerSettings Sampler.settings_model Sampler.honours Sampler.candidates() Sampler.check()
    """,
    "tunery_algorithms.algorithm": """
        Algorithm.suggest() Reply() Reply.settings Proposal() Shortfall() Batch.indices Batch.accepts_fewer
    """,
    "tunery_algorithms.definition": """
        Extension.CONDITIONS Extension.INITIAL_POINTS Extension.WARM_START Extension.OBJECTIVES
        Extension.CONSTRAINTS
    """,
    "tunery_algorithms.faults": "Fault()",
    "tunery_algorithms.importing": "LIBRARY_IMPORT",
    "tunery_algorithms.settings": "carried()",
    "tunery_proto.api_pb2": "ReportObservationLogRequest",
    "tunery_proto.api_pb2_grpc": "DBManagerStub",
}
# The chart and the operator write these commands' options, which the manual does not list.
_STARTED_BY_TUNERY = ("tunery serve dashboard", "tunery serve sidecar")
_OTHER_CONDITIONS = ("Created", "Waiting", "MetricsIncomplete", "MetricsSkipped", "WarmStartIncomplete")


def _has(owner, name):
    fields = dataclasses.fields(owner) if dataclasses.is_dataclass(owner) else ()
    return hasattr(owner, name) or name in [each.name for each in fields]


def _parameters(path, function):
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    for index, each in enumerate(parameters):
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            yield f"{path} takes {each.kind.description} arguments"
            continue
        label = index if each.kind is each.POSITIONAL_ONLY else each.name
        if each.kind is not each.KEYWORD_ONLY:
            yield f"{path}({label}) is argument {index}"
        if each.kind is not each.POSITIONAL_ONLY:
            yield f"{path}({label}) is a keyword"
        default = "is required" if each.default is each.empty else f"defaults to {each.default!r}"
        yield f"{path}({label}) {default}"


def python():
    for module, names in _PYTHON.items():
        for shown in names.split():
            *owners, name = shown.removesuffix("()").split(".")
            owner = reduce(getattr, owners, importlib.import_module(module))
            if _has(owner, name):
                yield (path := f"{module}.{shown.removesuffix('()')}")
                if shown.endswith("()"):
                    yield from _parameters(path, getattr(owner, name))


def _command(path, command):
    yield path
    for name, inner in getattr(command, "commands", {}).items():
        yield from _command(f"{path} {name}", inner)
    if path in _STARTED_BY_TUNERY:
        return
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    for index, each in enumerate(arguments):
        yield f"{path} <{index}>"
        yield f"{path} <{index}> is {'required' if each.required else 'optional'}"
    for each in command.params:
        for flag in () if each in arguments else (*each.opts, *each.secondary_opts):
            yield f"{path} {flag} {'is a flag' if each.is_flag else 'takes a value'}"
            yield f"{path} {flag} is {'required' if each.required else 'optional'}"
            if each.envvar:
                yield f"{path} {flag} reads {each.envvar}"


def commands():
    [script] = entry_points(group="console_scripts", name="tunery")
    with patch.object(typer.Typer, "__call__", autospec=True) as call, patch.object(sys, "argv", ["tunery"]):
        script.load()()
    return _command("tunery", typer.main.get_command(call.call_args.args[0]))


def _message(message, seen):
    if message is None or message.full_name in seen:
        return
    seen.add(message.full_name)
    for field in message.fields:
        named = field.message_type or field.enum_type
        kind = named.full_name if named else f"type {field.type}"
        repeated = field.is_repeated if hasattr(field, "is_repeated") else field.label == field.LABEL_REPEATED
        yield f"{field.full_name} = {field.number}, {'repeated ' * repeated}{kind}"
        for value in field.enum_type.values if field.enum_type else ():
            yield f"{field.enum_type.full_name}.{value.name} = {value.number}"
        yield from _message(field.message_type, seen)


def protocol():
    seen = set()
    for module in pkgutil.iter_modules(tunery_proto.__path__, "tunery_proto."):
        if module.name.endswith("_pb2"):
            for service in importlib.import_module(module.name).DESCRIPTOR.services_by_name.values():
                for call in service.methods:
                    reply = f"{'stream ' * call.server_streaming}{call.output_type.full_name}"
                    yield f"{service.full_name}/{call.name}({call.input_type.full_name}) returns {reply}"
                    yield from _message(call.input_type, seen)
                    yield from _message(call.output_type, seen)


def _field(path, schema):
    types = schema.get("type", [])
    yield from (f"{path} takes {each}" for each in ([types] if isinstance(types, str) else types))
    yield from (f"{path} may be {each}" for each in schema.get("enum", ()))
    if "default" in schema:
        yield f"{path} defaults to {json.dumps(schema['default'])}"
    if "items" in schema:
        yield from _field(f"{path}[]", schema["items"])
    for name, inner in schema.get("properties", {}).items():
        yield f"{path}.{name} is {'required' if name in schema.get('required', ()) else 'optional'}"
        yield from _field(f"{path}.{name}", inner)


def manifest():
    printed = subprocess.run([sys.executable, "-m", "tunery", "schema"], capture_output=True, check=True)
    return _field("Experiment", json.loads(printed.stdout))


def _values(path, values):
    for key, value in values.items():
        yield f"{path}.{key} is a {type(value).__name__}"
        if isinstance(value, dict):
            yield from _values(f"{path}.{key}", value)


def chart():
    return _values("Values", yaml.safe_load((ROOT / "charts/tunery/values.yaml").read_text()))


def reasons():
    """Every word that the source could give as a reason: its CamelCase strings, and its errors' names."""
    for file in Path(tunery.__file__).parent.rglob("*.py"):
        text = file.read_text()
        words = re.findall(r'"([A-Z][A-Za-z]+)"', text)
        # What holds up the suggestion pod is given a prefix.
        yield from (*words, *(f"Suggestion{word}" for word in words))
        yield from re.findall(r"(?m)^class (\w+)\(\w*Error\)", text)


SECTIONS = {each.__name__: each for each in (python, commands, protocol, manifest, chart, reasons)}


def _is_shown(section, fact, manual):
    if section == "reasons":
        return fact in manual["reasons"]
    if section == "commands":
        words, flag = re.match(r"tunery((?: [a-z][a-z-]*(?= [-<]|$| [a-z]))*)(?: (-\S+))?", fact).groups()
        is_named = all(re.search(rf"(tunery|`)[a-z -]*\b{word}\b", manual["all"]) for word in words.split())
        return is_named and (not flag or re.search(rf"(?<![\w-]){flag}(?![\w-])", manual["all"]))
    return True


def _shown():
    pages = [page.read_text() for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]]
    faults, states = ((ROOT / f"docs/reference/{name}.md").read_text() for name in ("faults", "experiments"))
    first_cells = "".join(re.findall(r"(?m)^\| (`.*?) \|", faults + states))
    named = [*re.findall(r"`(\w+)`", first_cells), *re.findall(r"`(Experiment\w+)`", states)]
    manual = {"all": "".join(pages), "reasons": {*named, *_OTHER_CONDITIONS}}
    for section, facts in SECTIONS.items():
        yield from sorted({f"{section}: {fact}" for fact in facts() if _is_shown(section, fact, manual)})


if __name__ == "__main__":
    print(*_shown(), sep="\n")
