"""How long a command waits for the process that runs an experiment, and what it says meanwhile."""

import asyncio
import logging
import time

from tunery.backends.local.store.home import ExperimentFolder
from tunery.backends.local.store.locks import holder
from tunery.backends.local.trials.attempts import live_attempts
from tunery.errors import TemporaryError
from tunery.spec.model.experiment import Experiment

log = logging.getLogger(__name__)

SECONDS = 15.0
"""Since the last progress, and not counting the trials' grace periods."""
_QUIET_SECONDS = 3.0
_POLL_SECONDS = 0.1


class Patience:
    def __init__(self, folder: ExperimentFolder, goal: str) -> None:
        """`goal` completes "the experiment is not ... yet"."""
        self._folder = folder
        self._goal = goal
        self._began = self._since = time.monotonic()
        self._progress: object = None
        self._has_told = False
        self._cause = ""

    async def lasts(self, experiment: Experiment | None = None, progress: object = None) -> bool:
        """Wait a moment. `progress` is anything that changes when the work gets on."""
        await asyncio.sleep(_POLL_SECONDS)
        now = time.monotonic()
        kill_times = [each.read().kill_at or 0 for each in live_attempts(self._folder)]
        grace = max(kill_times, default=0) - time.time()
        if grace > 0 or progress != self._progress:
            self._progress, self._since = progress, now
        if grace > 0:
            self._cause = f"its trials were told to end, and are killed in {grace:.0f} s"
        else:
            self._cause = self._why(experiment, has_trials=bool(kill_times))
        if not self._has_told and now - self._began > _QUIET_SECONDS:
            self._has_told = True
            log.warning("waiting: %s", self._cause)
        return now - self._since < SECONDS

    def _why(self, experiment: Experiment | None, *, has_trials: bool) -> str:
        process = f"process {holder(self._folder.lock)}, which runs {self._folder.name},"
        if self._folder.silent_seconds() > _QUIET_SECONDS:
            return f"{process} does not respond. If it is suspended, as by Ctrl-Z, continue it or kill it"
        if experiment and (waiting := experiment.status.true_condition("Waiting")):
            return waiting.message
        if experiment and experiment.metadata.deletion_timestamp:
            return f"{process} is removing its trials and their points"
        if experiment and experiment.status.outcome and experiment.status.trials_active and not has_trials:
            return f"{process} is storing the last points of its trials"
        return f"{process} is still at work"

    def exhausted(self) -> TemporaryError:
        return TemporaryError(f"{self._folder.name} is not {self._goal} yet: {self._cause}")
