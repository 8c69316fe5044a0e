"""Follows the trials in a state file."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import closing
from pathlib import Path

from tunery.backends.local.state import StateFile
from tunery.spec.trial import Trial

_TRIALS_AT_ONCE = 200


class StateTracker:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._told: dict[str, int] = {}

    async def changes(self) -> AsyncIterator[tuple[str, Trial | None]]:
        with closing(StateFile(self._path)) as state:
            versions = state.trial_versions()
            for name in self._told.keys() - versions.keys():
                yield name, None
                del self._told[name]
            changed = [name for name, version in versions.items() if self._told.get(name) != version]
            for count, name in enumerate(changed, 1):
                yield name, state.trial(name)
                self._told[name] = versions[name]
                if count % _TRIALS_AT_ONCE == 0:
                    await asyncio.sleep(0)
