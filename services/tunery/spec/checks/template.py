"""Whether every suggestion can be made into a workload."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from tunery.spec.checks.workload import PATH, workload_faults
from tunery.spec.model.experiment import ExperimentSpec, TrialTemplate
from tunery.spec.model.limits import MAX_PROBLEMS
from tunery.spec.model.scalars import shown
from tunery.spec.model.workload_kinds import mapping_at
from tunery.spec.search.definition import assigned_names
from tunery.spec.template import gjson
from tunery.spec.template.config import CONFIG, configured_parameters
from tunery.spec.template.containers import short_form_fields
from tunery.spec.template.placeholders import (
    PLACEHOLDER,
    is_about_the_trial,
    texts,
    trial_detail,
)
from tunery_algorithms.faults import Fault
from tunery_algorithms.text import did_you_mean

_ALMOST_A_PLACEHOLDER = re.compile(
    r"(?i)[$({]{1,3} ?\.?tr[ia]{2}l_?(param|spec)\w{0,9}\.[\w.\[\]-]{0,80} ?[)}]{0,2}"
)
_GO_TEMPLATE = re.compile(r"\{\{-? ?(with |range )?\.(HyperParameters|Trial|NameSpace)\b")


def template_faults(spec: ExperimentSpec) -> Iterator[Fault]:
    template = spec.trial_template
    yield from _source_faults(template)
    yield from _condition_faults(template)
    yield from islice(_reference_faults(spec), MAX_PROBLEMS + 1)
    yield from islice(_placeholder_faults(spec), MAX_PROBLEMS + 1)
    yield from workload_faults(template)


def template_texts(template: TrialTemplate) -> Iterator[tuple[str, str]]:
    """Each text of the workload, in whichever form it was written, with its path."""
    yield from texts(template.trial_spec, f"{PATH}.trialSpec")
    yield from texts(short_form_fields(template), PATH)


class Unused(NamedTuple):
    name: str
    path: str
    may_be_meant: bool
    """It is conditional or a scheduler's resource, which programs often take from TUNERY_PARAMS."""


def unused_parameters(spec: ExperimentSpec) -> Iterator[Unused]:
    """Those that vary, and have no visible way to the program, though others have."""
    template = spec.trial_template
    references = {each.name: each.reference for each in template.trial_parameters or ()}
    written = [text for _, text in template_texts(template)]
    used = {references.get(name, name) for text in written for name in PLACEHOLDER.findall(text)}
    if template.config:
        used.update(configured_parameters(spec))
    # A template with no parameter in it can only be reading them from the environment.
    elif used.isdisjoint(each.name for each in spec.parameters):
        return
    if template.reads_params or any("TUNERY_PARAMS" in text for text in written):
        return
    conditions = spec.parameter_conditions or ()
    # Such a parameter acts through those that it switches on and off.
    used.update(each.when for each in conditions)
    special = {each.parameter for each in conditions if not template.config}
    special.update(each.value for each in spec.algorithm.algorithm_settings if each.name == "resource_name")
    for index, parameter in enumerate(spec.parameters):
        space = parameter.feasible_space
        varies = len(set(space.values)) > 1 if space.values else space.min != space.max
        if varies and parameter.name not in used:
            yield Unused(parameter.name, f"spec.parameters[{index}].name", parameter.name in special)


def _source_faults(template: TrialTemplate) -> Iterator[Fault]:
    sources = {
        "command": template.command,
        "trialSpec": template.trial_spec,
        "configMap": template.config_map,
    }
    given = [name for name, source in sources.items() if source is not None]
    if len(given) != 1:
        yield Fault(
            PATH, f"give one of command, trialSpec and configMap; it has {' and '.join(given) or 'none'}"
        )
    elif template.command is None:
        for name in short_form_fields(template):
            yield Fault(
                f"{PATH}.{name}", f"goes with command; with {given[0]}, set it on the container there"
            )


