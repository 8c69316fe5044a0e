"""Whether a manifest may continue the stored experiment of the same name."""

from tunery.errors import Refused
from tunery.spec.changes import frozen_differences
from tunery.spec.experiment import Experiment


def check_resubmission(stored: Experiment, new: Experiment) -> None:
    name = stored.metadata.name
    if stored.metadata.deletion_timestamp:
        raise Refused(f"{name} is being deleted; `tunery delete {name}` finishes that")
    if differences := frozen_differences(stored, new):
        listed = "".join(f"\n  {difference}" for difference in differences)
        raise Refused(
            f"{name} exists already, and this manifest differs in more than its budgets:{listed}\n"
            f"Give it another name, or remove the old one with `tunery delete {name}`."
        )
