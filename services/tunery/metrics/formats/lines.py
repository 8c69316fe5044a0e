"""Lines of output to points: the part that files and pod logs share."""

import json
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

from tunery.metrics.formats.admission import Admission
from tunery.metrics.formats.bars import MAX_HELD_LENGTH, Bars, Evaluation
from tunery.metrics.formats.clocks import Clocks
from tunery.metrics.formats.csv_rows import CsvFormat, Header
from tunery.metrics.formats.json_lines import JsonFormat
from tunery.metrics.formats.layouts import Layouts
from tunery.metrics.formats.line_format import (
    Fault,
    LineFormat,
    Reading,
    quote,
    storable_names,
)
from tunery.metrics.formats.names_seen import names_in
from tunery.metrics.formats.patterns import PatternFormat
from tunery.metrics.formats.prefilter import (
    BAR_EVENT,
    CANDIDATE,
    HEADING,
    MAX_LINE_BYTES,
    OTHER,
    REPORT_OPENING,
    every_line,
)
from tunery.metrics.formats.quotations import Quotations
from tunery.metrics.formats.redraws import find_redraw
from tunery.metrics.formats.reports import split_reports
from tunery.metrics.formats.runs import read_run
from tunery.metrics.formats.sections import Section
from tunery.metrics.formats.steps import StepFinder
from tunery.metrics.formats.tally import OBJECTIVE, Tally
from tunery.metrics.formats.text import DefaultFormat
from tunery.metrics.source import CollectionIssues, Point
from tunery.spec.model.collector import MetricsCollectorSpec
from tunery.spec.model.objective import step_names

_TOO_LONG = f"a line is longer than {MAX_LINE_BYTES // 2**20} MiB"
_EPOCHS = StepFinder(["epoch"])
_LEAST_RUN = 4
_BYTES_A_DENSE_POINT = 200
_UNREADABLE = "?"
"""What a bar holds in place of a number that could not be read."""


