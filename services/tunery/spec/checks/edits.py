"""What may and may not change once an experiment has trials."""

import hashlib
import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from tunery.spec.model.editable import editable_fields
from tunery.spec.model.experiment import Experiment, ExperimentSpec
from tunery.spec.model.scalars import as_decimal
from tunery.spec.template.config import config_settings

EDITABLE_FIELDS = tuple(editable_fields(ExperimentSpec))
"""The fields of `spec` that may be edited, as a manifest spells them."""

_LISTS_BY_NAME = ("algorithmSettings", "metricStrategies", "trialParameters")


class Difference(NamedTuple):
    path: str
    was: Any
    now: Any

    def is_in(self, *paths: str) -> bool:
        return any(self.path == each or self.path.startswith((f"{each}.", f"{each}[")) for each in paths)

    def __str__(self) -> str:
        return f"{self.path}: was {_shown(self.was)}, now {_shown(self.now)}"


def frozen_differences(stored: Experiment, new: Experiment) -> list[Difference]:
    """Each field that differs in meaning and may not be edited, with both values."""
    if stored.spec == new.spec:
        return []
    was, now = _meaning(stored), _meaning(new)
    # Katib and release 0.1.0 wrote a strategy for every metric, which the user's manifest need not have.
    # One that nobody chose follows from the objective's name and direction, which are compared themselves.
    before, after = stored.spec.objective, new.spec.objective
    for strategies in (was["objective"]["metricStrategies"], now["objective"]["metricStrategies"]):
        for name in list(strategies):
            if before.strategy(name) == before.default_strategy(name) and not after.stated_strategy(name):
                del strategies[name]
    return list(_differences("spec", was, now))


def _meaning(experiment: Experiment) -> dict[str, Any]:
    spec = {name: value for name, value in experiment.spec.to_dict().items() if name not in EDITABLE_FIELDS}
    for field in ("revision", "revisions"):
        spec.pop(field, None)
    spec["objective"]["additionalMetricNames"] = sorted(experiment.spec.objective.metric_names[1:])
    spec["trialTemplate"]["trialParameters"] = [
        {"name": each.name, "value": each.reference}
        for each in experiment.spec.trial_template.trial_parameters or ()
        if each.name != each.reference
    ]
    # It changes what is checked, and not what runs.
    spec["trialTemplate"].pop("readsParams", None)
    if experiment.spec.trial_template.config_text:
        spec["trialTemplate"]["configText"] = config_settings(experiment.spec.trial_template)
    # kubectl respells numbers.
    spec["initialPoints"] = [_normalized(point) for point in spec.get("initialPoints", ())] or None
    spec["parameterConditions"] = [_normalized(each) for each in spec.get("parameterConditions", ())] or None
    if warm_start := spec.get("warmStart"):
        warm_start.pop("csv", None)
        warm_start.pop("ignore", None)
        for field in ("defaults", "keep"):
            warm_start[field] = _normalized(warm_start.get(field, {}))
        if isinstance(warm_start.get("experiment"), list):
            warm_start["experiment"] = ", ".join(warm_start["experiment"])
        if results := [[each["parameters"], each["metrics"]] for each in warm_start.get("results", ())]:
            digest = hashlib.sha256(json.dumps(_normalized(results), sort_keys=True).encode()).hexdigest()
            warm_start["results"] = f"{len(results)} results with the checksum {digest[:8]}"
    for section in spec.values():
        for field in _LISTS_BY_NAME:
            if isinstance(section, dict) and field in section:
                section[field] = {each["name"]: each["value"] for each in section[field]}
    objective = experiment.spec.objective
    if not objective.additional_objectives:
        name = objective.objective_metric_name
        spec["objective"]["metricStrategies"][name] = objective.strategy(name)
    return spec


def _normalized(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _normalized(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_normalized(item) for item in value]
    return value if as_decimal(value) is None else repr(float(value)).removesuffix(".0")


def _differences(path: str, was: Any, now: Any) -> Iterator[Difference]:
    if isinstance(was, dict) and isinstance(now, dict):
        for key in was | now:
            yield from _differences(f"{path}.{key}", was.get(key), now.get(key))
    elif isinstance(was, list) and isinstance(now, list) and (len(was) == len(now) or _holds_mappings(was)):
        for index in range(max(len(was), len(now))):
            pair = (items[index] if index < len(items) else None for items in (was, now))
            yield from _differences(f"{path}[{index}]", *pair)
    elif was != now and not _same_setting(path, was, now):
        yield Difference(path, was, now)


def _holds_mappings(items: list[Any]) -> bool:
    return any(isinstance(item, dict) for item in items)


def _same_setting(path: str, was: Any, now: Any) -> bool:
    if ".algorithmSettings." not in path or was is None or now is None:
        return False
    number = as_decimal(str(was))
    return number is not None and number == as_decimal(str(now))


def _shown(value: Any) -> str:
    if value is None:
        return "not set"
    plain = isinstance(value, str) and value.isprintable() and value and value == value.strip()
    text: str = value if plain else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 120 else f"{text[:117]}..."
