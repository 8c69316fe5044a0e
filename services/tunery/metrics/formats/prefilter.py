"""Finds the few lines that may hold a metric or a report, without splitting all output into lines."""

import re
from collections.abc import Iterator, Sequence

from tunery.metrics.formats.quotations import Quotations
from tunery.metrics.formats.redraws import BAR_EVENTS, EPOCH_HEADING
from tunery.metrics.formats.searches import screen_for, searches_for

MAX_LINE_BYTES = 1024 * 1024
REPORT_MARKER = "tunery-report "
REPORT_OPENING = REPORT_MARKER + "{"
COLOUR_CODE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\([0-B])"

_REPORT_OPENING = REPORT_OPENING.encode()
_COLOUR_CODES = re.compile(COLOUR_CODE.encode())
_LINE_END = re.compile(rb"[\r\n]")
_MIN_BYTES_TO_SCREEN = 8192
_REDRAW_END = re.compile(rb"\r++(?!\n)")
_LAST_CODES = re.compile(rb"(?:\x1b[\[(]?+[0-?]*+[@-~]?+[\r\x08]*+)++\Z")
_LAST_CODES_REACH = 100
_OTHER_REACH = 4000
_LINE_ENDS = (b"\n", b"\r\n", b"\r")
_NEWLINE = ord("\n")
_LONG_LINE = re.compile(rb"(?<![^\r\n])[^\r\n]{%d}" % (MAX_LINE_BYTES + 1))
# Such text must be reported, though no name is found in it.
_UTF_16 = re.compile(rb"(?<![^\r\n])(?:\xff\xfe|\xfe\xff)")
_BAR_EVENTS = [re.compile(pattern) for pattern in BAR_EVENTS]
_HEADING = re.compile(EPOCH_HEADING)


_HEADING_SCREEN = screen_for(b"Epoch ")


CANDIDATE = "candidate"
"""It may hold a metric, a table's header or a report."""
HEADING = "heading"
"""The line above Keras's bar."""
BAR_EVENT = "bar event"
OTHER = "other"
"""The lines that were passed over; or, if nothing in the whole block matters, the last of them."""

Line = tuple[bytes, str, bool, bool]
"""Its text and kind; whether a newline ends it; and whether one came between the line given before and it."""


def whole_lines_end(data: bytes | bytearray) -> int:
    """The index after the last line or redraw that is known to be whole, or 0.

    A carriage return at the very end is not enough, since it may be half of a Windows line ending.
    Colour codes after it change nothing about that.
    """
    newline = data.rfind(b"\n") + 1
    rest = data[newline:].rstrip(b"\r\b")
    if codes := _LAST_CODES.search(rest, max(len(rest) - _LAST_CODES_REACH, 0)):
        rest = rest[: codes.start()].rstrip(b"\r\b")
    return newline + max(rest.rfind(b"\r"), rest.rfind(b"\b")) + 1


def every_line(data: bytes) -> Iterator[Line]:
    return ((line, CANDIDATE, True, False) for line in data.replace(b"\b", b"\r").splitlines())


class LinePrefilter:
    """With `assigned`, a name counts only where a value may follow it or stand below it."""

    def __init__(self, names: Sequence[str], *, assigned: bool) -> None:
        self._searches = searches_for(names, REPORT_OPENING, assigned=assigned)

    def lines_of(
        self, data: bytes, quotations: Quotations | None, *, bars_are_open: bool, layout_is_open: bool
    ) -> Iterator[Line]:
        """Colour codes are taken out, and a backspace ends a redraw as a carriage return does."""
        is_short = len(data) < _MIN_BYTES_TO_SCREEN
        searches = [search for screen, search in self._searches if is_short or screen.search(data)]
        if len(data) > MAX_LINE_BYTES:
            searches.append(_LONG_LINE)
        if b"\0" in data:
            searches.append(_UTF_16)
        has_heading = b"E" in data and (is_short or bool(_HEADING_SCREEN.search(data)))
        if not (searches or has_heading or bars_are_open or layout_is_open):
            data = plain(data[-_OTHER_REACH:])
            yield data, OTHER, False, False
            if quotations:
                quotations.end_block(data)
            return
        data = plain(data)
        kinds = {span: CANDIDATE for search in searches for span in _spans(search, data)}
        if (kinds or bars_are_open) and b" [" in data:
            kinds = {span: BAR_EVENT for search in _BAR_EVENTS for span in _spans(search, data)} | kinds
        if has_heading:
            kinds |= {found.span(): HEADING for found in _HEADING.finditer(data)}
        previous = 0
        has_returns = b"\r" in data
        for span in sorted(kinds):
            start, end = span
            between = data[previous:start]
            if start and not (previous and between in _LINE_ENDS):
                yield between, OTHER, False, False
            ends_line = not has_returns or not _REDRAW_END.match(data, end)
            line, kind = data[start:end], kinds[span]
            if quotations and quotations.is_quoted(line, data, start) and _REPORT_OPENING not in line:
                kind = OTHER
            yield line, kind, ends_line, _NEWLINE in between
            previous = end
        yield data[previous:], OTHER, False, data.find(b"\n", previous) >= 0
        if quotations:
            quotations.end_block(data)


def plain(data: bytes) -> bytes:
    return (_COLOUR_CODES.sub(b"", data) if b"\x1b" in data else data).replace(b"\b", b"\r")


def _spans(search: re.Pattern[bytes], data: bytes) -> Iterator[tuple[int, int]]:
    end = 0
    while hit := search.search(data, end):
        at = hit.start()
        newline = data.rfind(b"\n", end, at)
        start = data.rfind(b"\r", newline if newline > end else end, at) + 1 or newline + 1
        line_end = _LINE_END.search(data, at + 1)
        end = line_end.start() if line_end else len(data)
        yield start, end
