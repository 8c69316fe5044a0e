"""Gives an image what a trial uses of `tunery`, whether or not it has Tunery.

This file's text is sent to clusters in place of that of `pushing`, which needs gRPC.
"""

from __future__ import annotations

import sys
import types
from collections.abc import Mapping

from .. import callbacks
from .context import checkpoint_dir, params, trial_dir
from .reporting import report

# The image's Tunery may be of any release, so only its public name is used.
try:
    from tunery import report as _installed
except ImportError:
    sys.modules["tunery"] = types.ModuleType("tunery")
    _has_tunery = False
else:
    _has_tunery = True
sys.modules["tunery.callbacks"] = callbacks
vars(sys.modules["tunery"]).update(
    callbacks=callbacks, checkpoint_dir=checkpoint_dir, params=params, report=report, trial_dir=trial_dir
)


def push(values: Mapping[str, str]) -> None:
    if not _has_tunery:
        sys.exit(
            "the image has no Tunery, without which a function can report only to the collectors StdOut "
            "and File: install it in the image, or choose one of those"
        )
    _installed(dict(values))
