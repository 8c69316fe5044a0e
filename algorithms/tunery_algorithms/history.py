"""The trials so far, and what an algorithm may learn from them."""

import enum
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, lru_cache
from operator import attrgetter

from tunery_algorithms.definition import SearchDefinition
from tunery_algorithms.dimensions import finite_number
from tunery_algorithms.space import Point, Space

CACHED_TRIALS = 16384
"""Every request repeats the whole history, so what was read of a trial is kept, for this many."""


class State(enum.Enum):
    PENDING = enum.auto()
    """Created or running."""
    SUCCEEDED = enum.auto()
    EARLY_STOPPED = enum.auto()
    FAILED = enum.auto()
    """Failed, or ended without its metrics."""
    KILLED = enum.auto()
    """Ended from outside, or in an unknown state: it says nothing about its point."""


@dataclass(frozen=True, slots=True, eq=False)
class Trial:
    """A trial as the caller sent it. It must not be changed once made."""

    name: str
    state: State
    assignments: Mapping[str, str] = field(default_factory=dict)
    metrics: Mapping[str, str] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    started: datetime | None = None
    finished: datetime | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Record:
    """A trial, read against one search."""

    trial: Trial
    point: Point | None
    """None if its assignments lie outside the space."""
    loss: float | None
    """The objective, negated when maximizing. None unless it is finite and the trial succeeded or was
    stopped early."""
    order: tuple[float, float, int, str]


@dataclass(frozen=True, slots=True, eq=False)
class Result:
    """A point of the space with its finite loss: lower is better."""

    point: Point
    unit: tuple[float, ...]
    """The point in the unit cube."""
    loss: float
    trial: Trial


class History:
    """The records by time of completion, then of start, then by name: the order sent does not matter."""

    def __init__(self, definition: SearchDefinition, space: Space, trials: Iterable[Trial]) -> None:
        self._space = space
        metric, maximize = definition.objective_metric, definition.objective_type == "maximize"
        records = [_read(trial, space, metric, maximize) for trial in trials]
        if len({record.trial.name for record in records}) < len(records):
            records.sort(key=_contents)
        records.sort(key=attrgetter("order"))
        self.records = tuple(records)

    def __iter__(self) -> Iterator[Record]:
        return iter(self.records)

    def __len__(self) -> int:
        return len(self.records)

    @cached_property
    def results(self) -> tuple[Result, ...]:
        return tuple(filter(None, [_result(record, self._space) for record in self.records]))

    @cached_property
    def pending(self) -> tuple[Point, ...]:
        """The points that are being tried."""
        return tuple(
            each.point
            for each in self.records
            if each.loss is None and each.point is not None and each.trial.state is State.PENDING
        )

    @cached_property
    def failures(self) -> tuple[Point, ...]:
        """The points whose trial ran to an end of its own and gave no finite objective."""
        return tuple(
            each.point
            for each in self.records
            if each.loss is None
            and each.point is not None
            and each.trial.state not in (State.PENDING, State.KILLED)
        )

    @cached_property
    def points(self) -> frozenset[Point]:
        """Every point that was tried, however it went."""
        return frozenset([each.point for each in self.records if each.point is not None])


@lru_cache(maxsize=CACHED_TRIALS)
def _read(trial: Trial, space: Space, metric: str, maximize: bool) -> Record:
    loss = None
    if trial.state in (State.SUCCEEDED, State.EARLY_STOPPED):
        loss = finite_number(trial.metrics.get(metric, ""))
    if loss is not None and maximize:
        loss = -loss
    finished, started = (time.timestamp() if time else math.inf for time in (trial.finished, trial.started))
    # By length first, so that trial-9 comes before trial-10.
    return Record(
        trial, space.parse(trial.assignments), loss, (finished, started, len(trial.name), trial.name)
    )


@lru_cache(maxsize=CACHED_TRIALS)
def _result(record: Record, space: Space) -> Result | None:
    if record.point is None or record.loss is None:
        return None
    return Result(record.point, space.to_unit(record.point), record.loss, record.trial)


def _contents(record: Record) -> tuple[object, ...]:
    """Orders trials that a caller left without distinct names."""
    trial = record.trial
    mappings = (trial.assignments, trial.metrics, trial.labels)
    return (trial.state.value, *(sorted(each.items()) for each in mappings))
