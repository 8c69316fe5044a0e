"""`${trialParameters.NAME}`: its syntax, and what each name stands for."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from tunery.spec.model.workload_kinds import mapping_at

PLACEHOLDER = re.compile(r"\$\{trialParameters\.([^{}\n]{1,255})\}")
_ABOUT_THE_TRIAL = re.compile(
    r"\$\{trialSpec\.(?:(Name|Namespace|Kind|APIVersion)|(Labels|Annotations)\[(.+)\])\}"
)


def is_about_the_trial(reference: str) -> bool:
    return reference.startswith("${trialSpec.")


def trial_detail(reference: str, workload: Mapping[str, Any]) -> str | None:
    """The value of a reference such as `${trialSpec.Name}`; None if the workload has no such thing."""
    found = _ABOUT_THE_TRIAL.fullmatch(reference)
    if found is None:
        return None
    if found[2]:
        value = mapping_at(workload, "metadata", found[2].lower()).get(found[3])
    elif found[1] in ("Name", "Namespace"):
        value = mapping_at(workload, "metadata").get(found[1].lower())
    else:
        value = workload.get("kind" if found[1] == "Kind" else "apiVersion")
    return value if isinstance(value, str) else None


def texts(value: object, path: str) -> Iterator[tuple[str, str]]:
    """Every place where a placeholder can stand, keys too, as its path and its text."""
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict):
        for key, item in value.items():
            inner = f"{path}.{key[:255]}"
            yield inner, key
            yield from texts(item, inner)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from texts(item, f"{path}[{index}]")
