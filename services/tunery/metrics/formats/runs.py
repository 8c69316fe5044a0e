"""Consecutive lines of known shapes, read in one loop. It only saves time, like the shapes themselves."""

from collections.abc import Callable
from typing import NamedTuple

from tunery.metrics.formats.clocks import Clocks
from tunery.metrics.formats.line_format import leading_time
from tunery.metrics.formats.quotations import Quotations, may_be_quoted
from tunery.metrics.formats.redraws import find_redraw
from tunery.metrics.formats.series import Series
from tunery.metrics.formats.shapes import DIGITS_ALIKE, Shape, Shapes
from tunery.metrics.source import Point


class Run(NamedTuple):
    points: list[Point]
    lines: int
    end: int


def read_run(
    data: bytes,
    start: int,
    shapes: Shapes,
    clocks: Clocks,
    quotations: Quotations,
    is_usual: Callable[[Series], bool],
) -> Run:
    """The lines from `start` on that do nothing but give their values. No bar or layout may be open."""
    usable: dict[bytes, tuple[Shape, list[str], bool]] = {}
    points: list[Point] = []
    # Point's own constructor would take a third of this loop's time.
    new, lines, shown = tuple.__new__, 0, start
    while (end := data.find(b"\n", start)) > 0:
        raw = data[start:end].removesuffix(b"\r")
        if (key := raw.translate(DIGITS_ALIKE)) not in usable:
            if not ((shape := shapes.known(key)) and _only_gives_values(shape, key, is_usual)):
                break
            usable[key] = shape, [series.name for series, *_ in shape.values], may_be_quoted(key)
        shape, names, is_doubtful = usable[key]
        line = raw.decode()
        if (shape.words or shape.first_digits) and not shape.fits(line):
            break
        if is_doubtful:
            quotations.end_block(data[shown:start])
            shown = start
            if quotations.is_quoted(raw, raw, 0):
                break
        stamp = clocks.stamp(names, leading_time(line) if shape.has_time else None)
        step = shape.step and float(line[shape.step].replace(",", ""))
        for series, place in shape.values:
            points.append(new(Point, (stamp, series.name, line[place], step, False, False)))
        start, lines = end + 1, lines + 1
    quotations.end_block(data[shown:start])
    return Run(points, lines, start)


def _only_gives_values(shape: Shape, key: bytes, is_usual: Callable[[Series], bool]) -> bool:
    """The key's digits are all 0, with which a line is most like a progress bar."""
    return (
        bool(shape.values)
        and all(is_usual(series) for series, _ in shape.values)
        and not find_redraw(key.decode())
    )
