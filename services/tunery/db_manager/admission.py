"""Bounds the calls in progress and the memory that they hold."""

import asyncio
from contextlib import suppress

from tunery.errors import Overloaded

MAX_CALLS = 2000
MAX_BYTES = 128 * 1024 * 1024

_MAX_WAITING_BYTES = 48 * 1024 * 1024
_PATIENCE_SECONDS = 45.0

POINT_OVERHEAD = 300
"""Bytes that Python's objects add to a point's size on the wire."""


class Admission:
    def __init__(self, max_calls: int = MAX_CALLS, max_bytes: int = MAX_BYTES) -> None:
        self.free_calls = max_calls
        self.max_bytes = max_bytes
        self.held_bytes = 0
        self.freed = asyncio.Event()
        self._waiting_bytes = 0

    def has_room(self, size: int, own: int = 0) -> bool:
        """For a call that holds `own` bytes already."""
        others = self.held_bytes - own
        # A call too large for the limit could never succeed, so it may go when little else is held.
        # Small calls are bounded by their number, and so are never crowded out by large ones.
        return size <= max(own, 16 * 1024) or others + size <= self.max_bytes or others <= self.max_bytes // 8

    async def wait_for_room(self, size: int, wire_size: int) -> None:
        """For a caller that would not try again, as Katib's collector. It may return with no room."""
        if self.has_room(size) or self._waiting_bytes + wire_size > _MAX_WAITING_BYTES:
            return
        self._waiting_bytes += wire_size
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(_PATIENCE_SECONDS):
                    while not self.has_room(size):
                        self.freed.clear()
                        await self.freed.wait()
        finally:
            self._waiting_bytes -= wire_size

    def admit(self, size: int = 0) -> "Claim":
        """A context for one call, which holds `size` bytes to begin with."""
        return Claim(self, size)


class Claim:
    def __init__(self, admission: Admission, size: int) -> None:
        self._admission = admission
        self._first_size = size
        self._size = 0

    def __enter__(self) -> "Claim":
        if self._admission.free_calls == 0:
            raise Overloaded("the DB manager has too many calls waiting: try again shortly")
        self.resize(self._first_size)
        self._admission.free_calls -= 1
        return self

    def __exit__(self, *_: object) -> None:
        self._admission.held_bytes -= self._size
        self._admission.free_calls += 1
        self._admission.freed.set()

    def resize(self, size: int) -> None:
        if not self._admission.has_room(size, self._size):
            raise Overloaded("the DB manager has too many points in hand: try again shortly")
        self._admission.held_bytes += size - self._size
        self._size = size
