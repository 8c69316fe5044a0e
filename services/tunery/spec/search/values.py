"""The value that a parameter's text stands for.

A manifest says so by the parameter's type. `tune` also takes choices that no manifest can spell, such as
None or a tuple, and records the plain ones in an annotation of the experiment.
"""

import json
import numbers
import warnings
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from tunery.spec.model.experiment import Experiment
from tunery.spec.model.literals import NULLS, json_text, literal
from tunery.trial.nesting import Paths, flattened, nested
from tunery_algorithms.text import listed_number

CHOICES_ANNOTATION = "tunery/choices"
"""JSON, by parameter and then by text. A tuple is `{"tuple": [...]}`, a dict `{"dict": [[key, value]]}`."""
MAX_CHOICES_BYTES = 64 * 1024
"""Kubernetes allows an object 256 KiB of annotations, and the operator needs room for its own."""

NESTING_ANNOTATION = "tunery/nesting"
"""JSON: the keys that lead to each parameter of a space of nested dicts, by its dotted name."""

Choices = Mapping[str, Mapping[str, Any]]
"""By parameter, the Python object for each value, under `str` of what TUNERY_PARAMS holds for it."""


def typed_value(text: str, parameter_type: str) -> int | float | str:
    """A finite number for an int, double or discrete parameter, and otherwise the text."""
    number = None if parameter_type == "categorical" else listed_number(text)
    if number is None:
        return text
    if parameter_type != "double":
        with suppress(ValueError):
            return int(text)
    return number


def typed_parameters(experiment: Experiment, assignments: Mapping[str, str]) -> dict[str, Any]:
    """What TUNERY_PARAMS holds."""
    types = {each.name: each.parameter_type for each in experiment.spec.parameters}
    literals = _read_as_literals(experiment)
    if experiment.revision > 1 and types:
        # A revision may have dropped the parameter, and its type with it.
        literals |= assignments.keys() - types.keys()
    return {
        name: literal(text) if name in literals else typed_value(text, types.get(name, "categorical"))
        for name, text in assignments.items()
    }


def _read_as_literals(experiment: Experiment) -> set[str]:
    """A categorical value is text, unless its list holds null or the template has a config."""
    spec = experiment.spec
    names = {
        each.name
        for each in spec.parameters
        if (spec.trial_template.config and each.parameter_type == "categorical")
        or not set(NULLS).isdisjoint(each.feasible_space.values or ())
    }
    if not names or experiment.status.has_first_template_version:
        return set()
    return names - set(stored_choices(experiment))


def parameters_json(experiment: Experiment, assignments: Mapping[str, str]) -> str:
    """The text of TUNERY_PARAMS."""
    return json_text(typed_parameters(experiment, assignments))


def python_values(experiment: Experiment, assignments: Mapping[str, str], choices: Choices) -> dict[str, Any]:
    typed = typed_parameters(experiment, assignments)
    return {name: choices.get(name, {}).get(str(value), value) for name, value in typed.items()}


def value_texts(experiment: Experiment, values: Mapping[str, object]) -> dict[str, str]:
    """The inverse of `python_values`, with the stored choices."""
    choices, values = stored_choices(experiment), flattened(values, stored_paths(experiment))
    listed = {each.name: each.feasible_space.values or () for each in experiment.spec.parameters}
    texts = {name: choice_text(choices.get(name, {}), value) for name, value in values.items()}
    for name, value in values.items():
        # A manifest spells True as `true`, and `tune` lists a class or a function by its name.
        other = str(value).lower() if isinstance(value, bool) else getattr(value, "__name__", None)
        if other in listed.get(name, ()) and texts[name] not in listed[name]:
            texts[name] = str(other)
    return texts


def choice_text(choices: Mapping[str, Any], value: object) -> str:
    """A parameter's value as the manifest spells it."""
    for text, each in choices.items():
        if each is value or (type(each) is type(value) and (each == value) is True):
            return text
    if choices and not isinstance(value, str | numbers.Number):
        return getattr(value, "__name__", repr(value))
    return str(value)


def choices_annotations(choices: Choices) -> dict[str, str]:
    """Records each plain choice that is not its own text, for as long as there is room."""
    recorded: dict[str, dict[str, object]] = {}
    room = MAX_CHOICES_BYTES
    for name, values in choices.items():
        for text, value in values.items():
            if isinstance(value, str) and value == text and text not in NULLS:
                continue
            with suppress(TypeError, ValueError, RecursionError):
                entry = {text: _encoded(value)}
                size = len(json.dumps(entry if name in recorded else {name: entry}))
                if size <= room:
                    room -= size
                    recorded.setdefault(name, {}).update(entry)
    return {CHOICES_ANNOTATION: json.dumps(recorded)} if recorded else {}


def stored_choices(experiment: Experiment) -> Choices:
    """Empty for an experiment that came from a manifest. Reading them runs no code of the user's."""
    try:
        recorded = json.loads(experiment.metadata.annotations.get(CHOICES_ANNOTATION, "{}"))
        return {
            name: {text: _decoded(value) for text, value in values.items()}
            for name, values in recorded.items()
        }
    except (AttributeError, TypeError, ValueError, RecursionError):
        # The results matter more than their types.
        warnings.warn(
            f"the annotation {CHOICES_ANNOTATION} of {experiment.metadata.name} is damaged, so its choices "
            "are given as text; restore the annotation, or remove it",
            stacklevel=2,
        )
        return {}


def nesting_annotations(paths: Paths) -> dict[str, str]:
    return {NESTING_ANNOTATION: json.dumps(paths)} if paths else {}


def stored_paths(experiment: Experiment) -> Paths:
    """Empty if the annotation is damaged: the parameters then keep their dotted names."""
    with suppress(AttributeError, TypeError, ValueError, RecursionError):
        paths: Paths = json.loads(experiment.metadata.annotations.get(NESTING_ANNOTATION, "{}"))
        nested(dict.fromkeys(paths), paths)
        return paths
    return {}


def merged_choices(earlier: Choices, later: Choices) -> Choices:
    return {name: {**earlier.get(name, {}), **later.get(name, {})} for name in {**later, **earlier}}


def is_plain(value: object) -> bool:
    """Whether it is None, a bool, a number or text, or a tuple, list or dict of those. A subclass is not."""
    try:
        _encoded(value)
    except (TypeError, RecursionError):
        return False
    return True


def _encoded(value: Any) -> object:
    kind = type(value)
    if value is None or kind in (bool, int, float, str):
        return value
    if kind is list:
        return list(map(_encoded, value))
    if kind is tuple:
        return {"tuple": list(map(_encoded, value))}
    if kind is dict:
        return {"dict": [[_encoded(key), _encoded(each)] for key, each in value.items()]}
    raise TypeError(f"a {kind.__name__} is not a plain value")


def _decoded(value: object) -> object:
    match value:
        case list(items):
            return list(map(_decoded, items))
        case {"tuple": list(items)}:
            return tuple(map(_decoded, items))
        case {"dict": list(pairs)}:
            return {_decoded(key): _decoded(each) for key, each in pairs}
        case dict():
            raise ValueError("neither a tuple nor a dict")
    return value
