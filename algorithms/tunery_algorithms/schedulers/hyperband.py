"""Hyperband as asynchronous successive halving over brackets.

Nothing waits for a rung to fill. Each suggestion promotes a point that is among the best of its rung so far,
or else starts a new one. A point's bracket is the rung at which it started, so the trials' assignments tell
all that there is to know.
"""

import hashlib
import math
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

from pydantic import Field

from tunery_algorithms.algorithm import Algorithm, Batch, Proposal, Reply, Search
from tunery_algorithms.definition import Extension
from tunery_algorithms.faults import Fault
from tunery_algorithms.history import State
from tunery_algorithms.sampler import untried_point
from tunery_algorithms.settings import SeededSettings, carried, setting_fault
from tunery_algorithms.space import Point
from tunery_algorithms.text import did_you_mean, finite_number

_MOST_RUNGS = 64
_MOST_REMEMBERED = 128


class HyperbandSettings(SeededSettings):
    resource_name: str = Field(description="The parameter that receives the resource, such as epochs.")
    r_l: float = Field(ge=1, le=1e15, description="The largest resource that a trial gets.")
    eta: float = Field(3, gt=1, description="One point in eta is promoted, to eta times the resource.")
    unseen_promotions: str = carried("")

    @property
    def halvings(self) -> int:
        # log(243) / log(3) falls just short of 5.
        return math.floor(math.log(self.r_l) / math.log(self.eta) + 1e-9)

    @property
    def resources(self) -> list[int]:
        """Of each rung, from the smallest."""
        exact = (self.r_l / self.eta**halving for halving in range(self.halvings + 1))
        return sorted({min(max(1, round(each)), math.floor(self.r_l)) for each in exact})


class Hyperband(Algorithm[HyperbandSettings]):
    """Tries many points with a small resource, such as epochs, and the best again with more."""

    settings_model = HyperbandSettings
    honours = frozenset({Extension.CONSTRAINTS, Extension.CONDITIONS})
    takes_changed_space = True

    @classmethod
    def ignored_parameters(cls, settings: HyperbandSettings) -> Collection[str]:
        return (settings.resource_name,)

    @classmethod
    def resource_values(cls, settings: HyperbandSettings) -> Sequence[str]:
        return [str(each) for each in settings.resources]

    @classmethod
    def check(cls, search: Search[HyperbandSettings]) -> Iterator[Fault]:
        settings, algorithm = search.settings, search.definition.algorithm
        names = [parameter.name for parameter in search.definition.parameters]
        if (name := settings.resource_name) not in names:
            hint = did_you_mean(name, names) or f"; choose from {', '.join(names)}"
            yield setting_fault(algorithm, "resource_name", f"must name a parameter, got {name[:60]!r}{hint}")
        if settings.halvings >= _MOST_RUNGS:
            message = f"{settings.eta} makes more than {_MOST_RUNGS} rungs up to r_l; raise it"
            yield setting_fault(algorithm, "eta", message)

    def suggest(self, batch: Batch) -> Reply:
        resources = self.settings.resources
        ladder = self._ladder(resources)
        earned = {_mark(*promotion): promotion for promotion in ladder.promotions()}
        unseen = {index: mark for index, mark in self._unseen_promotions(batch) if earned.pop(mark, None)}
        promotions = iter(earned.values())
        started = Counter(ladder.brackets.values())
        taken = set(ladder.brackets)
        proposals = []
        for index in batch.indices:
            if promotion := next(promotions, None):
                point, rung = promotion
                unseen[index] = _mark(point, rung)
            else:
                rng = self.search.stream(index)
                point = untried_point(self.space, taken, rng) or self.space.draw(rng)
                rung = ladder.most_lagging_bracket(started)
                taken.add(point)
                started[rung] += 1
            values = self.space.assignments(point) | {self.settings.resource_name: str(resources[rung])}
            names = (each.name for each in self.search.definition.parameters)
            in_order = {name: values[name] for name in names if name in values}
            proposals.append(Proposal(in_order))

        if batch.accepts_fewer or not (unseen or self.settings.unseen_promotions):
            return Reply(proposals)
        latest = sorted(unseen.items())[-_MOST_REMEMBERED:]
        return Reply(proposals, {"unseen_promotions": " ".join(f"{index}:{mark}" for index, mark in latest)})

    def _ladder(self, resources: list[int]) -> "_Ladder":
        ladder = _Ladder(len(resources), self.settings.eta)
        for record in self.history:
            resource = finite_number(record.trial.assignments.get(self.settings.resource_name, ""))
            if record.point is not None and resource is not None:
                rung = max(0, bisect_right(resources, resource) - 1)
                running = record.trial.state is State.PENDING
                ladder.add(record.point, rung, record.loss, running=running)
        return ladder

    def _unseen_promotions(self, batch: Batch) -> Iterator[tuple[int, str]]:
        """Earlier promotions, by index, that the trials sent did not show when this was last asked.

        Katib leaves out a trial that is very new or that ended without metrics. Without this note, a point
        that diverges at its next rung would be promoted for ever.
        """
        for index, mark in re.findall(r"\b([0-9]{1,10}):(\w+)", self.settings.unseen_promotions):
            if int(index) < batch.indices.start:
                yield int(index), mark


def _mark(point: Point, rung: int) -> str:
    return hashlib.sha256(repr((point, rung)).encode()).hexdigest()[:10]


class _Ladder:
    """Which points have reached which rung, and how they did there."""

    def __init__(self, rungs: int, eta: float) -> None:
        self._rungs = rungs
        self._eta = eta
        self._losses: dict[tuple[Point, int], float] = {}
        self._highest: dict[Point, int] = {}
        self.brackets: dict[Point, int] = {}
        """The rung at which each point started."""

    def add(self, point: Point, rung: int, loss: float | None, *, running: bool) -> None:
        self.brackets[point] = min(rung, self.brackets.get(point, rung))
        self._highest[point] = max(rung, self._highest.get(point, rung))
        if not running:
            known = self._losses.get((point, rung), math.inf)
            self._losses[point, rung] = known if loss is None else min(loss, known)

    def promotions(self) -> Iterator[tuple[Point, int]]:
        """Each point that has earned its next rung, with that rung: the highest first, then the best.

        A trial with no result counts towards the size of its rung, as the worst there.
        """
        rivals: defaultdict[tuple[int, int], list[tuple[float, Point]]] = defaultdict(list)
        for (point, rung), loss in self._losses.items():
            if rung + 1 < self._rungs:
                rivals[rung, self.brackets[point]].append((loss, point))
        for (rung, _), results in sorted(rivals.items(), reverse=True):
            for loss, point in sorted(results)[: int(len(results) / self._eta)]:
                if loss < math.inf and self._highest[point] == rung:
                    yield point, rung + 1

    def most_lagging_bracket(self, started: Counter[int]) -> int:
        """The one that lags furthest behind its share, given how many points each has started."""
        return min(range(self._rungs), key=lambda bracket: (started[bracket] + 0.5) / self._share(bracket))

    def _share(self, bracket: int) -> float:
        """In proportion to Hyperband's number of points, which gives every bracket the same total cost."""
        halvings = self._rungs - 1 - bracket
        return self._eta**halvings / (halvings + 1)
