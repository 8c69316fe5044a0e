"""Runs a handler for each key that is woken: one call at a time for a key, and keys side by side."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Hashable
from typing import Generic, TypeVar

from tunery.controller.clock import Clock, Timer
from tunery.errors import Conflict, TemporaryError

log = logging.getLogger(__name__)

K = TypeVar("K", bound=Hashable)

_FIRST_BACKOFF = 0.1
_MAX_BACKOFF = 10.0
_MAX_REST = 1.0


class KeyedQueue(Generic[K]):
    """The handler returns the seconds until it wants to be called again, if it does.

    One that raises is called again with backoff, and stops no other key.
    """

    def __init__(
        self,
        handler: Callable[[K], Awaitable[float | None]],
        clock: Clock,
        handled: Callable[[float, Exception | None], None] = lambda _seconds, _error: None,
    ) -> None:
        """`handled` is told how long after its first wake each call ended, and what it raised."""
        self._handled = handled
        self._handler = handler
        self._clock = clock
        self._woken: dict[K, float] = {}
        self._workers: dict[K, asyncio.Task[None]] = {}
        self._timers: dict[K, Timer] = {}
        self._failures: dict[K, int] = {}
        self._running = False

    def wake(self, key: K) -> None:
        """Have the handler called for this key. Wakes that come before that call count as one."""
        self._woken.setdefault(key, self._clock.monotonic())
        if self._running and key not in self._workers:
            self._workers[key] = asyncio.create_task(self._work(key))

    async def run(self) -> None:
        """Work until cancelled; by then no handler is running."""
        self._running = True
        try:
            for key in list(self._woken):
                self.wake(key)
            await asyncio.Future()
        finally:
            self._running = False
            pending: list[asyncio.Task[None] | Timer] = [*self._timers.values()]
            for each in (*pending, *self._workers.values()):
                each.cancel()
            await asyncio.gather(*self._workers.values(), return_exceptions=True)
            self._workers.clear()

    async def _work(self, key: K) -> None:
        delay = None
        while key in self._woken and self._running:
            woken_at = self._woken.pop(key)
            if timer := self._timers.pop(key, None):
                timer.cancel()
            delay = await self._handle(key, woken_at)
        del self._workers[key]
        if delay is not None and self._running:
            self._timers[key] = self._clock.call_later(delay, lambda: self.wake(key))

    async def _call(self, key: K, woken_at: float) -> float | None:
        try:
            delay = await self._handler(key)
        except Exception as error:
            self._handled(self._clock.monotonic() - woken_at, error)
            raise
        self._handled(self._clock.monotonic() - woken_at, None)
        return delay

    async def _handle(self, key: K, woken_at: float) -> float | None:
        try:
            delay = await self._call(key, woken_at)
        except Conflict:
            pass
        except (TemporaryError, OSError) as error:
            log.info("waiting", extra={"object": key, "cause": str(error)})
        except asyncio.CancelledError:
            # gRPC cancels the calls on a channel that is closed, and that is no reason to give up the key.
            if not self._running:
                raise
        except Exception:
            log.exception("reconcile failed", extra={"object": key})
        else:
            self._failures.pop(key, None)
            return delay
        failures = self._failures[key] = self._failures.get(key, 0) + 1
        backoff = min(_FIRST_BACKOFF * 2.0 ** min(failures - 1, 16), _MAX_BACKOFF)
        # A wake cuts the backoff short, but not to nothing: recording a failure may itself cause a wake.
        rest = min(backoff, _MAX_REST)
        await self._clock.sleep(rest)
        return backoff - rest
