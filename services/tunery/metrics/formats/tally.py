"""What a stream of lines has shown besides its points: skipped lines, series, and reported metrics."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self

from tunery.metrics.formats.labels import are_several_series, names_a_split
from tunery.metrics.formats.notations import ASSIGNED, ROWS_OF_A_CURVE, SPACED, TABLE, WHOLE_NUMBER, Notations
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
    notations: Notations = field(default_factory=Notations)
    gap_is_past: bool = False
    gap_is_open: bool = False
    latest_skip: str = ""
    """It is not part of the state."""

    @classmethod
    def from_state(cls, state: list[Any]) -> Self:
        skips, cut, names, unreadable, labels, bare, plain, percent, reported, notations, *gap = state
        labels = dict(labels) | {metric: {"": False} for metric in _unpack(bare)}
        in_percent = dict.fromkeys(_unpack(plain), False) | dict.fromkeys(_unpack(percent), True)
        *ranked, superseding, running, rows = notations
        best = {metric: notation for notation, bits in enumerate(ranked) for metric in _unpack(bits)}
        after_setting = {metric: count for count, bits in enumerate(rows) for metric in _unpack(bits)}
        notations = Notations(best, set(_unpack(superseding)), set(_unpack(running)), after_setting)
        return cls(skips, cut, names, unreadable, labels, in_percent, set(_unpack(reported)), notations, *gap)

    def state(self) -> list[Any]:
        """What every metric has takes one bit, since a manifest may list thousands."""
        labels = {metric: each for metric, each in self.labels.items() if each != {"": False}}
        sets = [
            self.labels.keys() - labels.keys(),
            [metric for metric, in_percent in self.in_percent.items() if not in_percent],
            [metric for metric, in_percent in self.in_percent.items() if in_percent],
            self.reported,
        ]
        notations = [
            *_pack_by_value(self.notations.best, ASSIGNED),
            _pack(self.notations.superseding),
            _pack(self.notations.running),
            _pack_by_value(self.notations.rows_after_setting, ROWS_OF_A_CURVE),
        ]
        gap = [self.gap_is_past, self.gap_is_open]
        return [
            self.skips,
            self.cut,
            self.names,
            self.unreadable,
            sorted(labels.items()),
            *map(_pack, sets),
            notations,
            *gap,
        ]

    def skip(self, why: str, metric: str | None = None) -> None:
        self.latest_skip = why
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

    def admits(self, metric: str, series: Series) -> bool:
        """Whether the metric is read in this notation. One that is more certain voids what came before."""
        notations = self.notations
        best = notations.best.get(metric)
        if series.notation == WHOLE_NUMBER:
            return best == SPACED
        if best is not None and series.notation < best:
            if series.notation == TABLE and notations.pass_over_row(metric):
                self._remember(metric, series.name)
            if _is_of_a_split(series.label, series.is_inferred):
                self.see_series(metric, series)
            return False
        if best is not None and series.notation > best:
            # `ppl=3.7` in training is no better reading of `valid | ppl 7.4`, but another series.
            splits = {
                key: how for key, how in self.labels.get(metric, {}).items() if _is_of_a_split(key, how)
            }
            self._forget_text(metric)
            self.labels |= {metric: splits} if splits else {}
            notations.superseding.add(metric)
        notations.best[metric] = series.notation
        return True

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
        self._forget_text(metric)

    def _forget_text(self, metric: str) -> None:
        self.in_percent.pop(metric, None)
        self.notations.rows_after_setting.pop(metric, None)
        self.skips = [each for each in self.skips if each[0] != metric]
        self.unreadable.pop(metric, None)
        self.labels.pop(metric, None)

    def issues(self) -> CollectionIssues:
        in_doubt = [self.names[metric] for metric in self.notations.in_doubt if metric in self.names]
        doubts = [
            f"{name} has one value after `=` or a colon, which may be a setting, and then a table's column; "
            "print it in one way, or use tunery.report"
            for name in in_doubt
        ]
        return CollectionIssues(
            skipped_lines=sum(count for _, count, _ in self.skips) + bool(self.cut) + len(doubts),
            first_skip=next(iter([*doubts, *(why for _, _, why in self.skips), self.cut])),
            gap_is_past=self.gap_is_past,
            unreadable=(*(self.names[metric] for metric in self.unreadable), *in_doubt),
            ends_unreadable=(
                *(self.names[metric] for metric, ends in self.unreadable.items() if ends),
                *in_doubt,
            ),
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


def _is_of_a_split(label: str, is_inferred: bool) -> bool:
    return not is_inferred and names_a_split(label)


def _pack_by_value(values: dict[str, int], highest: int) -> list[str]:
    return [_pack(metric for metric, each in values.items() if each == value) for value in range(highest + 1)]


def _pack(metrics: Iterable[str]) -> str:
    return f"{sum(1 << int(metric) for metric in metrics):x}"


def _unpack(bits: str) -> list[str]:
    return [str(index) for index, bit in enumerate(reversed(f"{int(bits, 16):b}")) if bit == "1"]
