"""Hyperband as asynchronous successive halving over brackets.

Nothing waits for a rung to fill. Each suggestion promotes a point that is among the best of its rung so far,
or else starts a new one, or once there is none takes the best of the rest to the top.
A point's bracket is the rung at which it started, so the trials' assignments tell all that there is to know.
"""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence, Set
from itertools import chain

from pydantic import Field

from tunery_algorithms.algorithm import Algorithm, Batch, Proposal, Reply, Search
from tunery_algorithms.definition import Extension
from tunery_algorithms.faults import Fault
from tunery_algorithms.history import State
from tunery_algorithms.sampler import untried_point
from tunery_algorithms.schedulers.ladder import Ladder
from tunery_algorithms.schedulers.rungs import Rungs
from tunery_algorithms.settings import SeededSettings, carried, setting_fault
from tunery_algorithms.space import Point
from tunery_algorithms.text import did_you_mean, finite_number

_MOST_RUNGS = 64
_MOST_REMEMBERED = 128


class HyperbandSettings(SeededSettings):
    resource_name: str = Field(description="The parameter that receives the resource, such as epochs.")
    r_l: float = Field(ge=1e-15, le=1e15, description="The largest resource that a trial gets.")
    eta: float = Field(3, gt=1, description="One point in eta is promoted, to eta times the resource.")
    unseen_promotions: str = carried("")


class Hyperband(Algorithm[HyperbandSettings]):
    """Tries many points with a small resource, such as epochs, and the best again with more."""

    settings_model = HyperbandSettings
    honours = frozenset({Extension.CONSTRAINTS, Extension.CONDITIONS})
    takes_changed_space = True

    @classmethod
    def ignored_parameters(cls, settings: HyperbandSettings) -> Collection[str]:
        return (settings.resource_name,)

    @classmethod
    def resource_values(cls, search: Search[HyperbandSettings]) -> Sequence[str]:
        return _rungs(search).values()

    @classmethod
    def check(cls, search: Search[HyperbandSettings]) -> Iterator[Fault]:
        settings, algorithm = search.settings, search.definition.algorithm
        names = [parameter.name for parameter in search.definition.parameters]
        if (name := settings.resource_name) not in names:
            hint = did_you_mean(name, names) or f"; choose from {', '.join(names)}"
            yield setting_fault(algorithm, "resource_name", f"must name a parameter, got {name[:60]!r}{hint}")
        elif settings.r_l < 1 and not _rungs(search).is_fraction:
            message = f"must be 1 or more, got {settings.r_l:g}; for a fraction, make {name} a double"
            yield setting_fault(algorithm, "r_l", message)
        elif _rungs(search).halvings >= _MOST_RUNGS:
            message = f"{settings.eta} makes more than {_MOST_RUNGS} rungs up to r_l; raise it"
            yield setting_fault(algorithm, "eta", message)

    @classmethod
    def warnings(cls, search: Search[HyperbandSettings]) -> Iterator[Fault]:
        rungs, algorithm = _rungs(search), search.definition.algorithm
        name, stated, values = rungs.parameter.name, rungs.stated, rungs.values()
        if len(values) == 1:
            message = (
                f"makes one rung, {name}={values[0]}, which is random search; raise it, or lower eta or min"
            )
            yield setting_fault(algorithm, "r_l", message)
        elif stated and not stated[0] <= rungs.r_l <= stated[-1]:
            message = f"lies outside the range of {name}, and trials get {', '.join(values)} all the same"
            yield setting_fault(algorithm, "r_l", message)

    def suggest(self, batch: Batch) -> Reply:
        resources = self.resource_values(self.search)
        ladder = self._ladder([float(each) for each in resources])
        unseen = self._unseen(batch, ladder)
        noted = set(unseen.values())
        proposals: list[Proposal] = []
        earned = iter(list(ladder.promotions()))
        for index in batch.indices:
            choices = chain(
                earned, self._new_points(index, ladder), ladder.rest(running_too=not batch.accepts_fewer)
            )
            choice = next((each for each in choices if ladder.mark(*each) not in noted), None)
            if choice is None and batch.accepts_fewer:
                return Reply(proposals, shortfall=ladder.shortfall())
            # Katib's controller must get as many as it asks for.
            point, rung = choice or (self.space.draw(self.search.stream(index)), len(resources) - 1)
            # In an infinite space, two indices never draw the same point.
            if choice and not batch.accepts_fewer and (point in ladder.brackets or self.space.size):
                unseen[index] = ladder.mark(point, rung)
                noted.add(unseen[index])
            ladder.add(point, rung, None, running=True)
            values = self.space.assignments(point) | {self.settings.resource_name: resources[rung]}
            names = (each.name for each in self.search.definition.parameters)
            proposals.append(Proposal({name: values[name] for name in names if name in values}))

        if batch.accepts_fewer or not (unseen or self.settings.unseen_promotions):
            return Reply(proposals)
        latest = sorted(unseen.items())[-_MOST_REMEMBERED:]
        return Reply(proposals, {"unseen_promotions": " ".join(f"{index}:{mark}" for index, mark in latest)})

    def _new_points(self, index: int, ladder: Ladder) -> Iterator[tuple[Point, int]]:
        rng = self.search.stream(index)
        taken: Set[Point] = ladder.brackets.keys()
        while (point := untried_point(self.space, taken, rng)) is not None:
            yield point, ladder.most_lagging_bracket()
            taken = taken | {point}

    def _ladder(self, resources: list[float]) -> Ladder:
        ladder = Ladder(len(resources), self.settings.eta)
        for record in self.history:
            resource = finite_number(record.trial.assignments.get(self.settings.resource_name, ""))
            # One that ran with less, before the rungs changed, cannot be compared with any that runs now.
            if record.point is not None and resource is not None and resource >= resources[0]:
                running = record.trial.state is State.PENDING
                ladder.add(record.point, bisect_right(resources, resource) - 1, record.loss, running=running)
        return ladder

    def _unseen(self, batch: Batch, ladder: Ladder) -> dict[int, str]:
        """The marks of earlier suggestions, by index, that the trials sent do not show.

        Katib leaves out a trial that is very new or that ended without metrics. Without this note, a point
        that diverges at its next rung would be promoted for ever.
        """
        noted = re.findall(r"\b([0-9]{1,10}):(\w+)", self.settings.unseen_promotions)
        seen = ladder.marks() if noted else set()
        return {
            int(index): mark for index, mark in noted if int(index) < batch.indices.start and mark not in seen
        }


def _rungs(search: Search[HyperbandSettings]) -> Rungs:
    settings = search.settings
    parameter = next(each for each in search.definition.parameters if each.name == settings.resource_name)
    return Rungs(parameter, settings.r_l, settings.eta)
