"""Learning curves in a few numbers, and where an unfinished one is likely to end."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

MARKS = (1, *(factor * 2**power for power in range(13) for factor in (2, 3)))
"""The evaluations at which a curve is kept: 1, 2, 3, 4, 6, 8, 12, 16 and so on."""

Curve = tuple[float, ...]
"""The objective's best finite value by each mark that a trial has reached; nan until there is one."""


def best_so_far(values: Sequence[float], *, maximize: bool) -> Iterator[float]:
    """At each point, the best finite value up to it; nan until there is one."""
    best = math.nan
    for value in values:
        if math.isfinite(value) and (math.isnan(best) or (value > best if maximize else value < best)):
            best = value
        yield best


def curve_of(values: Sequence[float], *, maximize: bool) -> Curve:
    """Of the objective's values, one for each evaluation."""
    best = list(best_so_far(values[: MARKS[-1]], maximize=maximize))
    return tuple(best[mark - 1] for mark in MARKS[: bisect_right(MARKS, len(best))])


class Progress(NamedTuple):
    """A trial's curve as losses."""

    losses: Sequence[float]
    """By each mark that it has reached. There is at least one."""
    best: float
    is_whole: bool
    """It trained to its own end."""


def projected(trials: Sequence[Progress]) -> list[float]:
    """The loss at which each is likely to end.

    From each mark to the next, an unfinished trial is taken to gain what the median trial gained that went
    that way. So those that were stopped at one mark keep their order, and can be compared with all others.
    """
    gains: list[list[float]] = [[] for _ in range(max((len(each.losses) for each in trials), default=0))]
    for losses, best, is_whole in trials:
        later = (*losses[1:], best) if is_whole else losses[1:]
        for at_mark, before, after in zip(gains, losses, later, strict=False):
            if math.isfinite(before - after):
                at_mark.append(before - after)
    remaining = [0.0]
    for at_mark in reversed(gains):
        remaining.insert(0, remaining[0] + (sorted(at_mark)[len(at_mark) // 2] if at_mark else 0))
    ends = (each.losses[-1] - remaining[len(each.losses) - 1] for each in trials)
    return [
        each.best if each.is_whole or not math.isfinite(end) else min(each.best, end)
        for each, end in zip(trials, ends, strict=True)
    ]
