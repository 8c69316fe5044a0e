"""A bounded part of a long history, for models whose cost grows with it."""

import heapq
from collections.abc import Sequence
from operator import attrgetter

from tunery_algorithms.history import Result


def thinned(results: Sequence[Result], *, best: int, others: int) -> Sequence[Result]:
    """So many of the best results, and of the others at even intervals up to the latest, in their order."""
    if len(results) <= best + others:
        return results
    kept = set(heapq.nsmallest(best, results, key=attrgetter("loss")))
    rest = [each for each in results if each not in kept]
    kept.update(rest[-1 - turn * len(rest) // others] for turn in range(others))
    return [each for each in results if each in kept]
