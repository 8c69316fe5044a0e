"""What a backend needs to know about a trial's workload."""

import re
from collections.abc import Mapping
from typing import Any

from tunery.errors import InvalidInput
from tunery.spec.model.trial import TrialSpec
from tunery.spec.model.workload_kinds import pod_templates, primary_pod_templates

__all__ = ["expand_references", "pod_templates", "primary_container", "primary_pod_templates"]

_REFERENCE = re.compile(r"\$\$|\$\(([^)]*)\)")


def primary_container(trial_spec: TrialSpec) -> dict[str, Any]:
    """The container that trains, as part of `run_spec`. Not every kind describes one."""
    name = trial_spec.primary_container_name
    for pod in primary_pod_templates(trial_spec.run_spec, trial_spec.primary_pod_labels):
        for container in pod.containers:
            if name is None or container.get("name") == name:
                return container
    kind = trial_spec.run_spec.get("kind")
    wanted = f"a container named {name}" if name else "a container"
    raise InvalidInput(f"spec.trialTemplate: this {kind} has no pod template with {wanted}")


def expand_references(text: str, env: Mapping[str, str]) -> str:
    """As Kubernetes treats a command, an argument or a variable's value.

    `$(NAME)` becomes that variable, and stays as it is if there is none. `$$` becomes `$`.
    """
    # No reference begins after the last `)`. Searching there would take quadratic time.
    head, bracket, tail = text.rpartition(")")
    expanded = _REFERENCE.sub(
        lambda found: "$" if found[1] is None else env.get(found[1], found[0]), head + bracket
    )
    return expanded + tail.replace("$$", "$")
