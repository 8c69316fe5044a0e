"""Under Katib's controller, PBT's service lays out each new trial's checkpoint folder on a shared volume."""

import os
import secrets
from collections.abc import Sequence
from pathlib import Path

from tunery.errors import InvalidInput, Refused, TemporaryError
from tunery.in_cluster import SERVICE_ACCOUNT
from tunery.suggestion.checkpoints import copy_checkpoint, make_checkpoint_folder
from tunery_algorithms.algorithm import Proposal

VOLUME_VARIABLE = "TUNERY_CHECKPOINT_VOLUME"
_KATIB_VOLUME = "/opt/katib/data"
_IDENTITY = ".identity"


class KatibVolume:
    """One experiment's folder on the volume."""

    def __init__(self, experiment_name: str, *, is_new: bool) -> None:
        """`is_new`: the experiment has no trial yet."""
        volume = Path(os.environ.get(VOLUME_VARIABLE) or _KATIB_VOLUME)
        self._is_new = is_new
        if not volume.is_dir():
            raise Refused(
                f"there is no volume at {volume}, so no trial could start from its parent's checkpoint: "
                f"set spec.resumePolicy to FromVolume, or {VOLUME_VARIABLE} to where the volume is mounted"
            )
        self._folder = volume / _one_folder(experiment_name, "experiment.name")

    def scope(self) -> str:
        """Differs between experiments of one name. The DB manager knows trials by their names alone."""
        namespace = SERVICE_ACCOUNT / "namespace"
        try:
            identity = self._identity(self._folder)
            return f"{namespace.read_text() if namespace.is_file() else ''}/{identity}"
        except OSError as error:
            raise TemporaryError(
                f"cannot use the checkpoint folder {self._folder}: {error}", reason="CheckpointNotCopied"
            ) from error

    def _identity(self, folder: Path) -> str:
        file = folder / _IDENTITY
        # A volume can outlive its claim. What a new experiment finds saved there is an earlier one's.
        if not file.exists() or (self._is_new and any(folder.glob("*/*"))):
            folder.mkdir(exist_ok=True)
            file.write_text(secrets.token_hex(8))
        return file.read_text(errors="replace")

    def prepare_checkpoints(self, proposals: Sequence[Proposal]) -> None:
        """Give each proposal the folder `<experiment>/<trial>`, as a copy of its parent's if it has one."""
        for proposal in proposals:
            target = self._folder / _one_folder(proposal.trial_name, "trial_name")
            if proposal.parent:
                parent = self._folder / _one_folder(proposal.parent, "trials.name")
                copy_checkpoint(parent, target, for_any_user=True)
            else:
                make_checkpoint_folder(target, for_any_user=True)


def _one_folder(name: str, field: str) -> str:
    if name in ("", ".", "..") or "/" in name or "\0" in name or len(name.encode()) > 255:
        raise InvalidInput(f"{field}: {name[:60]!r} cannot name a checkpoint folder; use a Kubernetes name")
    return name
