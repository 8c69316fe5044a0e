"""Shares this machine's GPUs among trials, so that none is given out more than once over.

A claim is a file lock that the trial's processes inherit. It holds across experiments and homes, outlives
the controller, and ends with the trial however that ends. A whole GPU is the lock on the file of its id.
A fraction is a shared lock on that file, and the lock on a file `ID.share.THOUSANDTHS.N`.
"""

import fcntl
import itertools
import os
import tempfile
from pathlib import Path
from typing import NamedTuple

from tunery.backends.local.store.locks import is_locked, try_lock
from tunery.backends.local.trials.gpu_devices import AMD, NVIDIA, Gpu, Vendor
from tunery.errors import InvalidInput
from tunery.spec.model.scalars import shown
from tunery.spec.model.trial import TrialSpec
from tunery.spec.template.gpu_requests import WHOLE, gpu_requests, thousandths
from tunery.spec.template.workload import primary_container


class Demand(NamedTuple):
    vendor: Vendor
    profile: str
    """That of the MIG slices that it asks for, if it does."""
    thousandths: int

    @property
    def devices(self) -> int:
        return max(self.thousandths // WHOLE, 1)

    def trials_that_fit(self, gpus: int) -> int:
        return gpus // self.devices * max(WHOLE // self.thousandths, 1)


class Claim(NamedTuple):
    env: dict[str, str]
    locks: list[int]


def gpus_wanted(spec: TrialSpec) -> Demand | None:
    demands = {}
    for resource, stated in gpu_requests(primary_container(spec)).items():
        amount = thousandths(stated)
        if amount is None or (amount > WHOLE and amount % WHOLE):
            raise InvalidInput(
                f"spec.trialTemplate: {resource} must be a whole number, or a fraction of one GPU from 0.001 "
                f"up, such as 0.25; got {shown(stated)}"
            )
        if amount:
            vendor = AMD if resource.startswith("amd.") else NVIDIA
            demands[resource] = Demand(vendor, resource.partition("/mig-")[2], amount)
    if len(demands) > 1:
        raise InvalidInput(
            f"spec.trialTemplate: on this machine a trial gets one kind of GPU, and it asks for "
            f"{' and '.join(demands)}; keep one"
        )
    return next(iter(demands.values()), None)


def usable_gpus(wanted: Demand) -> list[Gpu]:
    """A manifest for a cluster's slices also runs on a machine that has none of that profile."""
    visible = wanted.vendor.visible()
    # Kubernetes writes the profile 1g.10gb+me as 1g.10gb.me.
    matching = [gpu for gpu in visible if wanted.profile and gpu.profile.replace("+", ".") == wanted.profile]
    return matching or visible


def claim_gpus(wanted: Demand) -> Claim | None:
    """None if too few are free. Fractions go to the GPU that is used least."""
    folder = Path(tempfile.gettempdir()) / f"tunery-gpus-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise InvalidInput(f"{folder} belongs to another user: remove it, or set TMPDIR")
    files = {
        gpu.name: folder / gpu.id.replace("/", "-")
        for gpu in usable_gpus(wanted)
        # Trials of version 0.1.0 hold the file of their GPU's index.
        if not (gpu.name.isdecimal() and gpu.name != gpu.id and is_locked(folder / gpu.name))
    }
    claimed: dict[str, list[int]] = {}
    for name in sorted(files, key=lambda name: _shared_out(files[name])):
        if locks := _lock(files[name], wanted.thousandths):
            claimed[name] = locks
            if len(claimed) == wanted.devices:
                return Claim(wanted.vendor.environment(list(claimed)), [*itertools.chain(*claimed.values())])
    for lock in itertools.chain(*claimed.values()):
        os.close(lock)
    return None


def _shared_out(file: Path) -> int:
    return sum(
        int(each.name.split(".")[2]) for each in file.parent.glob(f"{file.name}.share.*") if is_locked(each)
    )


def _lock(file: Path, amount: int) -> list[int]:
    if amount >= WHOLE:
        return [] if (whole := try_lock(file)) is None else [whole]
    locks = [os.open(file, os.O_RDWR | os.O_CREAT, 0o666)]
    try:
        fcntl.flock(locks[0], fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        pass
    else:
        shares = (try_lock(Path(f"{file}.share.{amount}.{number}")) for number in itertools.count())
        locks.append(next(share for share in shares if share is not None))
        # Counted only after taking, so that two who take at once cannot both overlook the other.
        if _shared_out(file) <= WHOLE:
            return locks
    for lock in locks:
        os.close(lock)
    return []
