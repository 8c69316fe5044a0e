"""Shares this machine's GPUs among trials, so that none is used by two.

A claim is a file lock that the trial's processes inherit. It holds across experiments and homes, outlives
the controller, and ends with the trial however that ends.
"""

import functools
import os
import re
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from tunery.backends.local.store.locks import try_lock
from tunery.errors import InvalidInput
from tunery.spec.model.trial import TrialSpec
from tunery.spec.model.workload_kinds import mapping_at
from tunery.spec.template.workload import primary_container

_RESOURCE = "nvidia.com/gpu"


def gpus_wanted(spec: TrialSpec) -> int:
    container = primary_container(spec)
    stated = mapping_at(container, "resources", "requests") | mapping_at(container, "resources", "limits")
    count = str(stated.get(_RESOURCE, 0))
    if not count.isdecimal():
        raise InvalidInput(f"spec.trialTemplate: {_RESOURCE} must be a whole number, got {count}")
    return int(count)


def visible_gpus() -> list[str]:
    """The GPUs that this process may use, as CUDA_VISIBLE_DEVICES names them."""
    stated = os.environ.get("CUDA_VISIBLE_DEVICES")
    if stated is None:
        return list(_installed().values())
    names = [name.strip() for name in stated.split(",")]
    return list(dict.fromkeys(name for name in names if re.fullmatch(r"\d+|(GPU|MIG)-[\w/-]+", name)))


@functools.cache
def _installed() -> dict[str, str]:
    """Each GPU's index, by its UUID."""
    if program := shutil.which("nvidia-smi"):
        with suppress(OSError, subprocess.SubprocessError):
            listing = subprocess.run([program, "-L"], capture_output=True, text=True, timeout=30).stdout
            return {uuid: index for index, uuid in re.findall(r"^GPU (\d+):.*UUID: ([\w-]+)", listing, re.M)}
    return {}


def claim_gpus(count: int) -> dict[str, int]:
    """That many free GPUs, each with the descriptor that holds it; or none at all."""
    folder = Path(tempfile.gettempdir()) / f"tunery-gpus-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise InvalidInput(f"{folder} belongs to another user: remove it, or set TMPDIR")
    claimed: dict[str, int] = {}
    for name in visible_gpus():
        lock = try_lock(folder / _installed().get(name, name).replace("/", "-"))
        if lock is not None:
            claimed[name] = lock
            if len(claimed) == count:
                return claimed
    for lock in claimed.values():
        os.close(lock)
    return {}
