"""`tunery copy-checkpoint`, which the init container of a PBT trial runs."""

from pathlib import Path

HIDDEN = True


def command(folder: Path, trial: str, parent: str) -> None:
    """Make a trial's checkpoint folder in the experiment's: a copy of its parent's, if it names one."""
    from tunery.suggestion.checkpoints import copy_checkpoint, make_checkpoint_folder

    make_checkpoint_folder(folder, for_any_user=True)
    if parent:
        copy_checkpoint(folder / Path(parent).name, folder / trial, for_any_user=True)
    else:
        make_checkpoint_folder(folder / trial, for_any_user=True)
