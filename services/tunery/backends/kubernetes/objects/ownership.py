"""Which operator an experiment belongs to, and which Trial the points under a name belong to.

The database knows trials by name only, and a copy keeps its name.
"""

from collections.abc import Iterable

from tunery.backends.kubernetes.api.resources import Object, owners
from tunery.backends.kubernetes.objects.saved_status import was_saved_by_another
from tunery.spec.model.document import Metadata

ORIGIN = "tunery/origin"
"""On a Trial: the namespace in which it was made. Katib and release 0.1.0 wrote none."""


def operator_of(experiment: Object) -> str | None:
    return (experiment.get("status") or {}).get("operator")


def is_restored(trial: Object, experiment: Object | None) -> bool:
    """It was created from a saved copy, and the operator has not taken it over yet."""
    if was_saved_by_another(trial):
        return True
    is_owned = experiment and any(each["uid"] == experiment["metadata"]["uid"] for each in owners(trial))
    return not (is_owned or trial.get("status"))


def origin(trial: Object) -> str | None:
    return trial["metadata"].get("annotations", {}).get(ORIGIN)  # type: ignore[no-any-return]


def is_copy(trial: Metadata) -> bool:
    return trial.annotations.get(ORIGIN, trial.namespace) != trial.namespace


def owner_among(namesakes: Iterable[Object]) -> Object | None:
    """The oldest that is where it was made. One that says so goes before one that does not say."""
    return min(
        (each for each in namesakes if origin(each) in (None, each["metadata"]["namespace"])),
        key=lambda each: (
            origin(each) is None,
            each["metadata"]["creationTimestamp"],
            each["metadata"]["namespace"],
        ),
        default=None,
    )
