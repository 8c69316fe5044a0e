"""The controller's only source of time and of randomness, so that a test can replace both."""

import asyncio
import secrets
import time
from collections.abc import Callable
from typing import Protocol

from tunery.timestamps import now_text


class Timer(Protocol):
    def cancel(self) -> None: ...


class Clock:
    def now(self) -> str:
        """The time as a status spells it."""
        return now_text()

    def monotonic(self) -> float:
        return time.monotonic()

    def call_later(self, seconds: float, callback: Callable[[], object]) -> Timer:
        return asyncio.get_running_loop().call_later(seconds, callback)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    def fresh_seed(self) -> int:
        """For an experiment that states no `random_state`."""
        return secrets.randbits(31)
