"""An experiment's attempts as its folder shows them, for when its state cannot be read or written."""

import asyncio
from contextlib import suppress

from tunery.backends.local.store.home import ExperimentFolder
from tunery.backends.local.store.locks import is_locked
from tunery.backends.local.trials.attempt import Attempt

_POLL_SECONDS = 0.05


def live_attempts(folder: ExperimentFolder) -> list[Attempt]:
    return [Attempt(record, folder.output(record.stem)) for record in folder.records() if is_locked(record)]


async def interrupt_attempts(folder: ExperimentFolder, grace_seconds: float) -> None:
    """Returns once none runs. If the experiment goes on, their trials run again."""
    attempts = live_attempts(folder)
    for attempt in attempts:
        with suppress(OSError):
            attempt.stop(grace_seconds, interrupt=True)
    with suppress(TimeoutError):
        async with asyncio.timeout(grace_seconds):
            while attempts := [each for each in attempts if each.look().running]:
                await asyncio.sleep(_POLL_SECONDS)
    # On a full disk, the record may lack the time at which to kill it.
    for attempt in attempts:
        attempt.kill()
    with suppress(TimeoutError):
        async with asyncio.timeout(1):
            while any(each.look().running for each in attempts):
                await asyncio.sleep(_POLL_SECONDS)
