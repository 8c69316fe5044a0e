"""Under Katib's controller, PBT's service lays out each new trial's checkpoint folder on a shared volume."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

from tunery.errors import InvalidInput
from tunery.suggestion.checkpoints import copy_checkpoint, make_checkpoint_folder
from tunery_algorithms.algorithm import Proposal

log = logging.getLogger(__name__)

VOLUME_VARIABLE = "TUNERY_CHECKPOINT_VOLUME"
_KATIB_VOLUME = "/opt/katib/data"


def prepare_checkpoints(experiment_name: str, proposals: Sequence[Proposal]) -> None:
    """Give each proposal the folder `<experiment>/<trial>`, as a copy of its parent's if it has one."""
    volume = Path(os.environ.get(VOLUME_VARIABLE) or _KATIB_VOLUME)
    if not volume.is_dir():
        log.warning(
            "no checkpoints are copied, since the volume is missing: set resumePolicy to FromVolume",
            extra={"volume": str(volume), "experiment": experiment_name},
        )
        return
    folder = volume / _one_folder(experiment_name, "experiment.name")
    for proposal in proposals:
        target = folder / _one_folder(proposal.trial_name, "trial_name")
        if proposal.parent:
            copy_checkpoint(folder / _one_folder(proposal.parent, "trials.name"), target, for_any_user=True)
        else:
            make_checkpoint_folder(target, for_any_user=True)


def _one_folder(name: str, field: str) -> str:
    if name in ("", ".", "..") or "/" in name or "\0" in name or len(name.encode()) > 255:
        raise InvalidInput(f"{field}: {name[:60]!r} cannot name a checkpoint folder; use a Kubernetes name")
    return name
