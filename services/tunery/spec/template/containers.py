"""Finds the containers in a workload of any kind, by their shape."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from tunery.spec.model.experiment import TrialTemplate
from tunery.spec.model.workload_kinds import pod_templates

SHORT_FORM_CONTAINER = "training-container"
_BESIDE_THE_TRAINING = frozenset({"initContainers", "sidecars"})


class Container(NamedTuple):
    path: str
    fields: dict[str, Any]
    """Part of the workload, not a copy."""
    trains: bool

    def words(self, field: str) -> list[str]:
        """`command` or `args`; empty unless it is a list of text."""
        words = self.fields.get(field)
        return words if isinstance(words, list) and all(isinstance(word, str) for word in words) else []


def short_form_fields(template: TrialTemplate) -> dict[str, Any]:
    fields = {
        "image": template.image,
        "command": template.command,
        "env": template.env,
        "resources": template.resources,
        "workingDir": template.working_dir,
    }
    return {name: value for name, value in fields.items() if value is not None}


def _shaped_like_containers(value: object, path: str, key: str) -> Iterator[tuple[str, str, dict[str, Any]]]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _shaped_like_containers(item, f"{path}[{index}]", key)
    elif isinstance(value, dict):
        if "command" in value or "args" in value or "env" in value:
            yield path, key, value
        for name, item in value.items():
            # A probe's or a hook's `exec` has a command too.
            if isinstance(item, dict | list) and name not in ("exec", "metadata"):
                yield from _shaped_like_containers(item, f"{path}.{name[:255]}", name)


def containers(workload: dict[str, Any], primary_name: str | None, path: str = "") -> list[Container]:
    """Those that have a command, arguments or variables."""
    # Argo, Tekton and TrainJob name a pod's containers by rules of their own.
    named_here = bool(pod_templates(workload))
    return [
        Container(
            where,
            fields,
            trains=key not in _BESIDE_THE_TRAINING and (not named_here or fields.get("name") == primary_name),
        )
        for where, key, fields in _shaped_like_containers(workload, path, "")
    ]
