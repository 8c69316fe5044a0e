"""Gives each trial a random state of its own, which is the same in every run that has the same seed.

This file's text is sent to clusters with that of `worker`.
"""

from __future__ import annotations

import hashlib
import os
import sys
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from .on_import import when_imported

# By module: how to read the state of its global generator, and the function that seeds it.
_GENERATORS: dict[str, tuple[Callable[[Any], object], str]] = {
    "random": (lambda random: random.getstate(), "seed"),
    "numpy.random": (lambda random: random.get_state(legacy=False)["state"], "seed"),
    "torch": (lambda torch: bytes(torch.get_rng_state().tolist()), "manual_seed"),
}


def seeds_of_search(seed: object) -> dict[str, str]:
    """For the script to call. With no `seed`, each generator's follows from the state that it is in."""
    if seed is not None:
        return dict.fromkeys(_GENERATORS, str(seed))
    return {
        name: _digest(read(sys.modules[name])).hex() if name in sys.modules else os.urandom(8).hex()
        for name, (read, _) in _GENERATORS.items()
    }


def seed_trial(seeds: Mapping[str, str]) -> None:
    """By its parameters, and not by its place in the search, so that a retry or a rerun draws the same."""
    own = os.environ["TUNERY_PARAMS"], os.environ.get("TUNERY_SEED")
    for name, (_, function) in _GENERATORS.items():
        # A forked trial would otherwise draw what every other one draws.
        digest = _digest((name, seeds[name], own)) if name in seeds else os.urandom(4)
        when_imported(name, partial(_seed, function, int.from_bytes(digest[:4], "big")))


def _seed(function: str, number: int, module: object) -> None:
    getattr(module, function)(number)


def _digest(value: object) -> bytes:
    if isinstance(value, dict):
        value = [each.tobytes() if hasattr(each, "tobytes") else each for each in value.values()]
    return hashlib.sha256(ascii(value).encode()).digest()[:16]