def _condition_faults(template: TrialTemplate) -> Iterator[Fault]:
    kind = (template.trial_spec or {}).get("kind")
    for name, condition, example in (
        ("successCondition", template.success_condition, "Succeeded"),
        ("failureCondition", template.failure_condition, "Failed"),
    ):
        if condition is not None:
            try:
                gjson.check(condition)
            except gjson.InvalidPath as invalid:
                yield Fault(f"{PATH}.{name}", str(invalid))
        elif isinstance(kind, str) and kind.lower() != "job":
            yield Fault(
                f"{PATH}.{name}",
                f"is missing, and the kind {kind} has no default: give a GJSON path, such as "
                f'status.conditions.#(type=="{example}")#|#(status=="True")#',
            )
        elif kind == "Job" and "." in str((template.trial_spec or {}).get("apiVersion")):
            yield Fault(f"{PATH}.{name}", "is missing, and only the Job of batch/v1 has a default")


def _reference_faults(spec: ExperimentSpec) -> Iterator[Fault]:
    template, assigned = spec.trial_template, assigned_names(spec)
    seen: set[str] = set()
    for index, parameter in enumerate(template.trial_parameters or ()):
        path, reference = f"{PATH}.trialParameters[{index}]", parameter.reference
        if parameter.name in seen:
            yield Fault(f"{path}.name", f"{shown(parameter.name)} is used twice: rename or remove one")
        elif not PLACEHOLDER.fullmatch(f"${{trialParameters.{parameter.name}}}"):
            yield Fault(f"{path}.name", f"{shown(parameter.name)} cannot hold braces: give the bare name")
        seen.add(parameter.name)
        if is_about_the_trial(reference):
            if problem := _detail_problem(reference, template):
                yield Fault(f"{path}.reference", problem)
        elif assigned is not None and reference not in assigned:
            yield Fault(
                f"{path}.reference", f"{shown(reference)} is not a parameter{_hint(reference, assigned)}"
            )


def _detail_problem(reference: str, template: TrialTemplate) -> str:
    if keyed := re.fullmatch(r"\$\{trialSpec\.(Labels|Annotations)\[(.+)\]\}", reference):
        if template.config_map or trial_detail(reference, template.trial_spec or {}) is not None:
            return ""
        return f"trialSpec.metadata.{keyed[1].lower()} has no key {shown(keyed[2])}: add it there"
    complete: dict[str, Any] = {"kind": "", "apiVersion": "", "metadata": {"name": "", "namespace": ""}}
    if reference != CONFIG and trial_detail(reference, complete) is None:
        return (
            f"{reference} is unknown: use Name, Namespace, Kind, APIVersion, Config, Labels[KEY] or "
            "Annotations[KEY]"
        )
    return ""


def _placeholder_faults(spec: ExperimentSpec) -> Iterator[Fault]:
    template, assigned = spec.trial_template, assigned_names(spec)
    references = {each.name: each.reference for each in template.trial_parameters or ()}
    known = dict.fromkeys([*references, *(assigned or ())])
    for path, text in template_texts(template):
        for name in dict.fromkeys(PLACEHOLDER.findall(text)):
            if assigned is not None and name not in known:
                yield Fault(path, f"${{trialParameters.{name}}} names no parameter{_hint(name, list(known))}")
        rest = PLACEHOLDER.sub(" ", text).replace(CONFIG, " ")
        if almost := _ALMOST_A_PLACEHOLDER.search(rest):
            way_out = "write ${trialParameters.NAME}"
            if almost[0].lower().rstrip(" )}").endswith(".config"):
                way_out = f"write {CONFIG}"
            elif almost[1].lower() == "spec":
                way_out = f"make it the reference of an entry in trialParameters, and {way_out}"
            yield Fault(path, f"{shown(almost[0])} is not a placeholder: {way_out}")
        elif _GO_TEMPLATE.search(rest):
            yield Fault(path, "holds a Go template, as in Katib's v1alpha3: write ${trialParameters.NAME}")
    for field in ("labels", "annotations"):
        for key, text in mapping_at(template.trial_spec, "metadata", field).items():
            names = PLACEHOLDER.findall(text) if isinstance(text, str) else []
            if f"${{trialSpec.{field.title()}[{key}]}}" in references.values() and any(
                is_about_the_trial(references.get(name, "")) for name in names
            ):
                path = f"{PATH}.trialSpec.metadata.{field}.{key}"
                yield Fault(path, "is referred to, so its own placeholders can name only parameters")


def _hint(name: str, known: list[str]) -> str:
    listed = ", ".join(known[:20]) + (", ..." if known[20:] else "")
    return did_you_mean(name, known[:100]) or f"; there are: {listed}"
