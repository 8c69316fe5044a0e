"""An early stop for a trial that can end its own training, which is asked to and gets no signal.

A signal would also end its data loaders and its launcher, would put a limit on the time to save, and
could not be told from a pre-emption. This file's text is sent to clusters with that of `reporting`.
"""

from __future__ import annotations

import os
from collections.abc import Callable

from .reporting import report, reported

STOP_FILE = "TUNERY_STOP_FILE"
"""Names a file that is empty until the trial is asked to stop."""

STOPS_ITSELF = "tunery:stops-itself"
"""A point of this name tells the controller that the trial watches that file."""


class StopRequest:
    """Made as training begins. Every rank makes the same calls, and gets the same answers."""

    def __init__(self, is_leader: bool = True, from_leader: Callable[[bool], bool] | None = None) -> None:
        """`from_leader` gives each rank the value that rank 0 passed."""
        self._from_leader = from_leader
        self._path = os.environ.get(STOP_FILE, "") if is_leader else ""
        can_be_asked = os.path.exists(self._path)
        if can_be_asked and STOPS_ITSELF not in reported:
            report({STOPS_ITSELF: 1})
        # The other ranks may be on hosts that have neither the variable nor the file.
        self._can_be_asked = self._agreed(can_be_asked)

    def has_come(self) -> bool:
        return self._can_be_asked and self._agreed(self._is_written())

    def _agreed(self, value: bool) -> bool:
        return self._from_leader(value) if self._from_leader else value

    def _is_written(self) -> bool:
        try:
            return os.path.getsize(self._path) > 0
        except OSError:
            return False
