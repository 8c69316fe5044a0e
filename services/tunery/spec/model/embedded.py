"""Kubernetes objects inside a manifest, which have no model here: gives their unquoted scalars a type."""

import math
import re
from typing import Annotated, Any

from pydantic import BeforeValidator

from tunery.spec.model.limits import MAX_DEPTH
from tunery.spec.model.scalars import Plain, as_decimal, as_flag, as_text, is_null, shown

# Where Kubernetes takes text, a scalar stays as typed. Elsewhere it is read as kubectl reads it.
_TEXT_FIELDS = frozenset({"command", "args", "name", "image", "key", "values", "workingDir", "subPath"})
_TEXT_MAPPINGS = frozenset({"labels", "annotations", "nodeSelector", "matchLabels", "limits", "requests"})
_LISTS_OF_NAMED_TEXT = frozenset({"env", "params", "parameters", "tolerations", "httpHeaders", "sysctls"})
_WHOLE_NUMBER_FIELDS = frozenset(
    {
        "activeDeadlineSeconds",
        "backoffLimit",
        "completions",
        "maxReplicas",
        "minReplicas",
        "numNodes",
        "numProcPerNode",
        "parallelism",
        "replicas",
        "slotsPerWorker",
    }
)
_OCTAL = re.compile(r"0o?([0-7]{1,20})")
_HEXADECIMAL = re.compile(r"0x[0-9a-fA-F]{1,16}")


def for_field(key: str, text: str) -> str | int:
    """A placeholder can only be written as text, but some fields refuse text."""
    return int(text) if key in _WHOLE_NUMBER_FIELDS and re.fullmatch(r"[0-9]{1,18}", text) else text


def _resolved(text: str) -> object:
    if (flag := as_flag(text)) is not None:
        return flag
    if octal := _OCTAL.fullmatch(text):
        return int(octal[1], 8)
    if _HEXADECIMAL.fullmatch(text):
        return int(text, 16)
    number = as_decimal(text)
    if number is None or not math.isfinite(number):
        return str(text)
    return int(number) if number == number.to_integral_value() else float(number)


def _typed(value: object, parent: str, key: str, depth: int) -> object:
    if depth > MAX_DEPTH:
        raise ValueError(f"is nested more than {MAX_DEPTH} levels deep")
    if isinstance(value, dict):
        return {
            as_text(name): None if is_null(item) else _typed(item, key, name, depth + 1)
            for name, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [_typed(item, parent, key, depth + 1) for item in value]
    if value is None:
        return None
    if key in _TEXT_FIELDS or parent in _TEXT_MAPPINGS or (key == "value" and parent in _LISTS_OF_NAMED_TEXT):
        return as_text(value)
    if isinstance(value, Plain):
        return None if is_null(value) else _resolved(value)
    if isinstance(value, str):
        return for_field(key, value)
    if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    raise ValueError(f"holds {shown(value)}, which JSON cannot carry")


def embedded(value: object, field: str = "") -> object:
    """Plain JSON values. `field` is what Kubernetes calls the place where the value goes."""
    return _typed(value, "", field, 0) if isinstance(value, dict | list | tuple) else value


Embedded = Annotated[dict[str, Any], BeforeValidator(lambda value: embedded(value))]
