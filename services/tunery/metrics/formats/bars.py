"""Holds what progress bars show until it is known to be final, so that only evaluations become points."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from tunery.metrics.formats.redraws import KERAS, Redraw

MAX_HELD_LENGTH = 40
"""Of a value. A longer one is no number that a bar would show."""
_MAX_BARS = 4
_PRINTED = ("", "printed")
"""The key of a line that is redrawn with a carriage return alone."""


class Shown(IntEnum):
    """What a value on a bar amounts to. The numbers are stored in cursors."""

    CARRIED = 0
    """It is left from the step before."""
    LEFT = 1
    """It is left from an earlier bar, and this one has not shown it yet."""
    REPEATED = 2
    """It counts, unless another value replaces it. It may still prove to be the last step's."""
    NEW = 3
    GIVEN = 4
    """It has become a point."""
    SUPERSEDED = 5
    """A plain line has given this step's value."""
    ENDED = 6
    """The full bar has ended its line. It counts, unless the epoch's summary line follows."""


@dataclass(slots=True)
class Evaluation:
    step: float | None
    values: dict[str, str]
    """By the metric's number."""


@dataclass(slots=True)
class _Bar:
    step: float | None
    epoch: float | None
    progress: int
    is_full: bool = False
    values: dict[str, tuple[str, int]] = field(default_factory=dict)


class Bars:
    """Finished evaluations gather in `finished`, for the caller to take. A metric is on one bar at a time."""

    def __init__(self, state: list[Any] | None = None) -> None:
        self._heading: tuple[float | None, str] | None
        """The step above Keras's bar, and that bar's total once it is known."""
        heading, bars = state or (None, [])
        self._heading = (heading[0], heading[1]) if heading else None
        self.open: dict[tuple[str, str], _Bar] = {
            (title, total): _Bar(step, epoch, progress, full, {key: (text, how) for key, text, how in values})
            for title, total, step, epoch, progress, full, values in bars
        }
        self.finished: list[Evaluation] = []

    def state(self) -> list[Any]:
        bars = [
            [*key, bar.step, bar.epoch, bar.progress, bar.is_full, [[k, *v] for k, v in bar.values.items()]]
            for key, bar in self.open.items()
        ]
        return [self._heading, bars]

    @property
    def awaits_newline(self) -> bool:
        return _PRINTED in self.open

    def heading(self, step: float | None) -> None:
        for key in [key for key in self.open if key[0] == KERAS]:
            self._finish(self.open.pop(key))
        self._heading = step, ""

    def newline(self) -> None:
        if bar := self.open.pop(_PRINTED, None):
            self._finish(bar)

    def plain_line(self, step: float | None, metrics: list[str]) -> None:
        """A plain line is the program's own summary, so it stands in for what a bar still holds."""
        for key, bar in self.open.items():
            if (bar.is_full or key == _PRINTED) and None not in (step, bar.step) and step != bar.step:
                self._finish(bar)
                continue
            for metric in metrics:
                if metric in bar.values:
                    bar.values[metric] = bar.values[metric][0], Shown.SUPERSEDED
        self.newline()

    def redraw(
        self, redraw: Redraw | None, seen: Evaluation, epoch: float | None, *, ends_line: bool
    ) -> None:
        """`redraw` is None for text that only a carriage return marks as one."""
        key, progress = ((redraw.title, redraw.total), redraw.progress) if redraw else (_PRINTED, 0)
        is_last = bool(redraw and redraw.is_last)
        step = self._keras_step(key, progress) if key[0] == KERAS and seen.step is None else seen.step
        bar = self.open.get(key)
        if len(self.open) > (bar is not None):
            self._leave_others(key, seen, epoch, is_last=is_last)
        if bar is None:
            if not seen.values:
                return
            bar = self.open[key] = _Bar(step, epoch, progress)
            if len(self.open) > _MAX_BARS:
                self._finish(self.open.pop(next(iter(self.open))))
        elif not seen.values:
            if not progress:
                self._begin_step(bar, Shown.LEFT)
                bar.progress, bar.is_full = 0, False
            return
        elif step != bar.step or epoch != bar.epoch or progress < bar.progress:
            self._begin_step(bar, Shown.LEFT if key[0] == KERAS else Shown.CARRIED)
        elif bar.is_full:
            self._finish(bar, (Shown.ENDED,))
        elif redraw and redraw.counts_epochs and not is_last:
            # The count has not moved, so the program has set the same value again.
            _relabel(bar, (Shown.CARRIED,), Shown.REPEATED)
        bar.step, bar.epoch, bar.progress, bar.is_full = step, epoch, progress, is_last
        self._show(bar, seen.values)
        if not (is_last and ends_line):
            return
        if key[0] == KERAS:
            self._finish(self.open.pop(key))
            if self._heading and self._heading[1] == key[1]:
                self._heading = None
        # Lightning ends the full bar's line to validate, and draws it again. So the bar stays open.
        elif all(how != Shown.REPEATED for _, how in bar.values.values()):
            _relabel(bar, (Shown.NEW,), Shown.ENDED)

    def finish_all(self) -> None:
        for bar in self.open.values():
            self._finish(bar)
        self.open.clear()

    def forget(self, metric: str) -> None:
        for bar in self.open.values():
            bar.values.pop(metric, None)

    def _keras_step(self, key: tuple[str, str], progress: int) -> float | None:
        """The heading is for one bar: that of `evaluate`, which has none, is at no step."""
        if key[1] and (uncounted := self.open.pop((KERAS, ""), None)):
            self.open[key] = uncounted
        if key in self.open and progress < self.open[key].progress:
            self._heading = None
        if not self._heading or self._heading[1] not in ("", key[1]):
            return None
        self._heading = self._heading[0], key[1]
        return self._heading[0]

    def _leave_others(
        self, key: tuple[str, str], seen: Evaluation, epoch: float | None, *, is_last: bool
    ) -> None:
        has_validated = is_last and key[0].startswith("Validat")
        for other_key, other in self.open.items():
            if other_key == key:
                continue
            shared = seen.values.keys() & other.values.keys()
            if shared or (None not in (epoch, other.epoch) and epoch != other.epoch):
                self._finish(other)
            for metric in shared:
                del other.values[metric]
            if has_validated:
                # Nothing else tells a validation that gave the same value again from an epoch without one.
                _relabel(other, (Shown.CARRIED,), Shown.REPEATED)

    def _show(self, bar: _Bar, values: dict[str, str]) -> None:
        for metric, text in values.items():
            before, how = bar.values.get(metric) or (None, Shown.LEFT)
            if how == Shown.LEFT:
                how = Shown.REPEATED if text == before or not bar.progress else Shown.NEW
            elif text != before and how != Shown.SUPERSEDED:
                how = Shown.NEW
            bar.values[metric] = text, how

    def _begin_step(self, bar: _Bar, how: Shown) -> None:
        self._finish(bar)
        _relabel(bar, (Shown.GIVEN, Shown.SUPERSEDED, Shown.CARRIED), how)

    def _finish(self, bar: _Bar, held: tuple[Shown, ...] = (Shown.REPEATED, Shown.NEW, Shown.ENDED)) -> None:
        if values := _relabel(bar, held, Shown.GIVEN):
            self.finished.append(Evaluation(bar.step, values))


def _relabel(bar: _Bar, old: tuple[Shown, ...], new: Shown) -> dict[str, str]:
    """Returns the values that it applied to."""
    values = {metric: text for metric, (text, how) in bar.values.items() if how in old}
    bar.values.update((metric, (text, new)) for metric, text in values.items())
    return values
