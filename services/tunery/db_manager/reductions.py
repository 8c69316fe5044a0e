"""A summary and a downsampled curve, each folded from pages of points in constant memory.

Values are text, and no two databases read text as a number alike, so this is not done in SQL.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from tunery.db_manager.databases.interface import Rows
from tunery_algorithms.text import finite_number


@dataclass
class MetricTotals:
    count: int = 0
    min: str = ""
    max: str = ""
    latest: str = ""
    lowest: float = math.inf
    highest: float = -math.inf


class Summary:
    def __init__(self) -> None:
        self.metrics: dict[str, MetricTotals] = {}

    def add(self, rows: Rows) -> None:
        for _, name, text, _, _, _ in rows:
            totals = self.metrics.get(name) or self.metrics.setdefault(name, MetricTotals())
            totals.count += 1
            totals.latest = text
            if (value := finite_number(text)) is not None:
                if value < totals.lowest:
                    totals.lowest, totals.min = value, text
                if value > totals.highest:
                    totals.highest, totals.max = value, text


class Sample(NamedTuple):
    position: int
    time: str
    value: float
    step: float | None


class Curve:
    """Keeps both ends, and the lowest and highest of each equal stretch, so that no spike is lost."""

    def __init__(self, count: int, max_points: int) -> None:
        self._count = count
        self._stretches = count if count <= max_points else (max_points - 2) // 2
        self._extremes: dict[int, list[Sample]] = {}
        self._ends: list[Sample] = []
        self._seen = 0

    def add(self, rows: Rows) -> None:
        for position, (time, _, text, _, step, _) in enumerate(rows, self._seen):
            if (value := finite_number(text)) is None:
                continue
            sample = Sample(position, time, value, step)
            self._ends[1:] = [sample]
            extremes = self._extremes.setdefault(position * self._stretches // self._count, [sample, sample])
            if value < extremes[0].value:
                extremes[0] = sample
            elif value > extremes[1].value:
                extremes[1] = sample
        self._seen += len(rows)

    def samples(self) -> list[Sample]:
        return sorted({*self._ends, *(sample for pair in self._extremes.values() for sample in pair)})
