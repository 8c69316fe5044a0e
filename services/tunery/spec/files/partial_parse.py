"""Reads as much of a faulty Experiment as it can, so that the deeper checks report in the same run.

Each faulty field is taken out or given a placeholder. What the checks then say about it is not passed on.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from tunery.spec.model.experiment import Experiment
from tunery.spec.model.field_errors import Location, explain, intended_field, path_of
from tunery.spec.model.limits import MAX_PROBLEMS
from tunery_algorithms.faults import Fault

_ROUNDS = 8
_PLACEHOLDERS: dict[str, object] = {
    "type": "minimize",
    "value": "min",
    "parameterType": "categorical",
    "numLayers": 1,
    "operations": [],
} | {name: {} for name in ("metadata", "spec", "objective", "trialTemplate", "feasibleSpace", "graphConfig")}
# A fault at a path on the left makes the checks of the paths on the right meaningless. \1 is its group.
_CONSEQUENCES = (
    (r"(.*\.parameters\[\d+\])\.(?:parameterType|name)", (r"\1",)),
    (r"spec\.parameters(\[\d+\](\.name)?)?", ("spec.trialTemplate", "spec.algorithm.algorithmSettings")),
    (r"spec\.algorithm(\.algorithmName)?", ("spec.trialTemplate", "spec.algorithm", "spec.nasConfig")),
    (r"spec\.nasConfig.*", ("spec.nasConfig",)),
    (r"spec\.trialTemplate\.(trialParameters|primary).*", ("spec.trialTemplate",)),
    (r"(.*\.algorithmSettings\[\d+\]).*", (r"\1",)),
    (r"(spec\.(?:objective|metricsCollectorSpec))\..*(?:Name|kind).*", (r"\1",)),
)


@dataclass
class PartialParse:
    experiment: Experiment | None = None
    """Fit only to be checked, if there are faults."""
    faults: list[Fault] = field(default_factory=list)
    _unreliable: set[str] = field(default_factory=set)

    def trusts(self, fault: Fault) -> bool:
        """Whether a fault that was found in `experiment` is also in what the user wrote."""
        return not any(_within(fault.path, path) or _within(path, fault.path) for path in self._unreliable)

    def _mark_unreliable(self, path: str) -> None:
        self._unreliable.add(path)
        for pattern, affected in _CONSEQUENCES:
            if found := re.fullmatch(pattern, path):
                self._unreliable.update(map(found.expand, affected))


def _within(path: str, outer: str) -> bool:
    return path.startswith(outer) and path[len(outer) : len(outer) + 1] in ("", ".", "[")


def parse_partially(document: Mapping[str, Any]) -> PartialParse:
    result = PartialParse()
    data = _copy(document)
    replaced: list[str] = []
    for _ in range(_ROUNDS):
        try:
            result.experiment = Experiment.model_validate(data, by_name=False, by_alias=True)
            break
        except ValidationError as invalid:
            errors = invalid.errors(include_url=False)
        if len(errors) > MAX_PROBLEMS:
            result.faults += (explain(Experiment, error) for error in errors[: MAX_PROBLEMS + 1])
            break
        renamed: set[Location] = set()
        for error in sorted(errors, key=lambda error: error["type"] != "extra_forbidden"):
            location, path = error["loc"], path_of(error["loc"])
            if location in renamed:
                continue
            if not any(_within(path, outer) for outer in replaced):
                result.faults.append(explain(Experiment, error))
            if error["type"] == "extra_forbidden":
                renamed.update(_rename(data, location))
            else:
                _replace(data, location, error["type"])
                replaced.append(path)
                result._mark_unreliable(path)
    return result


def _copy(value: Any) -> Any:
    """Unlike `copy.deepcopy`, it parts what aliases share."""
    if isinstance(value, Mapping):
        return {key: _copy(item) for key, item in value.items()}
    return [_copy(item) for item in value] if isinstance(value, list) else value


def _holder(data: Any, location: Location) -> Any:
    """None where a validator has moved things, so that the location is not the input's."""
    try:
        for part in location[:-1]:
            data = data[part]
    except (LookupError, TypeError):
        return None
    return data


def _rename(data: Any, location: Location) -> list[Location]:
    holder = _holder(data, location)
    if not isinstance(holder, dict):
        return []
    value = holder.pop(location[-1], None)
    intended = intended_field(Experiment, location)
    if intended is None or intended in holder:
        return []
    holder[intended] = value
    return [(*location[:-1], intended)]


def _replace(data: Any, location: Location, kind: str) -> None:
    holder, last = _holder(data, location), location[-1]
    if isinstance(holder, list) and isinstance(last, int):
        holder[last] = {} if kind in ("model_type", "dict_type") else "1"
    elif isinstance(holder, dict) and kind == "missing":
        holder[last] = _copy(_PLACEHOLDERS.get(str(last), "unknown"))
    elif isinstance(holder, dict):
        holder.pop(last, None)
