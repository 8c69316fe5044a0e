"""What `spec.suggestion.podTemplate` may hold. The API server checks the values.

It adjusts the suggestion pod. It cannot add a container, or give the pod an identity or a volume.
"""

from collections.abc import Iterator, Sequence

from tunery.spec.model.experiment import ExperimentSpec
from tunery.spec.model.scalars import shown
from tunery_algorithms.faults import Fault
from tunery_algorithms.text import did_you_mean

TEMPLATE_PATH = "spec.suggestion.podTemplate"
SUGGESTION, EARLY_STOPPING = "suggestion", "early-stopping"
"""The names of the pod's own containers."""

_FIELDS = {
    "metadata": ("labels", "annotations"),
    "spec": (
        *("tolerations", "nodeSelector", "affinity", "topologySpreadConstraints", "priorityClassName"),
        *("schedulerName", "runtimeClassName", "imagePullSecrets", "securityContext", "containers"),
    ),
}
# The chart's admission policy lets only someone who may create Deployments set anything but the first two.
_CONTAINER_FIELDS = (
    *("name", "resources", "image", "imagePullPolicy", "command", "args", "env", "securityContext"),
    *("startupProbe", "readinessProbe", "livenessProbe"),
)


def suggestion_pod_faults(spec: ExperimentSpec) -> Iterator[Fault]:
    for key, value in ((spec.suggestion and spec.suggestion.pod_template) or {}).items():
        path = f"{TEMPLATE_PATH}.{key}"
        if key not in _FIELDS:
            home = "metadata" if key in _FIELDS["metadata"] else "spec"
            yield Fault(path, f"a pod template has only metadata and spec: put it under {home}")
        elif not isinstance(value, dict | None):
            yield Fault(path, f"expected a mapping, got {shown(value)}")
        elif value:
            yield from _other_fields(path, value, _FIELDS[key])
            if key == "spec" and "containers" in value:
                yield from _container_faults(f"{path}.containers", value["containers"])
            if key == "metadata" and not isinstance(value.get("labels"), dict | None):
                yield Fault(f"{path}.labels", f"expected a mapping, got {shown(value['labels'])}")


def _container_faults(path: str, containers: object) -> Iterator[Fault]:
    if not (isinstance(containers, list) and containers):
        yield Fault(path, "must be a list of containers, or be left out")
        return
    for index, container in enumerate(containers):
        if isinstance(container, dict) and container.get("name") in (SUGGESTION, EARLY_STOPPING):
            yield from _other_fields(f"{path}[{index}]", container, _CONTAINER_FIELDS)
        else:
            yield Fault(
                f"{path}[{index}].name",
                f"write {SUGGESTION} or {EARLY_STOPPING} to change that container; none can be added",
            )


def _other_fields(path: str, written: dict[str, object], allowed: Sequence[str]) -> Iterator[Fault]:
    for name in written:
        if name not in allowed:
            hint = did_you_mean(name, allowed) or f"; it takes {', '.join(allowed)}"
            yield Fault(f"{path}.{name}", f"cannot be set on the suggestion pod{hint}")
