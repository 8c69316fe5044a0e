"""What a trial is given: its parameters and its folders.

This file's text is sent to clusters with that of `reporting`.
"""

from __future__ import annotations

import json
import os
import tempfile
from pathlib import Path
from typing import Any

function_arguments: dict[str, Any] = {}
"""Under `tune`, the parameters as the function gets them, with the objects that JSON cannot hold."""


def is_trial() -> bool:
    return "TUNERY_COLLECTOR" in os.environ


def params() -> dict[str, Any]:
    """The trial's parameters by name. Outside a trial there are none."""
    if function_arguments:
        return dict(function_arguments)
    # The variable holds a categorical value as text, and the text "false" would count as true.
    given = json.loads(os.environ.get("TUNERY_PARAMS") or "{}")
    return {name: value == "true" if value in ("true", "false") else value for name, value in given.items()}


def trial_dir() -> Path:
    """A folder that is this trial's alone. Outside a trial it is the working directory."""
    if given := os.environ.get("TUNERY_TRIAL_DIR"):
        return _made(Path(given))
    if is_trial():
        # A pod with no volume, whose working directory is seldom writable.
        return _made(Path(tempfile.gettempdir(), os.environ.get("KATIB_TRIAL_NAME", "trial")))
    return Path.cwd()


def checkpoint_dir() -> Path:
    """The folder that `resumable` and PBT carry over. Without them it is `checkpoint` in `trial_dir()`."""
    return _made(Path(os.environ.get("TUNERY_CHECKPOINT_DIR") or trial_dir() / "checkpoint"))


def _made(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return folder
