"""What every source of metric points looks like."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self


class Point(NamedTuple):
    time: str
    """RFC 3339: the line's own time, or else when it was read."""
    name: str
    value: str
    step: float | None = None
    """The program's own count, where it is known."""
    reported: bool = False
    """It came from `tunery.report`, and so replaces the points of its metric that were read from text."""
    supersedes: bool = False
    """Its metric's earlier points were read from a less certain notation, and no longer count."""


def without_superseded(points: Sequence[Point]) -> list[Point]:
    first = {point.name: index for index, point in enumerate(points) if point.supersedes}
    return [
        point for index, point in enumerate(points) if point.reported or index >= first.get(point.name, 0)
    ]


def counting(points: Sequence[Point]) -> list[Point]:
    """Those that no report and no later point has replaced, as the DB manager would give them back."""
    reported = {point.name for point in points if point.reported}
    return [point for point in without_superseded(points) if point.reported or point.name not in reported]


@dataclass(frozen=True, slots=True)
class Batch:
    points: list[Point]
    cursor: str
    """Where to go on from. It is stored with the points, so it is all that outlives the process."""
    caught_up: bool
    """False if there is more to read right now."""
    replaces: bool = False
    """The source was written anew, and the points of earlier batches no longer count."""


@dataclass(frozen=True, slots=True)
class CollectionIssues:
    """What a user should know about a source besides its points."""

    skipped_lines: int = 0
    first_skip: str = ""
    """Why the first skipped line was skipped, in words."""
    gap: str = ""
    """Set, in words, if some output is known to be lost."""
    note: str = ""
    """Why the source may have given nothing, in words: for a trial whose objective never came."""
    gap_is_past: bool = False
    """A value of the objective was read after the last gap, so its latest value is not in doubt."""
    gap_is_outage: bool = False
    """Nobody was there to read or store the output, so another attempt can do better."""
    unreadable: tuple[str, ...] = ()
    """The metrics of which a number was written but skipped. A cut last line does not count."""
    ends_unreadable: tuple[str, ...] = ()
    """Those of them that have had no readable value since."""
    series: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """Each metric whose name matches several series, with their full names, such as `train loss`."""

    @classmethod
    def together(cls, found: Sequence[Self]) -> Self:
        return cls(
            skipped_lines=sum(each.skipped_lines for each in found),
            first_skip=next((each.first_skip for each in found if each.first_skip), ""),
            note=next((each.note for each in found if each.note), ""),
            gap="; ".join(each.gap for each in found if each.gap),
            gap_is_past=all(each.gap_is_past for each in found if each.gap),
            gap_is_outage=any(each.gap_is_outage for each in found),
            unreadable=tuple(name for each in found for name in each.unreadable),
            ends_unreadable=tuple(name for each in found for name in each.ends_unreadable),
            series=tuple(pair for each in found for pair in each.series),
        )


class PointSource(Protocol):
    @property
    def name(self) -> str:
        """Tells this source from the attempt's others, and is the same after a restart."""

    async def read(self, cursor: str, *, final: bool, succeeded: bool = False) -> Batch:
        """A bounded batch from `cursor` on ("" is the start).

        `final` says that the writer has ended, and `succeeded` that it did so by itself and with success.
        Only then is what it left unfinished, such as a last line without a newline, taken to be whole.
        """

    def issues(self, cursor: str) -> CollectionIssues:
        """What was found up to `cursor`."""

    async def names_seen(self) -> list[str]:
        """Some names that look like metrics, wanted or not: for a trial whose objective never came."""
