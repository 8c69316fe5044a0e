"""Follows the trials in a state file. One that has ended is read again after a wish or a revision."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import closing
from pathlib import Path

from tunery.backends.local.store.state import StateFile
from tunery.spec.model.trial import Trial

_TRIALS_AT_ONCE = 25


class StateTracker:
    def __init__(self, path: Path, as_shown: Callable[[Trial], Trial]) -> None:
        self._as_shown = as_shown
        self._path = path
        self._ended: set[str] = set()
        self._unfinished: dict[str, Trial | None] = {}
        self._revision: int | None = None
        self._steering: object = None
        self._marks: set[tuple[str, object, object]] = set()

    async def changes(self) -> AsyncIterator[tuple[str, Trial | None]]:
        with closing(StateFile(self._path, only_read=True)) as state:
            names = state.trial_names()
            for name in self._marked_since(state) & self._ended:
                self._ended.remove(name)
                self._unfinished[name] = None
            for name in self._ended.union(self._unfinished).difference(names):
                yield name, None
                self._ended.discard(name)
                self._unfinished.pop(name, None)
            for count, name in enumerate([name for name in names if name not in self._ended], 1):
                stored = state.trial(name)
                trial = stored and self._as_shown(stored)
                if trial != self._unfinished.get(name):
                    yield name, trial
                self._unfinished[name] = trial
                if trial and trial.status.outcome and not trial.status.is_interrupted:
                    del self._unfinished[name]
                    self._ended.add(name)
                if count % _TRIALS_AT_ONCE == 0:
                    await asyncio.sleep(0)

    def _marked_since(self, state: StateFile) -> set[str]:
        """The experiment's status is written after the marks that it counts."""
        status = experiment.status if (experiment := state.experiment()) else None
        if status and status.revision != self._revision:
            self._revision = status.revision
            return set(self._ended)
        steering = status and status.wishes and (status.wishes, status.trials_replaced)
        if steering == self._steering:
            return set()
        before, self._marks = self._marks, state.trial_marks()
        self._steering = steering
        return {name for name, *_ in before ^ self._marks}
