"""A point that the user states while a search runs. It takes no suggestion's index."""

from collections.abc import Mapping
from typing import Any

from tunery_algorithms.algorithm import Search
from tunery_algorithms.faults import Fault, InvalidSearch
from tunery_algorithms.history import History
from tunery_algorithms.space import Point
from tunery_algorithms.space.initial_points import parse_initial_points
from tunery_algorithms.text import finite_number


class StatedPoint:
    def __init__(self, search: Search[Any], values: Mapping[str, str]) -> None:
        """Raises InvalidSearch for a name or a value that the search does not have."""
        self._search = search
        self._assigned = {
            name: _assigned_value(search, name, values.get(name))
            for name in search.algorithm.ignored_parameters(search.settings)
            if name
        }
        self._searched = {name: text for name, text in values.items() if name not in self._assigned}
        [self._point] = parse_initial_points(search.space, [tuple(self._searched.items())], distinct=False)

    def whole(self) -> dict[str, str] | None:
        """Its assignments, unless it leaves a parameter open."""
        point = self._search.space.parse(self._searched)
        return None if point is None else self._assignments(point)

    def completed(self, history: History, index: int) -> dict[str, str]:
        """With the algorithm's choice for the open parameters. `index` is that of the next suggestion."""
        rng = self._search.stream("stated", index, len(history))
        algorithm = self._search.algorithm(self._search, history)
        return self._assignments(algorithm.complete(self._point, index, rng))

    def completed_at_random(self, key: int) -> dict[str, str]:
        rng = self._search.stream("stated", key)
        return self._assignments(self._point.completed(self._search.space, rng))

    def _assignments(self, point: Point) -> dict[str, str]:
        values = self._search.space.assignments(point) | self._assigned
        names = (each.name for each in self._search.definition.parameters)
        return {name: values[name] for name in names if name in values}


def _assigned_value(search: Search[Any], name: str, text: str | None) -> str:
    """Of a parameter that the algorithm sets by itself."""
    known = search.algorithm.resource_values(search)
    number = finite_number(text or "")
    if known and text is None:
        return known[-1]
    if known and number is not None and (same := [each for each in known if float(each) == number]):
        return same[0]
    if not known and text and number is not None and number > 0:
        return text
    takes = ", ".join(known) or "a number above 0"
    found = "needs a value" if text is None else f"cannot be {text[:60]!r}"
    raise InvalidSearch([Fault(name, f"{name} {found}; it takes {takes}")])
