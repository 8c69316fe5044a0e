"""The best trial and the Pareto front, kept current as trials come and go."""

import bisect
from collections.abc import Iterable

from tunery_algorithms.scoring.pareto import covers, front_positions, spread_positions
from tunery_algorithms.scoring.score import Rank


class Front:
    """The trials that no other one beats, or equals from an earlier place. With one objective, the best."""

    def __init__(self, ranks: Iterable[Rank | None] = ()) -> None:
        self._all = {each.name: each for each in ranks if each}
        self._members: list[Rank] | None = None
        """None until they are needed, and again once one has left, since what it had beaten may return."""
        self._spreads: dict[int, list[Rank]] = {}

    def add(self, new: Rank) -> None:
        """It replaces an earlier rank of the same trial."""
        self.remove(new.name)
        self._all[new.name] = new
        if self._members is None:
            return
        if not any(each < new and _covers(each, new) for each in self._members):
            kept = [each for each in self._members if not _covers(new, each)]
            bisect.insort(kept, new)
            self._members, self._spreads = kept, {}

    def remove(self, name: str) -> None:
        if (gone := self._all.pop(name, None)) and gone in (self._members or ()):
            self._members, self._spreads = None, {}

    @property
    def members(self) -> list[Rank]:
        """In the order of their ranks."""
        if self._members is None:
            ordered = sorted(self._all.values())
            ordered = [each for each in ordered if each.tier == ordered[0].tier]
            self._members = [ordered[each] for each in front_positions([each.losses for each in ordered])]
        return self._members

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.members]

    @property
    def best(self) -> Rank | None:
        return next(iter(self.members), None)

    def spread(self, count: int) -> list[Rank]:
        """At most so many members: the ends, and an even spread between them."""
        if count not in self._spreads:
            members = self.members
            positions = spread_positions([each.losses for each in members], count)
            self._spreads[count] = [members[position] for position in sorted(positions)]
        return self._spreads[count]


def _covers(one: Rank, other: Rank) -> bool:
    return covers(one.losses, other.losses) if one.tier == other.tier else one.tier < other.tier