class LineParser:
    """Turns one stream's lines into points, and counts the lines that it has to skip."""

    def __init__(
        self, spec: MetricsCollectorSpec, metric_names: Sequence[str], step_metric_name: str | None = None
    ) -> None:
        self._names = names = storable_names(metric_names)
        self._number_of = {name: str(index) for index, name in enumerate(names)}
        self._step_names = step_names(step_metric_name)
        self._steps_are_epochs = "epoch" in map(str.lower, self._step_names)
        self._report_step_names = (*filter(None, [step_metric_name]), "step", "epoch")
        self._format = _format_of(spec, names, self._step_names)
        self._clocks = Clocks(names)
        self._points: list[Point] = []
        self._is_dense = False
        """The last lines gave many points. It only chooses the quicker way, so it is no part of the state."""
        self._tally, self._bars, self._section = Tally(), Bars(), Section()
        self._columns = self._format.columns if isinstance(self._format, DefaultFormat) else None
        self._layouts = Layouts(self._columns)
        self._quotations = Quotations() if self._columns else None
        self._admission = Admission(self._number_of, self._tally, self._bars, assigns=self._format.assigns)

    def parse(self, lines: bytes, received: datetime) -> list[Point]:
        """The points that these lines settle. They end where `whole_lines_end` says, or with the output."""
        self._clocks.receive(received)
        self._tally.cut = ""
        if self._is_dense and self._columns:
            self._read_runs_and_lines(lines)
        else:
            self._read_lines(lines)
        self._is_dense = len(self._points) > max(_LEAST_RUN, len(lines) // _BYTES_A_DENSE_POINT)
        return self._take_points()

    def end(self, received: datetime) -> list[Point]:
        """The program has exited by itself with success, so what its bars show last is final."""
        self._clocks.receive(received)
        self._tally.cut = ""
        self._bars.finish_all()
        return self._take_points()

    def cut_short(self, rest: bytes) -> None:
        """The program has ended in some other way, and `rest` follows its last whole line."""
        text = rest.decode(errors="replace").strip()
        if REPORT_OPENING in text or any(
            self._admission.is_read_from_text(name) for name in self._admission.named_in(text)
        ):
            self._tally.cut = f"the last line, {quote(text)}, was cut short when the trial ended"

    def skip_long_line(self, part: bytes, *, is_first_part: bool = True) -> None:
        """Count a line that is longer than MAX_LINE_BYTES. The caller may have it in parts only."""
        if is_first_part:
            self._tally.skip(_TOO_LONG)
        text = part.decode(errors="replace")
        self._admission.lose_numbers_in(text, is_report=REPORT_OPENING in text)

    def note_gap(self) -> bool:
        """Some output was lost here. False if that changes nothing, since nothing was read since the last."""
        is_new = not self._tally.gap_is_open or bool(self._bars.open)
        self._tally.gap_is_open, self._tally.gap_is_past = True, False
        self._bars = self._admission.bars = Bars()
        self._section = Section()
        self._layouts.interrupt()
        self._quotations = self._quotations and Quotations()
        return is_new

    def names_in(self, lines: bytes) -> list[str]:
        """Names that have a value, wanted or not; the last lines' first. Slow: give it a sample."""
        return names_in(lines, self._format)

    def state(self) -> str:
        """All that the parser remembers, for a cursor: ASCII, and of a size that the output cannot raise."""
        state: dict[str, object] = {
            "tally": self._tally.state(),
            "clocks": self._clocks.state(),
            "bars": self._bars.state(),
        }
        if self._section.heading:
            state["section"] = [self._section.heading, self._section.others]
        if self._layouts.is_open:
            state["layouts"] = self._layouts.state()
        if quoted := self._quotations and self._quotations.state():
            state["quoted"] = quoted
        if isinstance(self._format, CsvFormat) and self._format.header:
            state["csv"] = list(self._format.header)
        return json.dumps(state, separators=(",", ":"))

    def restore(self, state: str) -> None:
        """Go back to a `state()`, or with "" to the start."""
        found = _decode(state)
        self._tally, self._bars = Tally.from_state(found["tally"]), Bars(found.get("bars"))
        self._clocks.restore(*found["clocks"])
        self._section = Section(*found.get("section", ()))
        self._layouts = Layouts(self._columns, found.get("layouts"))
        self._quotations = self._quotations and Quotations(found.get("quoted", ""))
        self._admission = Admission(self._number_of, self._tally, self._bars, assigns=self._format.assigns)
        if isinstance(self._format, CsvFormat):
            self._format.header = Header(*found["csv"]) if "csv" in found else None

    def take_skip(self) -> str:
        """Why a line was last skipped, if one was since the last call."""
        why, self._tally.latest_skip = self._tally.latest_skip, ""
        return why

    @staticmethod
    def issues(state: str) -> CollectionIssues:
        return Tally.from_state(_decode(state)["tally"]).issues()

    def _read_runs_and_lines(self, data: bytes) -> None:
        """While runs are short, the stretches between the tries grow, so that trying costs little."""
        start = stretch = 0
        while start < len(data):
            stretch = 2 * stretch + _BYTES_A_DENSE_POINT
            if isinstance(self._format, DefaultFormat) and self._quotations and self._is_at_rest():
                run = read_run(
                    data, start, self._format.shapes, self._clocks, self._quotations, self._admission.is_usual
                )
                self._points += run.points
                start, stretch = run.end, 0 if run.lines >= _LEAST_RUN else stretch
            end = data.find(b"\n", start + stretch) + 1 or len(data)
            self._read_lines(data[start:end])
            start = end

    def _is_at_rest(self) -> bool:
        """Nothing that was read so far bears on the next line, or waits for it."""
        tally = self._tally
        is_open = self._bars.open or self._layouts.is_open or self._section.heading or tally.gap_is_open
        return not (is_open or tally.notations.superseding or any(tally.unreadable.values()))

    def _read_lines(self, lines: bytes) -> None:
        bars, layouts, prefilter = self._bars, self._layouts, self._format.prefilter
        if prefilter:
            found = prefilter.lines_of(
                lines, self._quotations, bars_are_open=bool(bars.open), layout_is_open=layouts.is_open
            )
        else:
            found = every_line(lines)
        for line, kind, ends_line, follows_newline in found:
            if follows_newline and bars.open and bars.awaits_newline:
                bars.newline()
                self._add_finished()
            if layouts.is_open and kind is not CANDIDATE and (ends_line or kind is OTHER):
                for reading in layouts.pass_over(line):
                    self._skip(self._take(reading, None))
            if kind is CANDIDATE:
                self._read(line, ends_line=ends_line)
            elif kind is OTHER:
                self._section.pass_over(line)
            elif kind is HEADING:
                self._section.close()
                bars.heading(_epoch_in(line.decode()) if self._steps_are_epochs else None)
            elif kind is BAR_EVENT:
                self._section.close()
                text = line.decode(errors="replace")
                if redraw := find_redraw(text):
                    bars.redraw(redraw, Evaluation(None, {}), _epoch_in(redraw.label), ends_line=False)
            if bars.finished:
                self._add_finished()

    def _read(self, line: bytes, *, ends_line: bool) -> None:
        if len(line) > MAX_LINE_BYTES:
            self.skip_long_line(line)
            return
        if line.startswith((b"\xff\xfe", b"\xfe\xff")) and b"\0" in line:
            self._tally.skip("the text is UTF-16; write it as UTF-8")
            return
        text, reports = split_reports(line.decode(errors="replace"), self._report_step_names)
        faults: list[Fault] = []
        if self._layouts.is_open and ends_line and (reading := self._layouts.read(text)):
            faults += self._take(reading, None)
        if text:
            faults += self._read_text(text, ends_line=ends_line)
        for report in reports:
            faults += self._read_report(report)
        if faults:
            if "\N{REPLACEMENT CHARACTER}" in text:
                faults[0] = faults[0]._replace(why="a line is not valid UTF-8")
            self._skip([Fault(faults[0].why)] if reports else faults)

    def _skip(self, faults: list[Fault]) -> None:
        if faults:
            self._tally.skip(faults[0].why, self._number_of.get(faults[0].name))

    def _read_text(self, line: str, *, ends_line: bool) -> list[Fault]:
        faults: list[Fault] = []
        text, step, caption = line, None, self._section.heading
        heading = caption and self._section.heading_of(text)
        if self._format.prefilter and ((redraw := find_redraw(text)) or not ends_line):
            end = redraw.end if redraw and ends_line and text[redraw.end :].strip() else len(text)
            drawn, text = text[:end], text[end:]
            (reading,) = self._format.read(drawn)
            step, shown = reading.step, self._shown(reading)
            epoch = _epoch_in(redraw.label) if redraw else _EPOCHS.find(drawn.lower())
            if redraw and redraw.counts_epochs and step is None and epoch is None:
                epoch = float(redraw.progress)
                step = epoch if self._steps_are_epochs else None
            self._bars.redraw(redraw, Evaluation(step, shown), epoch, ends_line=ends_line and not text)
            if self._bars.finished:
                self._add_finished()
            readings = self._format.read(text, heading) if text else []
        else:
            readings = self._format.read(text, heading)
        for reading in readings:
            faults += self._take(reading, step)
        if self._columns and not reading.values:
            self._layouts.consider_header(line, caption)
        if self._columns and reading.wrapped and ends_line:
            self._layouts.await_value(reading.wrapped, step if reading.step is None else reading.step)
        return faults

    def _take(self, reading: Reading, step: float | None) -> list[Fault]:
        """Add the values of a plain line or row. `step` is that of a bar before it on its line."""
        values, faults = self._admission.admitted(reading)
        if faults or reading.broken:
            self._admission.count_faults(faults, reading.broken, is_report=False)
        if values:
            step = step if reading.step is None else reading.step
            if self._bars.open:
                self._bars.plain_line(step, [self._number_of[name] for name, _ in values])
            self._add(values, step, reading.time)
        return faults

    def _shown(self, reading: Reading) -> dict[str, str]:
        """What a redraw shows. A fault counts only if it is still there when the values are final."""
        values, faults = self._admission.admitted(reading)
        shown = {self._number_of[name]: _held(value) for name, value in values}
        return shown | {self._number_of[each.name]: _UNREADABLE for each in faults if each.is_number}

    def _read_report(self, report: Reading) -> list[Fault]:
        values = [(series.name, value) for series, value in report.values]
        for name, _ in values:
            self._admission.mark_reported(name)
        self._admission.count_faults(report.faults, report.broken, is_report=True)
        if values:
            self._add(values, report.step, None, reported=True)
        return list(report.faults)

    def _add(
        self,
        values: list[tuple[str, str]],
        step: float | None,
        time: datetime | None,
        *,
        reported: bool = False,
    ) -> None:
        if self._bars.finished:
            self._add_finished()
        tally = self._tally
        names = [name for name, _ in values]
        stamp = self._clocks.stamp(names, time)
        points = [Point(stamp, name, value, step, reported) for name, value in values]
        if superseding := tally.notations.superseding:
            for index, point in enumerate(points):
                if not reported and (metric := self._number_of[point.name]) in superseding:
                    superseding.remove(metric)
                    points[index] = point._replace(supersedes=True)
        self._points += points
        if tally.unreadable or tally.gap_is_open:
            for metric in (self._number_of.get(name, "") for name in names):
                if metric in tally.unreadable:
                    tally.unreadable[metric] = False
                if metric == OBJECTIVE and tally.gap_is_open:
                    tally.gap_is_open, tally.gap_is_past = False, True

    def _add_finished(self) -> None:
        finished, self._bars.finished = self._bars.finished, []
        for evaluation in finished:
            values = []
            for metric, value in evaluation.values.items():
                name = self._names[int(metric)]
                if value == _UNREADABLE:
                    why = (
                        f"a progress bar shows {name} as no plain number; print it without a unit, as 1234.5"
                    )
                    self._tally.skip(why, metric)
                    self._tally.lose_number(metric, name)
                else:
                    values.append((name, value))
            if values:
                self._add(values, evaluation.step, None)

    def _take_points(self) -> list[Point]:
        self._add_finished()
        points, self._points = self._points, []
        return points


@lru_cache(maxsize=64)
def _epoch_in(label: str) -> float | None:
    return _EPOCHS.find(label.lower())


def _held(value: str) -> str:
    return value if len(value) <= MAX_HELD_LENGTH and value.isascii() else _UNREADABLE


def _decode(state: str) -> dict[str, Any]:
    found: Any = json.loads(state) if state else (0, "", {})
    if isinstance(found, dict):
        return found
    # The form of release 0.1.0.
    skipped, first_skip, clocks = found
    return {
        "tally": Tally([[None, skipped, first_skip]] if skipped else []).state(),
        "clocks": [clocks, None],
    }


def _format_of(spec: MetricsCollectorSpec, names: Sequence[str], steps: tuple[str, ...]) -> LineFormat:
    if spec.reads_json_lines:
        return JsonFormat(names, steps)
    if spec.reads_csv:
        return CsvFormat(names, steps)
    if spec.patterns:
        return PatternFormat(names, steps, spec.patterns)
    return _default_format(tuple(names), steps)


# A format has no state, and compiling one for each trial would cost more than reading a short output.
_default_format = lru_cache(maxsize=64)(DefaultFormat)
