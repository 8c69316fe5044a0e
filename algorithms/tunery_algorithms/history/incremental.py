"""A history that is kept between requests, and changed at a cost that does not grow with its length."""

import bisect
import math
from collections import Counter
from collections.abc import Iterable
from typing import Any, Generic, TypeVar

from tunery_algorithms.definition import SearchDefinition
from tunery_algorithms.history import History, Record, Result, State, Trial, read_record
from tunery_algorithms.space import Point, Space

T = TypeVar("T")


class _InOrder(Generic[T]):
    def __init__(self, first: Iterable[T] = ()) -> None:
        self.values = list(first)
        self._orders: list[tuple[Any, ...]] = [(-math.inf,)] * len(self.values)

    def add(self, record: Record, value: T) -> None:
        position = bisect.bisect(self._orders, record.order)
        self._orders.insert(position, record.order)
        self.values.insert(position, value)

    def discard(self, record: Record) -> None:
        position = bisect.bisect_left(self._orders, record.order)
        if self._orders[position : position + 1] == [record.order]:
            del self._orders[position], self.values[position]


class IncrementalHistory(History):
    """Always equal to the History of its trials, whose names must differ.

    Not for a search with trade-offs: there each new result may change the loss of every other.
    """

    def __init__(self, definition: SearchDefinition, space: Space, trials: Iterable[Trial]) -> None:
        super().__init__(definition, space, ())
        self._records: _InOrder[Record] = _InOrder()
        self._results: _InOrder[Result] = _InOrder(self.results)
        self._pending: _InOrder[Point] = _InOrder()
        self._failures: _InOrder[Point] = _InOrder()
        self._tries: Counter[Point] = Counter()
        self.records, self.results = self._records.values, self._results.values
        self.pending, self.failures = self._pending.values, self._failures.values
        self.points = self._tries.keys()
        for trial in trials:
            self.add(trial)

    def add(self, trial: Trial) -> None:
        record = read_record(trial, self._question)
        self._records.add(record, record)
        if record.result:
            self._results.add(record, record.result)
        if record.point is None:
            return
        self._tries[record.point] += 1
        if trial.state is State.PENDING:
            self._pending.add(record, record.point)
        elif not record.result and trial.state is not State.KILLED:
            self._failures.add(record, record.point)

    def remove(self, trial: Trial) -> None:
        """Of a trial that was added."""
        record = read_record(trial, self._question)
        for part in (self._records, self._results, self._pending, self._failures):
            part.discard(record)
        if record.point is not None:
            self._tries[record.point] -= 1
            if not self._tries[record.point]:
                del self._tries[record.point]
