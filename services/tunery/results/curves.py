"""A trial's points as learning curves: what each metric was at one evaluation of the objective."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

Point = tuple[str, str, str, float | None]
"""Time, metric name, value and step."""

WINDOW_POINTS = 20_000
"""A metric's value at an evaluation is looked for at least this far before and after it."""


class Totals(NamedTuple):
    """Of one metric over the whole trial."""

    size: int
    latest: str


class Summed(Protocol):
    """What is known of the whole trial. It may grow while windows are cut, and be asked afterwards."""

    @property
    def names(self) -> Container[str]: ...

    def total(self, name: str) -> Totals | None: ...


class Window:
    """Consecutive points. It is asked about those in `own`; the others are their surroundings."""

    def __init__(
        self,
        points: Sequence[Point],
        records: Sequence[int],
        own: range,
        before: Mapping[str, Totals],
        summed: Summed,
    ) -> None:
        """`records` numbers each point's line or record. `before` sums up what came before `points`."""
        self.points = points
        self._records = records
        self._own = own
        self._before = before
        self._summed = summed
        self._by_step: dict[str, list[tuple[float, int]]] = {}

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = defaultdict(list)
        for position, point in enumerate(self.points):
            positions[point[1]].append(position)
        return positions

    def evaluations(self, name: str) -> list[int]:
        """The positions of the metric's points that are this window's own."""
        positions = self._positions[name]
        return positions[bisect_left(positions, self._own.start) : bisect_left(positions, self._own.stop)]

    def number(self, position: int) -> int:
        """The point's place among all points of its metric, from 1."""
        name = self.points[position][1]
        return self._count_before(name) + bisect_left(self._positions[name], position) + 1

    def value_at(self, position: int, name: str) -> str | None:
        """The metric's value at this evaluation; else its last one before; else its latest."""
        if (total := self._summed.total(name)) is None:
            return None
        if (found := self.companion(position, name)) is None:
            found = self._last_before(position, name)
        if found is not None:
            return self.points[found][2]
        return (self._before.get(name) or total).latest

    def companion(self, position: int, name: str) -> int | None:
        """The position of the metric's point that was measured together with this one, if there is one."""
        if self.points[position][1] == name:
            return position
        # Katib's clients stamp in whole seconds, which several records may share.
        is_coarse = "." not in self.points[position][0]
        ways = (self._nth, self.in_record) if is_coarse else (self.in_record, self._nth)
        for way in (*ways, self._at_step):
            if (found := way(position, name)) is not None:
                return found
        return None

    def in_record(self, position: int, name: str) -> int | None:
        """The position of the metric's point on the same line, or in the same record."""
        positions = self._positions[name]
        place = bisect_left(positions, position)
        neighbours = positions[max(place - 1, 0) : place + 1]
        return next((each for each in neighbours if self._records[each] == self._records[position]), None)

    def _nth(self, position: int, name: str) -> int | None:
        _, own_name, _, step = self.points[position]
        total, own_total = self._summed.total(name), self._summed.total(own_name)
        if not (total and own_total) or total.size != own_total.size:
            return None
        positions, place = self._positions[name], self.number(position) - 1 - self._count_before(name)
        if not 0 <= place < len(positions):
            return None
        other = self.points[positions[place]][3]
        return positions[place] if step is None or other is None or step == other else None

    def _at_step(self, position: int, name: str) -> int | None:
        """Steps may repeat, as over folds, and then the nearest point is meant."""
        if (step := self.points[position][3]) is None:
            return None
        stepped = self._stepped(name)
        place = bisect_left(stepped, (step, position))
        neighbours = [each for at, each in stepped[max(place - 1, 0) : place + 1] if at == step]
        return min(neighbours, key=lambda each: abs(each - position), default=None)

    def _last_before(self, position: int, name: str) -> int | None:
        positions, step = self._positions[name], self.points[position][3]
        place = bisect_left(positions, position)
        previous = positions[place - 1] if place else None
        previous_step = None if previous is None else self.points[previous][3]
        if step is None or previous_step is None or previous_step < step:
            return previous
        # The metric was written ahead of the objective, so the steps know better than the order.
        stepped = self._stepped(name)
        place = bisect_left(stepped, (step, -1))
        return stepped[place - 1][1] if place else previous

    def _stepped(self, name: str) -> list[tuple[float, int]]:
        if name not in self._by_step:
            steps = ((self.points[each][3], each) for each in self._positions[name])
            self._by_step[name] = sorted((step, each) for step, each in steps if step is not None)
        return self._by_step[name]

    def _count_before(self, name: str) -> int:
        return self._before[name].size if name in self._before else 0


class Windows:
    """Cuts a trial's points, given in their order, into windows. It holds three windows' worth at most."""

    def __init__(self, summed: Summed, size: int = WINDOW_POINTS) -> None:
        self._summed = summed
        self._size = size
        self._points: list[Point] = []
        self._records: list[int] = []
        self._done = 0
        self._before: dict[str, Totals] = {}
        self._record: tuple[int, str, float | None, set[str]] = -1, "", None, set()

    def add(self, points: Iterable[Point]) -> Iterator[Window]:
        """The windows that are complete now. A record is a run of distinct names with one time and step."""
        number, record_time, record_step, names = self._record
        known, add_point, add_record = self._summed.names, self._points.append, self._records.append
        for point in points:
            time, name, _, step = point
            if name not in known:
                continue
            if name in names or time != record_time or step != record_step:
                number, record_time, record_step, names = number + 1, time, step, {name}
            else:
                names.add(name)
            add_point(point)
            add_record(number)
        self._record = number, record_time, record_step, names
        while len(self._points) >= self._done + 2 * self._size:
            yield self._window(self._done + self._size)
            self._drop(self._done)
            self._done = self._size

    def last(self) -> Window:
        return self._window(len(self._points))

    def _window(self, end: int) -> Window:
        return Window(self._points, self._records, range(self._done, end), self._before, self._summed)

    def _drop(self, end: int) -> None:
        dropped = self._points[:end]
        latest = {name: value for _, name, value, _ in dropped}
        counts = Counter(point[1] for point in dropped) + Counter(
            {name: each.size for name, each in self._before.items()}
        )
        self._before = self._before | {name: Totals(counts[name], value) for name, value in latest.items()}
        self._points, self._records = self._points[end:], self._records[end:]
