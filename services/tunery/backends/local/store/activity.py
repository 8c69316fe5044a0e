"""When something last ran for an experiment, so that `maxDuration` does not count the time since."""

import time
from contextlib import suppress
from datetime import UTC, datetime

from tunery.backends.local.store.home import ExperimentFolder
from tunery.backends.local.store.locks import is_locked
from tunery.spec.model.status import ExperimentStatus
from tunery.spec.model.trial import Trial
from tunery.timestamps import format_time, parse_time


def beat(folder: ExperimentFolder) -> None:
    """A controller that is killed cannot say when, so it says again and again that it still runs."""
    with suppress(OSError):
        folder.heartbeat.touch()


def last_active(folder: ExperimentFolder, status: ExperimentStatus, unfinished: list[Trial]) -> str:
    """When its last controller, or a trial that outlived that one, was last known to run."""
    records = [folder.attempt_record(trial.name, trial.status.attempt) for trial in unfinished]
    recorded = [status.start_time, *(each.last_update_time for each in status.conditions)]
    times = [parse_time(each).timestamp() for each in recorded if each]
    for path in (folder.heartbeat, *records):
        with suppress(FileNotFoundError):
            times.append(path.stat().st_mtime)
    latest = time.time() if any(map(is_locked, records)) else min(max(times), time.time())
    return format_time(datetime.fromtimestamp(int(latest), UTC))
