"""Which of Hyperband's points have reached which rung, and how they did there."""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Iterator

from tunery_algorithms.algorithm import Shortfall
from tunery_algorithms.space import Point

_START = -1


class Ladder:
    def __init__(self, rungs: int, eta: float) -> None:
        self._top = rungs - 1
        self._eta = eta
        self._losses: dict[tuple[Point, int], float] = {}
        self._highest: dict[Point, int] = {}
        self._started: Counter[int] = Counter()
        self.brackets: dict[Point, int] = {}
        """The rung at which each point started."""

    def add(self, point: Point, rung: int, loss: float | None, *, running: bool) -> None:
        if point in self.brackets:
            self._started[self.brackets[point]] -= 1
        self.brackets[point] = min(rung, self.brackets.get(point, rung))
        self._started[self.brackets[point]] += 1
        self._highest[point] = max(rung, self._highest.get(point, rung))
        if not running:
            known = self._losses.get((point, rung), math.inf)
            self._losses[point, rung] = known if loss is None else min(loss, known)

    def promotions(self) -> Iterator[tuple[Point, int]]:
        """Each point that has earned its next rung, with that rung: the highest first, then the best.

        A trial with no result counts towards the size of its rung, as the worst there. The brackets share
        their rungs: apart, none would reach the top within a small budget, and a random point would win.
        """
        rivals: defaultdict[int, list[tuple[float, Point]]] = defaultdict(list)
        for (point, rung), loss in self._losses.items():
            if rung < self._top:
                rivals[rung].append((loss, point))
        for rung, results in sorted(rivals.items(), reverse=True):
            for loss, point in sorted(results)[: int(len(results) / self._eta)]:
                if loss < math.inf and self._highest[point] == rung:
                    yield point, rung + 1

    def rest(self, *, running_too: bool) -> Iterator[tuple[Point, int]]:
        """Each point that has neither failed nor reached the top rung, with that rung: the best first."""
        below = [(point, rung) for point, rung in self._highest.items() if rung < self._top]
        ended = sorted((-each[1], self._losses[each], each[0]) for each in below if each in self._losses)
        yield from ((point, self._top) for _, loss, point in ended if loss < math.inf)
        if running_too:
            yield from ((each[0], self._top) for each in below if each not in self._losses)

    def shortfall(self) -> Shortfall:
        """When no point is new, and none can be promoted."""
        if any(each[1] < self._top and each not in self._losses for each in self._highest.items()):
            return Shortfall(False, "every point has been tried; the next trial promotes one that still runs")
        return Shortfall(
            True, f"every point has failed or had the largest resource ({len(self.brackets)} in all)"
        )

    def most_lagging_bracket(self) -> int:
        """The one that lags furthest behind its share of the points."""
        return min(
            range(self._top + 1), key=lambda bracket: (self._started[bracket] + 0.5) / self._share(bracket)
        )

    def _share(self, bracket: int) -> float:
        """In proportion to Hyperband's number of points, which gives every bracket the same total cost."""
        halvings = self._top - bracket
        return self._eta**halvings / (halvings + 1)

    def mark(self, point: Point, rung: int) -> str:
        """A short name for giving the point this rung. A new point has one for all rungs."""
        return _mark(point, rung if point in self.brackets else _START)

    def marks(self) -> set[str]:
        """Of all that has been given."""
        return {
            _mark(point, rung)
            for point, highest in self._highest.items()
            for rung in (_START, *range(self.brackets[point] + 1, highest + 1))
        }


def _mark(point: Point, rung: int) -> str:
    return hashlib.sha256(repr((point, rung)).encode()).hexdigest()[:10]
