"""What a stream of lines has shown besides its points: skipped lines, series, and reported metrics."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self

from tunery.metrics.formats.labels import are_several_series
from tunery.metrics.formats.series import Series, full_names
from tunery.metrics.source import CollectionIssues

OBJECTIVE = "0"
"""The number of the first metric."""
_MAX_REASONS = 4
_MAX_LABELS = 6
# Of all metrics together, which keeps the cursor small.
_MAX_SERIES = 64
_MAX_NAMED_BYTES = 6000


@dataclass(slots=True)
class Tally:
    """It holds a metric by its number, and the name too once there is something to say of it."""

    skips: list[list[Any]] = field(default_factory=list)
    """The metric whose text was at fault, or None; the number of lines; the first one's reason."""
    cut: str = ""
    """Set, in words, while the output ends in a line that was cut short."""
    names: dict[str, str] = field(default_factory=dict)
    unreadable: dict[str, bool] = field(default_factory=dict)
    """True until a readable value follows."""
    labels: dict[str, dict[str, bool]] = field(default_factory=dict)
    """The labels of each metric's series, and whether they were only inferred."""
    in_percent: dict[str, bool] = field(default_factory=dict)
    reported: set[str] = field(default_factory=set)
    gap_is_past: bool = False
    gap_is_open: bool = False

    @classmethod
    def from_state(cls, state: list[Any]) -> Self:
        skips, cut, names, unreadable, labels, bare, plain, percent, reported, *gap = state
        labels = dict(labels) | {metric: {"": False} for metric in _unpack(bare)}
        in_percent = dict.fromkeys(_unpack(plain), False) | dict.fromkeys(_unpack(percent), True)
        return cls(skips, cut, names, unreadable, labels, in_percent, set(_unpack(reported)), *gap)

    def state(self) -> list[Any]:
        """What every metric has takes one bit, since a manifest may list thousands."""
        labels = {metric: each for metric, each in self.labels.items() if each != {"": False}}
        sets = [
            self.labels.keys() - labels.keys(),
            [metric for metric, in_percent in self.in_percent.items() if not in_percent],
            [metric for metric, in_percent in self.in_percent.items() if in_percent],
            self.reported,
        ]
        gap = [self.gap_is_past, self.gap_is_open]
        return [
            self.skips,
            self.cut,
            self.names,
            self.unreadable,
            sorted(labels.items()),
            *map(_pack, sets),
            *gap,
        ]

    def skip(self, why: str, metric: str | None = None) -> None:
        if len(self.skips) >= _MAX_REASONS and all(each[0] != metric for each in self.skips):
            metric = None
        for each in self.skips:
            if each[0] == metric:
                each[1] += 1
                return
        self.skips.append([metric, 1, why])

    def lose_number(self, metric: str, name: str) -> None:
        if self._remember(metric, name):
            self.unreadable[metric] = True

    def see_series(self, metric: str, series: Series) -> None:
        labels = self.labels.get(metric, {})
        label = next((each for each in labels if each.lower().split() == series.label.lower().split()), None)
        if label is not None:
            labels[label] &= series.is_inferred
        elif not series.label or (len(labels) < _MAX_LABELS and self._has_room(metric)):
            labels[series.label] = series.is_inferred
            self.labels[metric] = labels
            if len(labels) > 1:
                self._remember(metric, series.name)

    def mark_reported(self, metric: str) -> None:
        """Its text no longer counts, and neither does what was wrong with it."""
        self.reported.add(metric)
        self.skips = [each for each in self.skips if each[0] != metric]
        self.unreadable.pop(metric, None)
        self.labels.pop(metric, None)

    def issues(self) -> CollectionIssues:
        return CollectionIssues(
            skipped_lines=sum(count for _, count, _ in self.skips) + bool(self.cut),
            first_skip=self.skips[0][2] if self.skips else self.cut,
            gap_is_past=self.gap_is_past,
            unreadable=tuple(self.names[metric] for metric in self.unreadable),
            ends_unreadable=tuple(self.names[metric] for metric, ends in self.unreadable.items() if ends),
            series=tuple(
                (self.names[metric], full_names(self.names[metric], labels))
                for metric, labels in sorted(self.labels.items())
                if metric in self.names and are_several_series(labels)
            ),
        )

    def _has_room(self, metric: str) -> bool:
        return (
            metric == OBJECTIVE
            or sum(bool(label) for each in self.labels.values() for label in each) < _MAX_SERIES
        )

    def _remember(self, metric: str, name: str) -> bool:
        if metric == OBJECTIVE or len(ascii(self.names)) + len(ascii(name)) < _MAX_NAMED_BYTES:
            self.names[metric] = name
        return metric in self.names


def _pack(metrics: Iterable[str]) -> str:
    return f"{sum(1 << int(metric) for metric in metrics):x}"


def _unpack(bits: str) -> list[str]:
    return [str(index) for index, bit in enumerate(reversed(f"{int(bits, 16):b}")) if bit == "1"]
