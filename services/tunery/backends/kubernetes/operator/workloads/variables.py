"""Gets a trial's variables into its pods, by whatever means its kind has."""

import json
from collections.abc import Iterator
from contextlib import suppress

import yaml

from tunery.backends.kubernetes.api.overlay import overlay
from tunery.backends.kubernetes.api.resources import Object
from tunery.backends.kubernetes.operator.own_containers import literal
from tunery.spec.model.workload_kinds import mapping_at, pod_templates

_BESIDE_THE_TRAINING = ("initContainers", "sidecars", "metadata")


def add_variables(workload: Object, variables: dict[str, str]) -> None:
    """In place."""
    kind, group = workload.get("kind"), str(workload.get("apiVersion"))
    if pods := pod_templates(workload):
        targets = [container for pod in pods for container in pod.containers]
    elif kind == "TrainJob":
        targets = [_made(workload, "spec", "trainer")]
    elif group.startswith("tekton.dev/"):
        # It reaches every step, also those of a task or a pipeline that is only referred to.
        is_nested = kind == "PipelineRun" and group == "tekton.dev/v1"
        targets = [_made(workload, "spec", *["taskRunTemplate"] * is_nested, "podTemplate")]
    else:
        targets = list(_containers(workload))
        if group.startswith("argoproj.io/"):
            _patch_argo_pods(_made(workload, "spec"), variables)
    for container in targets:
        _add(container, variables)


def _add(container: Object, variables: dict[str, str]) -> None:
    own = container.get("env") or []
    taken = {each.get("name") for each in own if isinstance(each, dict)}
    # Ours go first, so that the template's own can refer to them.
    ours = [{"name": name, "value": literal(value)} for name, value in variables.items() if name not in taken]
    container["env"] = [*ours, *own]


def _made(parent: Object, *keys: str) -> Object:
    for key in keys:
        parent[key] = mapping_at(parent, key)
        parent = parent[key]
    return parent


def _containers(value: object) -> Iterator[Object]:
    if (
        isinstance(value, dict)
        and isinstance(value.get("image"), str)
        and value.keys() & {"name", "command", "args", "env", "source"}
    ):
        yield value
    elif isinstance(value, dict):
        yield from _containers([item for key, item in value.items() if key not in _BESIDE_THE_TRAINING])
    elif isinstance(value, list):
        for item in value:
            yield from _containers(item)


def _patch_argo_pods(spec: Object, variables: dict[str, str]) -> None:
    """For templates that are only referred to. A patch that is not YAML until Argo fills it stays."""
    if "workflowTemplateRef" in spec or '"templateRef"' in json.dumps(spec):
        main: Object = {"name": "main"}
        _add(main, variables)
        with suppress(yaml.YAMLError):
            own = yaml.safe_load(str(spec.get("podSpecPatch") or "{}"))
            if isinstance(own, dict):
                spec["podSpecPatch"] = json.dumps(overlay({"containers": [main]}, own), default=str)
