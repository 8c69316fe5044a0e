"""Whether a manifest may continue the stored experiment of the same name."""

from tunery.errors import Refused
from tunery.spec.checks.edits import frozen_differences
from tunery.spec.model.experiment import Experiment


def check_resubmission(stored: Experiment, new: Experiment) -> None:
    """`warmStart` may be left out, since its file may be gone: the stored one stays in force."""
    name = stored.metadata.name
    if new.spec.warm_start is None:
        new = new.model_copy(
            update={"spec": new.spec.model_copy(update={"warm_start": stored.spec.warm_start})}
        )
    if stored.metadata.deletion_timestamp:
        raise Refused(f"{name} is being deleted; `tunery delete {name}` finishes that")
    if differences := frozen_differences(stored, new):
        listed = "".join(f"\n  {difference}" for difference in differences)
        raise Refused(
            f"{name} exists already, and this manifest differs in more than its budgets:{listed}\n"
            f"Give it another name, or remove the old one with `tunery delete {name}`."
            + _offer(stored, differences)
        )


def _offer(stored: Experiment, differences: list[str]) -> str:
    if all(each.startswith("spec.warmStart") for each in differences):
        return "\nA warm start is fixed when the experiment begins. To go on as it began, remove warmStart."
    if not stored.status.trials_succeeded + stored.status.trials_early_stopped:
        return ""
    return (
        "\nUnder another name, it can learn from the old one's results: add "
        f"`warmStart: {{experiment: {stored.metadata.name}}}` to its spec."
    )
