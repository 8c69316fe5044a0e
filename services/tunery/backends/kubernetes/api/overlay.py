"""Laying one part of a pod's description over another."""

import copy
from typing import Any

from tunery.backends.kubernetes.api.resources import Object

# A volume may be mounted twice, so a mount is told apart by its path.
_IDENTITY = {"volumeMounts": "mountPath"}
# Of these, only one of several alternative fields may be set, so two are never mixed.
_TAKEN_WHOLE = {"env", "volumes", "startupProbe", "readinessProbe", "livenessProbe"}


def overlay(*layers: Object | None) -> Object:
    """Later layers win, and null removes.

    Maps are merged, and lists of named things by name. Tolerations add up. Other lists are replaced.
    """
    merged: Object = {}
    for layer in layers:
        for field, value in (layer or {}).items():
            if value is None:
                merged.pop(field, None)
            else:
                merged[field] = _merged(field, merged.get(field), value)
    return merged


def _merged(field: str, under: Any, over: Any) -> Any:
    if isinstance(under, dict) and isinstance(over, dict) and field not in _TAKEN_WHOLE:
        return overlay(under, over)
    if field == "tolerations" and isinstance(under, list) and isinstance(over, list) and over:
        return [*under, *(each for each in over if each not in under)]
    identity = _IDENTITY.get(field, "name")
    if not (_all_have(identity, under) and _all_have(identity, over)):
        return copy.deepcopy(over)
    named = {each[identity]: each for each in under}
    for each in over:
        named[each[identity]] = overlay(None if field in _TAKEN_WHOLE else named.get(each[identity]), each)
    return list(named.values())


def _all_have(identity: str, items: Any) -> bool:
    if not isinstance(items, list) or not items:
        return False
    return all(isinstance(each, dict) and isinstance(each.get(identity), str) for each in items)
