"""The trials so far, and what an algorithm may learn from them."""

import enum
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property, lru_cache
from operator import attrgetter

from tunery_algorithms.definition import (
    ConstraintDefinition,
    EarlierDefinition,
    ObjectiveTermDefinition,
    SearchDefinition,
)
from tunery_algorithms.history.curves import Curve
from tunery_algorithms.scoring.ranking import ranks
from tunery_algorithms.scoring.score import Score, loss_of, score_of
from tunery_algorithms.space import Point, Space
from tunery_algorithms.space.outside import placed_outside

CACHED_TRIALS = 16384
"""Every request repeats the whole history, so what was read of a trial is kept, for this many."""

Question = tuple[Space, str, str, frozenset[str] | None]
"""A space, the objective's metric and its direction; and, once it is revised, the search's parameters."""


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
    curve: Curve = ()
    """Empty unless the algorithm wants curves, and the caller has them."""
    source: str | None = None
    """Of a warm start's result: the experiment, file or study whose values are comparable with it."""
    # Kept with the trial, since a cache of any fixed size is useless to a history that is one trial longer.
    _read: "tuple[Question, Record] | None" = field(default=None, init=False, repr=False)


@dataclass(frozen=True, slots=True, eq=False)
class Record:
    """A trial, read against one search."""

    trial: Trial
    point: Point | None
    """None if its assignments lie outside the space."""
    loss: float | None
    """The objective, negated when maximizing. None unless it is finite and the trial succeeded or was
    stopped early. With constraints or several objectives, it is the trial's place among the results."""
    order: tuple[float, float, int, str]
    score: Score | None = None
    """What that place rests on."""
    result: "Result | None" = None
    """If it has a loss, and a point in the space or, in a revised search, near it."""


@dataclass(frozen=True, slots=True, eq=False)
class Result:
    """A point of the space with its finite loss: lower is better."""

    point: Point
    unit: tuple[float, ...]
    """In the unit cube. A trial from outside a narrowed range lies beyond it, nearest to `point`."""
    loss: float
    trial: Trial
    score: Score | None = None


class History:
    """The records by time of completion, then of start, then by name: the order sent does not matter."""

    def __init__(self, definition: SearchDefinition, space: Space, trials: Iterable[Trial]) -> None:
        names = frozenset(each.name for each in definition.parameters) if definition.revision > 1 else None
        question = space, definition.objective_metric, definition.objective_type, names
        self._question = question
        records = [read_record(trial, question) for trial in trials]
        if len({record.trial.name for record in records}) < len(records):
            records.sort(key=_contents)
        records.sort(key=attrgetter("order"))
        earlier = [read_record(_as_trial(each), question) for each in definition.warm_start or ()]
        self.earlier_points: Set[Point] = _all_but_the_best(_judged(earlier, definition))
        """Those of a warm start, but for each source's best, which can win only if it runs in this search."""
        records = earlier + records
        self._sources = records
        records = _judged(records, definition)
        self._taught = records
        self.records: Sequence[Record] = tuple(records[len(earlier) :])

    def __iter__(self) -> Iterator[Record]:
        return iter(self.records)

    def __len__(self) -> int:
        return len(self.records)

    @cached_property
    def results(self) -> Sequence[Result]:
        """A warm start's results come first. They are in no other part of the history."""
        results = []
        for source, record in zip(self._sources, self._taught, strict=True):
            if record.loss is not None and (result := source.result):
                placed = record is not source
                results.append(replace(result, loss=record.loss, score=record.score) if placed else result)
        return tuple(results)

    @cached_property
    def pending(self) -> Sequence[Point]:
        """The points that are being tried."""
        return tuple(
            each.point
            for each in self.records
            if each.loss is None and each.point is not None and each.trial.state is State.PENDING
        )

    @cached_property
    def failures(self) -> Sequence[Point]:
        """The points whose trial ran to an end of its own and gave no finite objective."""
        return tuple(
            each.point
            for each in self.records
            if each.loss is None
            and each.point is not None
            and each.trial.state not in (State.PENDING, State.KILLED)
        )

    @cached_property
    def points(self) -> Set[Point]:
        """Every point that was tried, however it went."""
        return frozenset([each.point for each in self.records if each.point is not None])


def read_record(trial: Trial, question: Question) -> Record:
    read = trial._read
    if read is None or read[0] != question:
        read = question, _record(trial, *question)
        object.__setattr__(trial, "_read", read)
    return read[1]


def _record(trial: Trial, space: Space, metric: str, direction: str, names: frozenset[str] | None) -> Record:
    loss = None
    if trial.state in (State.SUCCEEDED, State.EARLY_STOPPED):
        loss = loss_of(trial.metrics.get(metric, ""), direction)
    finished, started = (time.timestamp() if time else math.inf for time in (trial.finished, trial.started))
    point = space.parse(trial.assignments)
    result = None if point is None or loss is None else Result(point, space.to_unit(point), loss, trial)
    # A trial that had a parameter more has not tried the point that is left without it.
    if names is not None and (point is None or not names.issuperset(trial.assignments)):
        point, place = None, placed_outside(space, trial.assignments)
        result = None if place is None or loss is None else Result(*place, loss, trial)
    # By length first, so that trial-9 comes before trial-10.
    return Record(trial, point, loss, (finished, started, len(trial.name), trial.name), result=result)


@lru_cache(maxsize=CACHED_TRIALS)
def _as_trial(earlier: EarlierDefinition) -> Trial:
    return Trial("", State.SUCCEEDED, dict(earlier.assignments), dict(earlier.metrics), source=earlier.source)


def _all_but_the_best(records: list[Record]) -> Set[Point]:
    ranked = sorted(
        (each.loss, each.point, each.trial.source) for each in records if each.loss is not None and each.point
    )
    best = {source: point for _, point, source in reversed(ranked)}
    return {point for _, point, _ in ranked} - set(best.values())


def _judged(records: list[Record], definition: SearchDefinition) -> list[Record]:
    if not definition.has_tradeoffs:
        return records
    return _placed(records, definition.terms, definition.constraints)


def _placed(
    records: list[Record],
    terms: tuple[ObjectiveTermDefinition, ...],
    constraints: tuple[ConstraintDefinition, ...],
) -> list[Record]:
    scores = [
        None if each.loss is None else score_of(each.trial.metrics, terms, constraints) for each in records
    ]
    places = iter(ranks([each for each in scores if each]))
    return [
        Record(record.trial, record.point, next(places) if score else None, record.order, score)
        for record, score in zip(records, scores, strict=True)
    ]


def _contents(record: Record) -> tuple[object, ...]:
    """Orders trials that a caller left without distinct names."""
    trial = record.trial
    mappings = (trial.assignments, trial.metrics, trial.labels)
    return (trial.state.value, *(sorted(each.items()) for each in mappings))
