"""Our own objects by their public names, which alone stay the same from one release to the next."""

import dataclasses
from typing import Any

import tunery
from tunery.sdk.space import Choice, Range

_BY_DISTRIBUTION = {
    "uniform": "uniform",
    "logUniform": "log_uniform",
    "normal": "normal",
    "logNormal": "log_normal",
}


def is_ours(module_name: str | None) -> bool:
    return (module_name or "").partition(".")[0] == "tunery"


def public_name(value: object) -> str | None:
    """The name in `tunery` of a function or class, if it has one."""
    if not callable(value) or not is_ours(getattr(value, "__module__", None)):
        return None
    name = getattr(value, "__name__", "")
    return name if name in tunery.__all__ and getattr(tunery, name) is value else None


def public_call(value: Range | Choice) -> tuple[str, dict[str, Any]]:
    """The function in `tunery` that makes this dimension, and its keyword arguments."""
    fields = {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
    given = {name: each for name, each in fields.items() if each is not None}
    if isinstance(value, Choice):
        return "choice", given
    is_integer, distribution = given.pop("parameter_type") == "int", given.pop("distribution")
    if is_integer:
        return "integer", given | {"log": distribution == "logUniform"}
    return _BY_DISTRIBUTION[distribution], given
