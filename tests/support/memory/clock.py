"""A clock that moves only when a test says so."""

import asyncio
from datetime import UTC, datetime, timedelta

from tunery.controller.clock import Clock
from tunery.timestamps import format_time

EPOCH = datetime(2030, 1, 1, tzinfo=UTC)


class _Timer:
    def __init__(self, due, callback):
        self.due, self.callback = due, callback

    def cancel(self):
        self.callback = None


class ManualClock(Clock):
    def __init__(self):
        self._seconds = 0.0
        self._timers = []

    def now(self):
        return format_time(EPOCH + timedelta(seconds=int(self._seconds)))

    def monotonic(self):
        return self._seconds

    def call_later(self, seconds, callback):
        self._timers.append(timer := _Timer(self._seconds + seconds, callback))
        return timer

    async def sleep(self, seconds):
        over = asyncio.Event()
        self.call_later(seconds, over.set)
        await over.wait()

    def fresh_seed(self):
        return 7

    def advance(self, seconds):
        """Jump ahead, and then fire the timers that are due."""
        self._seconds += seconds
        due = sorted((each for each in self._timers if each.due <= self._seconds), key=lambda each: each.due)
        self._timers = [each for each in self._timers if each.due > self._seconds and each.callback]
        for timer in due:
            if timer.callback:
                timer.callback()
