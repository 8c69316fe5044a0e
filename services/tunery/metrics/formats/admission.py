"""Which of the values and the faults on a line count, given what the lines before it have shown."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from tunery.metrics.formats.bars import Bars
from tunery.metrics.formats.line_format import Fault, Reading
from tunery.metrics.formats.notations import ASSIGNED, RUNNING_MEAN
from tunery.metrics.formats.running_means import RunningMean
from tunery.metrics.formats.series import MetricNames, Series
from tunery.metrics.formats.tally import Tally
from tunery.metrics.formats.values import SEPARATORS, Unreadable

_MAX_USUAL = 10_000


class Admission:
    """All that it must remember is in the tally."""

    def __init__(self, number_of: Mapping[str, str], tally: Tally, bars: Bars, *, assigns: bool) -> None:
        self._number_of = number_of
        self._tally = tally
        self.bars = bars
        self._assigns = assigns
        self._usual: dict[Series, str] = {}
        """The numbers of the metrics of those series whose next value would tell the tally nothing new."""

    def mark_reported(self, name: str) -> None:
        if name in self._number_of and self.is_read_from_text(name):
            self._tally.mark_reported(self._number_of[name])
            self.bars.forget(self._number_of[name])
            self._usual.clear()

    def admitted(self, reading: Reading) -> tuple[list[tuple[str, str]], list[Fault]]:
        """The values and the faults that count, of those in a text."""
        tally, values, faults = self._tally, [], []
        for running in reading.running_means:
            self._settle(running, reading)
        for fault in reading.faults:
            if self.is_read_from_text(fault.name) and (
                not fault.is_number or self._admits(Series(fault.name, notation=fault.notation))
            ):
                faults.append(fault)
        for series, value in reading.values:
            name = series.name
            if (metric := self._usual.get(series)) is None:
                metric = self._number_of[name]
                is_first = metric not in tally.notations.best
                if metric in tally.reported or not self._admits(series):
                    continue
                tally.see_series(metric, series)
                if is_first and series.notation == ASSIGNED and reading.step is None:
                    tally.notations.rows_after_setting[metric] = 0
                else:
                    tally.notations.rows_after_setting.pop(metric, None)
                    self._usual[series] = metric
            in_percent = (name, value) in reading.percentages
            if tally.in_percent.setdefault(metric, in_percent) is in_percent:
                values.append((name, value))
            else:
                why = f"{name} is written both with and without `%`; print it in one way"
                faults.append(Fault(why, name, is_number=True))
        return values, faults

    def is_usual(self, series: Series) -> bool:
        """Its next value without `%` would be admitted, and would change nothing here."""
        return series in self._usual and self._tally.in_percent.get(self._usual[series]) is False

    def _admits(self, series: Series) -> bool:
        metric = self._number_of[series.name]
        before = self._tally.notations.best.get(metric)
        is_admitted = self._tally.admits(metric, series)
        if before not in (None, self._tally.notations.best.get(metric)):
            self.bars.forget(metric)
            self._usual.clear()
        if len(self._usual) > _MAX_USUAL:
            self._usual.clear()
        return is_admitted

    def _settle(self, running: RunningMean, reading: Reading) -> None:
        """Only the mean over all batches is an evaluation."""
        series, known = running.series._replace(notation=RUNNING_MEAN), self._tally.notations.running
        metric = self._number_of[series.name]
        if running.is_proof:
            known.add(metric)
        if metric not in known or running.is_last is None:
            why = "may be one batch's and then a running mean; print the final value alone"
            reading.refuse(series.name, running.written, Unreadable(why), RUNNING_MEAN)
        elif running.is_last:
            reading.add(series, running.mean, in_percent="%" in running.written)

    def count_faults(self, faults: Sequence[Fault], broken: str, *, is_report: bool) -> None:
        for fault in faults:
            if fault.is_number and fault.name in self._number_of:
                self._tally.lose_number(self._number_of[fault.name], fault.name)
        self.lose_numbers_in(broken, is_report=is_report)

    def lose_numbers_in(self, text: str, *, is_report: bool) -> None:
        for name in self.named_in(text) if text else ():
            if is_report or self.is_read_from_text(name):
                self._tally.lose_number(self._number_of[name], name)

    def named_in(self, text: str) -> list[str]:
        """The metrics that text which cannot be read seems to give a value."""
        return [name for name in self._number_of if _naming(name, self._assigns).search(text)]

    def is_read_from_text(self, name: str) -> bool:
        return self._number_of.get(name) not in self._tally.reported


@lru_cache(maxsize=1024)
def _naming(name: str, assigned: bool) -> re.Pattern[str]:
    written = "|".join(map(re.escape, MetricNames([name]).written))
    return re.compile(rf"""(?<![\w/])(?:{written})["' \t]*+[{SEPARATORS}]""" if assigned else written)
