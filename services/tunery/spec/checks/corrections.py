"""Edits of a template that let waiting trials start, and need no revision since they change no result."""

from collections.abc import Iterator, Sequence

from tunery.spec.checks.edits import Difference
from tunery.spec.model.experiment import Experiment

_PLACEMENT = frozenset(
    ("tolerations", "nodeSelector", "affinity", "topologySpreadConstraints", "priorityClassName")
) | {"resources", "resourcesPerNode", "imagePullSecrets", "imagePullPolicy"}
_IMAGE = "image"


def is_correction(stored: Experiment, differences: Sequence[Difference]) -> bool:
    """An image may be corrected only while none has run."""
    status = stored.status
    fields = _PLACEMENT if status.has_results or status.trials_running else _PLACEMENT | {_IMAGE}

    def corrects(difference: Difference) -> bool:
        steps = {step.partition("[")[0] for step in difference.path.split(".")}
        return difference.is_in("spec.trialTemplate") and not fields.isdisjoint(steps)

    return bool(differences) and all(map(corrects, differences))


def correctable(workload: object) -> Iterator[tuple[str, object]]:
    """The fields that a correction can change, in an order that does not depend on who stored them."""
    if isinstance(workload, list):
        for item in workload:
            yield from correctable(item)
    elif isinstance(workload, dict):
        for name, value in sorted(workload.items()):
            if name not in _PLACEMENT and name != _IMAGE:
                yield from correctable(value)
            elif value:
                yield name, value
