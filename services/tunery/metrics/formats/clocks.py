"""Gives each line or record one time, by which its points are known to belong together."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any
from zlib import crc32

from tunery.timestamps import format_time

_EPOCH = datetime.fromtimestamp(0, UTC)
_MICROSECOND = timedelta(microseconds=1)
_LAST = (datetime.max.replace(tzinfo=UTC) - _EPOCH) // _MICROSECOND
_NEVER = -(2**62)
# Metrics past this many share their clocks, which keeps the state small and the order right.
_CLOCKS = 256
_UNDECLARED = "*"


class Clocks:
    """A metric's latest value is found by time. So where only some of its lines carry a time, a point's
    time is raised as far as is needed to keep the order of the lines.
    """

    def __init__(self, metric_names: Sequence[str]) -> None:
        self._clock_of = {name: str(index % _CLOCKS) for index, name in enumerate(metric_names)}
        self._formatted = (_NEVER, "")
        self._receipt = 0
        self.restore({}, None)

    def restore(self, clocks: dict[str, list[int]], last: list[int] | None) -> None:
        self._clocks = clocks
        self._repeatable: list[str] | None = None
        """The names of the last line, if another with them and without a time of its own gets its time."""
        self._asked, self._given, self._names = last or (_NEVER, _NEVER, 0)

    def state(self) -> list[Any]:
        return [self._clocks, [self._asked, self._given, self._names]]

    def receive(self, time: datetime) -> None:
        """A whole second is the mark of a collector that gives many lines one time, so it is avoided."""
        self._receipt = (time - _EPOCH) // _MICROSECOND + (not time.microsecond)
        self._repeatable = None

    def stamp(self, names: list[str], own_time: datetime | None) -> str:
        if own_time is None and names == self._repeatable:
            return self._formatted[1]
        self._repeatable = None if own_time else names
        keys = [self._clock_of.get(name, _UNDECLARED) for name in names]
        clocks = self._clocks
        time = (own_time - _EPOCH) // _MICROSECOND if own_time else self._receipt
        # A clock holds its metric's latest time, and the latest that was not the line's own.
        floor = 1 if own_time else 0
        for key in keys:
            if key in clocks and clocks[key][floor] > time:
                time = clocks[key][floor]
        checksum = crc32("\n".join(names).encode())
        if self._asked <= time <= self._given:
            time = min(self._given + (checksum != self._names), _LAST)
        else:
            self._asked = time
        self._given, self._names = time, checksum
        for key in keys:
            if own_time:
                latest, latest_given = clocks.get(key, (_NEVER, _NEVER))
                clocks[key] = [max(time, latest), latest_given]
            else:
                clocks[key] = [time, time]
        if time != self._formatted[0]:
            self._formatted = time, format_time(_EPOCH + time * _MICROSECOND)
        return self._formatted[1]
