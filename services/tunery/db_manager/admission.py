"""Bounds the calls in progress and the memory that they hold."""

from tunery.errors import Overloaded

MAX_CALLS = 2000
MAX_BYTES = 128 * 1024 * 1024

POINT_OVERHEAD = 300
"""Bytes that Python's objects add to a point's size on the wire."""


class Admission:
    def __init__(self, max_calls: int = MAX_CALLS, max_bytes: int = MAX_BYTES) -> None:
        self.free_calls = max_calls
        self.max_bytes = max_bytes
        self.held_bytes = 0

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

    def resize(self, size: int) -> None:
        limit = self._admission.max_bytes
        others = self._admission.held_bytes - self._size
        # A call too large for the limit could never succeed, so it may go when little else is held.
        # Small calls are bounded by their number, and so are never crowded out by large ones.
        if size > max(self._size, 16 * 1024) and others + size > limit and others > limit // 8:
            raise Overloaded("the DB manager has too many points in hand: try again shortly")
        self._admission.held_bytes, self._size = others + size, size
