"""A bounded part of a long history, for models whose cost grows with it."""

import bisect
import heapq
from collections.abc import Sequence

from tunery_algorithms.history import Result


def thinned(results: Sequence[Result], *, best: int, others: int) -> Sequence[Result]:
    """So many of the best results, and of the others at even intervals up to the latest, in their order."""
    if len(results) <= best + others:
        return results
    losses = [each.loss for each in results]
    leaders = sorted(heapq.nsmallest(best, range(len(losses)), key=losses.__getitem__))
    # How many of the others come before each leader: so their places are found without listing them.
    before = [position - count for count, position in enumerate(leaders)]
    rest = len(results) - best
    ranks = (rest - 1 - turn * rest // others for turn in range(others))
    positions = [*leaders, *(rank + bisect.bisect(before, rank) for rank in ranks)]
    return [results[position] for position in sorted(positions)]
