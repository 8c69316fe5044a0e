"""The Pareto front of an experiment's feasible trials, kept current as they come and go."""

import bisect
from functools import cached_property
from typing import NamedTuple

from tunery_algorithms.scoring.pareto import Losses, covers, front_positions, spread_positions

MAX_LISTED_MEMBERS = 50


class Member(NamedTuple):
    """Sorts by its objectives, and then so that the earlier of two equal trials comes first."""

    losses: Losses
    number: int
    name: str


class Front:
    def __init__(self) -> None:
        self._all: dict[str, Member] = {}
        self._members: list[Member] | None = []
        """None once a member has left: what it had beaten is looked at again when next needed."""

    def add(self, new: Member) -> None:
        self._all[new.name] = new
        if self._members is None:
            return
        if not any(each < new and covers(each.losses, new.losses) for each in self._members):
            kept = [each for each in self._members if not covers(new.losses, each.losses)]
            bisect.insort(kept, new)
            self._change(kept)

    def remove(self, name: str) -> None:
        if (gone := self._all.pop(name, None)) and gone in (self._members or ()):
            self._change(None)

    @property
    def members(self) -> list[Member]:
        """Best first, by the first objective."""
        if self._members is None:
            ordered = sorted(self._all.values())
            self._members = [ordered[each] for each in front_positions([each.losses for each in ordered])]
        return self._members

    @cached_property
    def listed(self) -> list[Member]:
        """As many as the status holds: the ends, and an even spread between them."""
        members = self.members
        positions = spread_positions([each.losses for each in members], MAX_LISTED_MEMBERS)
        return [members[position] for position in sorted(positions)]

    def _change(self, members: list[Member] | None) -> None:
        self._members = members
        self.__dict__.pop("listed", None)
