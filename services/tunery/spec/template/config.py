"""`trialTemplate.config`: the user's YAML or JSON file, with a trial's values at their dotted names."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

from tunery.spec.model.experiment import ExperimentSpec, TrialTemplate
from tunery.spec.model.literals import literal
from tunery.spec.model.scalars import as_flag
from tunery.spec.template.config_tree import ConfigTree, Route
from tunery_algorithms.text import listed_number

CONFIG = "${trialSpec.Config}"
CONFIG_FOLDER = "/etc/tunery/config"
"""Where a pod has the copy. On one machine this path is moved into the trial's folder."""


def config_name(template: TrialTemplate) -> str:
    """The copy keeps the file's name, which programs may read a meaning into."""
    return re.sub(r"[^\w.-]", "_", PurePosixPath(template.config or "").name, flags=re.ASCII)[-200:].lstrip(
        "."
    )


def config_paths(template: TrialTemplate) -> dict[str, str]:
    """What each way of writing the copy's path is replaced with."""
    aliases = (each.name for each in template.trial_parameters or () if each.reference == CONFIG)
    written = [CONFIG, *(f"${{trialParameters.{name}}}" for name in aliases)]
    return dict.fromkeys(written, f"{CONFIG_FOLDER}/{config_name(template)}")


def read_config(template: TrialTemplate) -> ConfigTree:
    """Raises InvalidInput."""
    return ConfigTree(template.config_text or "", is_json=config_name(template).lower().endswith(".json"))


def places(spec: ExperimentSpec, config: ConfigTree) -> dict[Route, str]:
    """The parameter for each place that is named after one, or after its entry in `trialParameters`."""
    routes = {".".join(route): route for route in config.values}
    names = {each.name: each.name for each in spec.parameters}
    aliases = spec.trial_template.trial_parameters or ()
    names |= {each.name: each.reference for each in aliases if each.reference in names}
    dotted = {re.sub(r"\[(\d+)\]", r".\1", name): meant for name, meant in names.items()}
    found = {routes[name]: meant for name, meant in dotted.items() if name in routes}
    # With `lr.value` as another name for `lr`, the mapping `lr` stays.
    around = {(route[:depth], meant) for route, meant in found.items() for depth in range(1, len(route))}
    return {route: meant for route, meant in found.items() if (route, meant) not in around}


def configured_parameters(spec: ExperimentSpec) -> set[str]:
    template = spec.trial_template
    return set(places(spec, read_config(template)).values()) if template.config_text else set()


def config_settings(template: TrialTemplate) -> dict[str, str]:
    """The file's scalars by their dotted names: what it means, whatever its layout and comments."""
    config = read_config(template)
    scalars = ((route, config.text_at(route)) for route in config.values)
    return {".".join(route): scalar[0] for route, scalar in scalars if scalar}


def trial_config(spec: ExperimentSpec, assignments: Mapping[str, str]) -> str:
    """An inactive parameter keeps the file's value, unless its condition has `otherwise`."""
    config = read_config(spec.trial_template)
    stated = {each.parameter: each.otherwise for each in spec.parameter_conditions or () if each.otherwise}
    values = {**stated, **assignments}
    types = {each.name: each.parameter_type for each in spec.parameters}
    for route, name in places(spec, config).items():
        if (text := values.get(name)) is not None:
            config.set(route, _typed(text, types[name], config.text_at(route)))
    return config.text()


def _typed(text: str, parameter_type: str, replaced: tuple[str, bool] | None) -> Any:
    """`replaced` is the file's own value if that is a scalar, and whether it is quoted."""
    if parameter_type != "categorical" and (number := listed_number(text)) is not None:
        is_whole = parameter_type != "double" and re.fullmatch(r"[-+]?[\d_]+", text)
        return int(text) if is_whole else number
    old, is_quoted = replaced or ("", False)
    # Where the file has "1.10" or "true" in quotes, the program wants text.
    if is_quoted and (literal(old) != old or old == "None"):
        return text
    if not is_quoted and as_flag(old) is not None and (flag := as_flag(text)) is not None:
        return flag
    return None if text == "None" else literal(text)
