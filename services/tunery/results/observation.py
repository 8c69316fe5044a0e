"""Katib's observation of a trial: the lowest, the highest and the latest value of each metric."""

import math
from collections.abc import Iterable, Iterator, KeysView
from dataclasses import dataclass

from tunery.results.curves import Point, Totals
from tunery.spec.model.objective import Objective
from tunery.spec.model.status import UNAVAILABLE, Observation, ObservedMetric
from tunery.trial.reporting import RETURNED
from tunery.trial.returning import ROOM_FOR_LISTS
from tunery.trial.stop_request import STOPS_ITSELF
from tunery_algorithms.text import any_number

# A trial may report metrics that the objective does not list. Its status takes in some of them.
_MAX_OTHER_METRICS = 32
_MAX_OTHER_LENGTH = 200
_MAX_NAMES = 10_000
_MAX_LENGTH = 8192


@dataclass(slots=True)
class MetricSummary:
    count: int = 0
    min: str = UNAVAILABLE
    max: str = UNAVAILABLE
    latest: str = UNAVAILABLE
    lowest: float = math.inf
    highest: float = -math.inf
    garbled: str = ""
    """The first value that has digits but is no number, such as `tensor(0.5)`."""


class Summary:
    """Sums up points, given in their order, in constant memory."""

    def __init__(self, objective: Objective) -> None:
        self._listed = objective.metric_names
        self.metrics = {name: MetricSummary() for name in self._listed}

    def add(self, points: Iterable[Point]) -> None:
        for _, name, text, _ in points:
            if (metric := self.metrics.get(name)) is None:
                is_full = len(self.metrics) >= _MAX_NAMES
                if name == STOPS_ITSELF or (is_full and name.removeprefix(RETURNED) not in self._listed):
                    continue
                metric = self.metrics[name] = MetricSummary()
            metric.count += 1
            metric.latest = text
            if (value := any_number(text)) is None:
                if not metric.garbled and any(map(str.isdigit, text)):
                    metric.garbled = text
            elif math.isfinite(value):
                if value < metric.lowest:
                    metric.lowest, metric.min = value, text
                if value > metric.highest:
                    metric.highest, metric.max = value, text

    def returned(self, name: str) -> MetricSummary | None:
        """What a tuned function returned for a metric that it had also reported."""
        return self.metrics.get(RETURNED + name)

    @property
    def names(self) -> KeysView[str]:
        return self.metrics.keys()

    def total(self, name: str) -> Totals | None:
        metric = self.metrics.get(name)
        return Totals(metric.count, metric.latest) if metric and metric.count else None

    def totals(self) -> dict[str, Totals]:
        return {name: total for name in self.metrics if (total := self.total(name))}

    def observation(self) -> Observation:
        """A returned value stands for its metric alone."""
        names = {name.removeprefix(RETURNED) for name in self.metrics}.difference(self._listed)
        found = {name: self.returned(name) or self.metrics[name] for name in (*self._listed, *sorted(names))}
        others = list(_fitting((name, found[name].latest) for name in found if name in names))
        metrics = [
            ObservedMetric(
                name=name, min=each.min, max=each.max, latest=shortened(each.latest) or UNAVAILABLE
            )
            for name in (*self._listed, *others[:_MAX_OTHER_METRICS])
            for each in [found[name]]
        ]
        return Observation(metrics=metrics)


def _fitting(values: Iterable[tuple[str, str]]) -> Iterator[str]:
    """The names of those that are short, and of the lists and dicts that a function has returned."""
    room = ROOM_FOR_LISTS
    for name, text in values:
        if len(text) <= _MAX_OTHER_LENGTH:
            yield name
        elif text.startswith(("[", "{")) and len(text) <= room:
            room -= len(text)
            yield name


def shortened(text: str) -> str:
    """A trial's status is sent with every later request; the whole text stays among the points."""
    return text if len(text) <= _MAX_LENGTH else f"{text[:_MAX_LENGTH]} ..."
