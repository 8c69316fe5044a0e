"""The GPUs that this process may use, as the vendors' tools list them and their variables narrow them."""

import functools
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

_CUDA, _HIP, _ROCR = "CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"


class Gpu(NamedTuple):
    name: str
    """What the vendor's variable calls it."""
    id: str
    """Its UUID, if that is known. An index is no identity: each job of Slurm may have a GPU 0 of its own."""
    profile: str = ""
    """That of a MIG slice, such as `1g.5gb`."""


class Vendor(NamedTuple):
    variable: str
    visible: Callable[[], list[Gpu]]
    environment: Callable[[Sequence[str]], dict[str, str]]
    """The variables that give a trial the GPUs of these names."""


@functools.cache
def _listing(program: str, *arguments: str) -> str:
    if path := shutil.which(program):
        env = {name: value for name, value in os.environ.items() if name != _ROCR}
        with suppress(OSError, subprocess.SubprocessError):
            done = subprocess.run([path, *arguments], capture_output=True, env=env, timeout=30)
            return done.stdout.decode(errors="replace")
    return ""


def _stated(variable: str) -> list[str] | None:
    if variable not in os.environ:
        return None
    names = (name.strip() for name in os.environ[variable].split(","))
    return [name for name in names if re.fullmatch(r"[0-9]+|(GPU|MIG)-[\w/-]+", name)]


def _named(name: str, listed: Sequence[Gpu]) -> Gpu:
    """A UUID may be cut short. A GPU that no tool lists is taken at the user's word."""
    found = (
        each for each in listed if name == each.name or (not name.isdecimal() and each.id.startswith(name))
    )
    return next(found, Gpu(name, name))._replace(name=name)


def _distinct(gpus: Sequence[Gpu]) -> list[Gpu]:
    return list({gpu.id: gpu for gpu in gpus}.values())


def _nvidia() -> list[Gpu]:
    cards: list[Gpu] = []
    slices: dict[str, list[Gpu]] = {}
    for line in _listing("nvidia-smi", "-L").splitlines():
        if card := re.match(r"GPU ([0-9]+):.*\(UUID: ([\w-]+)\)", line):
            cards.append(Gpu(card[1], card[2]))
        elif cards and (part := re.match(r"\s+MIG (\S+)\s+Device.*\(UUID: ([\w/-]+)\)", line)):
            slices.setdefault(cards[-1].id, []).append(Gpu(part[2], part[2], part[1]))
    if (names := _stated(_CUDA)) is not None:
        listed = [*cards, *(each for parts in slices.values() for each in parts)]
        cards = [_named(name, listed) for name in names]
    # Beside a card that is sliced, CUDA does not count as nvidia-smi does.
    cards = [card._replace(name=card.id) for card in cards] if slices else cards
    return _distinct([each for card in cards for each in slices.get(card.id, [card])])


def _nvidia_environment(names: Sequence[str]) -> dict[str, str]:
    # By default CUDA counts the fastest first, and nvidia-smi by their places on the bus.
    return {_CUDA: ",".join(names), "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}


def _amd() -> list[Gpu]:
    uuids = re.findall(r"^\s*Uuid:\s+(GPU-\w+)", _listing("rocminfo"), re.M)
    # A card that has no UUID shows GPU-XX.
    gpus = [Gpu(str(at), f"amd-{at}" if uuid == "GPU-XX" else uuid) for at, uuid in enumerate(uuids)]
    if (names := _stated(_ROCR)) is not None:
        gpus = [_named(name, gpus) for name in names]
    # HIP then chooses among those, by either variable.
    if (names := _stated(_HIP if _HIP in os.environ else _CUDA)) is not None:
        by_place = {str(at): gpu for at, gpu in enumerate(gpus)}
        gpus = [gpu for name in names for at, gpu in by_place.items() if name in (at, gpu.id)]
    return _distinct(gpus)


def _amd_environment(names: Sequence[str]) -> dict[str, str]:
    return {_ROCR: ",".join(names)} | dict.fromkeys((_HIP, _CUDA), ",".join(map(str, range(len(names)))))


NVIDIA = Vendor(_CUDA, _nvidia, _nvidia_environment)
AMD = Vendor(_ROCR, _amd, _amd_environment)
