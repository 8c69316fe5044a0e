"""The base of algorithms that only choose points: it sees to it that none is suggested twice."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import chain, islice
from random import Random
from typing import ClassVar, TypeVar

from pydantic import Field

from tunery_algorithms.algorithm import Algorithm, Batch, Proposal, Reply, Shortfall
from tunery_algorithms.definition import Extension
from tunery_algorithms.settings import SeededSettings, Settings
from tunery_algorithms.space import Point, Space
from tunery_algorithms.space.initial_points import InitialPoint

_DRAWS = 100
_DEFAULT_PARALLEL_TRIALS = 3
_MOST_REPLAYED = 16


class SamplerSettings(SeededSettings):
    allow_duplicates: bool = Field(
        False, description="Let a point be suggested again, as a noisy objective may need."
    )


S = TypeVar("S", bound=SamplerSettings)

WITHOUT_LEARNING = frozenset(Extension) - {Extension.WARM_START}
"""What a sampler honours that never looks at a result: it favours no objective, and cannot be taught."""


def untried_point(space: Space, taken: Set[Point], rng: Random) -> Point | None:
    """A random point that is not taken; None if there is none."""
    if space.size is not None and len(taken) >= space.size:
        return None
    for _ in range(_DRAWS):
        if (point := space.draw(rng)) not in taken:
            return point
    if space.size is None:
        # The range is so narrow that it holds only a few floats.
        return None
    start = rng.randrange(space.size)
    points = (space.point_at(start + offset) for offset in range(len(taken) + 1))
    return next(point for point in points if point not in taken)


class _Taken(Set[Point]):
    """The history's points and a batch's own. A copy of the history's would cost more than a suggestion."""

    def __init__(self, tried: Set[Point]) -> None:
        self._tried = tried
        self._new: set[Point] = set()

    def add(self, point: Point) -> None:
        if point not in self._tried:
            self._new.add(point)

    def __contains__(self, point: object) -> bool:
        return point in self._tried or point in self._new

    def __iter__(self) -> Iterator[Point]:
        return chain(self._tried, self._new)

    def __len__(self) -> int:
        return len(self._tried) + len(self._new)


class Sampler(Algorithm[S]):
    settings_model: ClassVar[type[Settings]] = SamplerSettings
    honours: ClassVar[frozenset[Extension]] = frozenset({Extension.CONDITIONS, Extension.INITIAL_POINTS})
    takes_changed_space: ClassVar[bool] = True
    patience: ClassVar[int | None] = 64
    """How many candidates are looked at before a random point is taken instead; None for all of them."""

    @abstractmethod
    def candidates(self, index: int, rng: Random, pending: Sequence[Point]) -> Iterable[Point]:
        """Points for the suggestion of this index, best first. The first that is new is taken.

        `rng` is the index's own stream. `pending` holds the points of running trials and of this batch so
        far. If no candidate is new, or there is none, a random untried point is suggested. The index does
        not count the user's initial points.
        """

    def suggest(self, batch: Batch) -> Reply:
        taken = _Taken(self.history.points)
        pending = list(self.history.pending)
        proposals: list[Proposal] = []
        for index in range(batch.indices.start - self._unseen(batch), batch.indices.stop):
            if batch.abandoned():
                break
            point = None if self.settings.allow_duplicates else self._new_point(index, pending, taken)
            if point is None:
                if batch.accepts_fewer and not self.settings.allow_duplicates:
                    message = f"every point of the search space has been suggested ({len(taken)} in all)"
                    return Reply(proposals, shortfall=Shortfall(exhausted=True, message=message))
                point = self._any_point(index, pending)
            taken.add(point)
            pending.append(point)
            if index in batch.indices:
                proposals.append(Proposal(self.space.assignments(point)))
        return Reply(proposals)

    def complete(self, stated: InitialPoint, index: int, rng: Random) -> Point:
        """The first candidate that is new once it has the stated values."""
        index = max(index - len(self.search.initial_points), 0)
        offered = self.candidates(index, rng, tuple(self.history.pending)) if self.space.free else ()
        for base in chain(islice(offered, _DRAWS), [None] * _DRAWS):
            if (point := stated.completed(self.space, rng, base)) not in self.history.points:
                break
        return point

    def _unseen(self, batch: Batch) -> int:
        """How many of the latest suggestions are probably running although the request lacks them.

        Katib may ask again before it has made trials of its last reply. Working those suggestions out again
        keeps this batch away from them. It also leaves out trials that ended without metrics, which is why
        the count is limited to the free places.
        """
        wanted = len(batch.indices)
        missing = batch.indices.start - len(self.history)
        parallel = self.search.definition.parallel_trials or _DEFAULT_PARALLEL_TRIALS
        limits = [missing, parallel - wanted - len(self.history.pending), _MOST_REPLAYED]
        if self.space.size is not None:
            limits.append(self.space.size - len(self.history.points) - wanted)
        return max(0, min(limits))

    def _new_point(self, index: int, pending: Sequence[Point], taken: Set[Point]) -> Point | None:
        if self.space.size is not None and len(taken) >= self.space.size:
            return None
        rng = self.search.stream(index)
        # A warm start's points run again only if the user states them, or once no other is left.
        earlier = self.history.earlier_points if index >= len(self.search.initial_points) else set()
        for point in islice(self._offered(index, rng, pending), self.patience):
            if point not in taken and point not in earlier:
                return point
        new = untried_point(self.space, {*taken, *earlier}, rng) if earlier else None
        return new or untried_point(self.space, taken, rng)

    def _any_point(self, index: int, pending: Sequence[Point]) -> Point:
        rng = self.search.stream(index)
        return next(iter(self._offered(index, rng, pending)), None) or self.space.draw(rng)

    def _offered(self, index: int, rng: Random, pending: Sequence[Point]) -> Iterable[Point]:
        stated = self.search.initial_points
        if index < len(stated):
            return (stated[index].completed(self.space, rng) for _ in range(_DRAWS))
        offered = self.candidates(index - len(stated), rng, tuple(pending)) if self.space.free else ()
        return map(self.space.canonical, offered)
