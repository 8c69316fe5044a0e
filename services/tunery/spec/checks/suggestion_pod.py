"""The shape of `spec.suggestion.podTemplate`, as far as Tunery reads it. The API server checks the rest."""

from collections.abc import Iterator

from tunery.spec.model.experiment import ExperimentSpec
from tunery.spec.model.scalars import shown
from tunery_algorithms.faults import Fault

TEMPLATE_PATH = "spec.suggestion.podTemplate"
SUGGESTION, EARLY_STOPPING = "suggestion", "early-stopping"
"""The names of the pod's own containers."""


def suggestion_pod_faults(spec: ExperimentSpec) -> Iterator[Fault]:
    for key, value in ((spec.suggestion and spec.suggestion.pod_template) or {}).items():
        path = f"{TEMPLATE_PATH}.{key}"
        if key not in ("metadata", "spec"):
            home = "metadata" if key in ("labels", "annotations") else "spec"
            yield Fault(path, f"a pod template has only metadata and spec: put it under {home}")
        elif not isinstance(value, dict | None):
            yield Fault(path, f"expected a mapping, got {shown(value)}")
        elif key == "spec" and value and "containers" in value:
            yield from _container_faults(f"{path}.containers", value["containers"])


def _container_faults(path: str, containers: object) -> Iterator[Fault]:
    if not (isinstance(containers, list) and containers):
        yield Fault(path, "must be a list of containers, or be left out")
        return
    for index, container in enumerate(containers):
        name = container.get("name") if isinstance(container, dict) else None
        if not isinstance(name, str) or not (name in (SUGGESTION, EARLY_STOPPING) or "image" in container):
            yield Fault(
                f"{path}[{index}].name",
                f"write {SUGGESTION} or {EARLY_STOPPING} to change that container, or give a name and an "
                "image to add one",
            )
