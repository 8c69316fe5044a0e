"""`tunery prepare-trial-folder`, which the init container of a trial with a folder of its own runs."""

from contextlib import suppress
from pathlib import Path

HIDDEN = True


def command(folder: Path, trial: str, paths: list[str], first_attempt: int = 0, parent: str = "") -> None:
    """Make a trial's folder in the experiment's, with these folders in it."""
    from tunery.backends.trial_folder import checkpoint_mark, prepare_on_volume

    prepare_on_volume(folder / trial, paths, first_attempt, folder / Path(parent).name if parent else None)
    # The operator cannot see the volume, and reads this from the pod's status.
    with suppress(OSError), open("/dev/termination-log", "r+") as message:
        message.write(checkpoint_mark(folder / trial / "checkpoint"))
