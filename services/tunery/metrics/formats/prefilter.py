"""Finds the few lines that may hold a metric or a report, without splitting all output into lines."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import Any

import re2

from tunery.metrics.formats.redraws import BAR_EVENTS, EPOCH_HEADING
from tunery.metrics.formats.values import SEPARATORS

MAX_LINE_BYTES = 1024 * 1024
REPORT_MARKER = "tunery-report "
REPORT_OPENING = REPORT_MARKER + "{"
COLOUR_CODE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\([0-B])"

_COLOUR_CODES = re.compile(COLOUR_CODE.encode())
_SEPARATOR = "|".join(SEPARATORS).encode()
# A closing quote and spaces may come first.
_THEN_A_SEPARATOR = rb"""(?:["' \t]|%b)*(?:%b)""" % (COLOUR_CODE.encode(), _SEPARATOR)
_LAST_WORD = re.compile(rb"[\w\x80-\xff]+\Z")
_LINE_END = re.compile(rb"[\r\n]")
_MIN_BYTES_TO_SCREEN = 8192
# A search for any of several names takes as long as about this many searches for one.
_MAX_SEPARATE_SEARCHES = 9
_COMMONEST_FIRST = b" e0tarinos1lc2dp.3-45m/u6789hg_fbwkvyxzjq"
_MIN_SCREEN_BYTES = 4
_REDRAW_END = re.compile(rb"\r++(?!\n)")
_LAST_CODES = re.compile(rb"(?:\x1b[\[(]?+[0-?]*+[@-~]?+[\r\x08]*+)++\Z")
_LAST_CODES_REACH = 100
_OTHER_REACH = 1000
_LONG_LINE = re.compile(rb"(?<![^\r\n])[^\r\n]{%d}" % (MAX_LINE_BYTES + 1))
# Such text must be reported, though no name is found in it.
_UTF_16 = re.compile(rb"(?<![^\r\n])(?:\xff\xfe|\xfe\xff)")
_BAR_EVENTS = [re.compile(pattern) for pattern in BAR_EVENTS]
_HEADING = re.compile(EPOCH_HEADING)


def _screen(pattern: bytes) -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    return re2.compile(pattern, options)


_HEADING_SCREEN = _screen(b"Epoch ")


class Kind(Enum):
    CANDIDATE = auto()
    """It may hold a metric or a report."""
    HEADING = auto()
    """The line above Keras's bar. Only its epoch is given."""
    BAR_EVENT = auto()
    OTHER = auto()
    """The last of the lines that were passed over, which may hold a section's heading."""


Line = tuple[bytes, Kind, bool, bool]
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
    return ((line, Kind.CANDIDATE, True, False) for line in data.replace(b"\b", b"\r").splitlines())


class LinePrefilter:
    """With `assigned`, a name counts only before a separator, and not as the end of a longer name.

    RE2 searches faster than `re` or `bytes.find`, but each call costs more. So it is the screen that rules
    names out of a whole block, and `re` finds the lines of those that remain.
    """

    def __init__(self, names: Sequence[str], *, assigned: bool) -> None:
        after = _THEN_A_SEPARATOR if assigned else b""
        opening = REPORT_OPENING.encode()
        by_screen = {_from_rarest_byte(opening): [re.escape(opening)]}
        for name in (each.encode() for each in names):
            search = _whole_name_pattern(name) if assigned else re.escape(name)
            by_screen.setdefault(_from_rarest_byte(_last_word(name)) + after, []).append(search + after)
        groups = (
            [[screen] for screen in by_screen]
            if len(by_screen) <= _MAX_SEPARATE_SEARCHES
            else [list(by_screen)]
        )
        self._searches = [
            (
                _screen(b"|".join(screens)),
                re.compile(b"|".join(search for screen in screens for search in by_screen[screen])),
            )
            for screens in groups
        ]

    def lines_of(self, data: bytes, *, bars_are_open: bool) -> Iterator[Line]:
        """Colour codes are taken out, and a backspace ends a redraw as a carriage return does."""
        is_short = len(data) < _MIN_BYTES_TO_SCREEN
        searches = [search for screen, search in self._searches if is_short or screen.search(data)]
        if len(data) > MAX_LINE_BYTES:
            searches.append(_LONG_LINE)
        if b"\0" in data:
            searches.append(_UTF_16)
        has_heading = b"E" in data and (is_short or bool(_HEADING_SCREEN.search(data)))
        if not (searches or has_heading or bars_are_open):
            yield _COLOUR_CODES.sub(b"", data[-_OTHER_REACH:]), Kind.OTHER, False, False
            return
        if b"\x1b" in data:
            data = _COLOUR_CODES.sub(b"", data)
        if b"\b" in data:
            data = data.replace(b"\b", b"\r")
        kinds = dict.fromkeys((span for search in searches for span in _spans(search, data)), Kind.CANDIDATE)
        if (kinds or bars_are_open) and b" [" in data:
            kinds = {span: Kind.BAR_EVENT for search in _BAR_EVENTS for span in _spans(search, data)} | kinds
        if has_heading:
            kinds |= {found.span(1): Kind.HEADING for found in _HEADING.finditer(data)}
        previous = 0
        has_returns = b"\r" in data
        for start, end in sorted(kinds):
            if start - previous > len(b"\r\n"):
                yield data[max(previous, start - _OTHER_REACH) : start], Kind.OTHER, False, False
            ends_line = not has_returns or not _REDRAW_END.match(data, end)
            yield data[start:end], kinds[start, end], ends_line, data.find(b"\n", previous, start) >= 0
            previous = end
        yield (
            data[max(previous, len(data) - _OTHER_REACH) :],
            Kind.OTHER,
            False,
            data.find(b"\n", previous) >= 0,
        )


def _last_word(name: bytes) -> bytes:
    """Rich colours the parts of `val/loss` apart. And `val_loss` can share a screen with `train_loss`."""
    word = match[0] if (match := _LAST_WORD.search(name)) else name
    ending = word.rpartition(b"_")[2]
    return ending if len(ending) > 1 and not ending.isdigit() else word


def _from_rarest_byte(name: bytes) -> bytes:
    """RE2 skips ahead to a pattern's first byte, so the rarer that is, the faster it goes."""
    starts = range(max(len(name) - _MIN_SCREEN_BYTES, 0) + 1)
    start = max(starts, key=lambda index: _COMMONEST_FIRST.find(name[index]) % 256)
    return b"".join(b"\\x%02x" % byte for byte in name[start:])


def _whole_name_pattern(name: bytes) -> bytes:
    """Not in `val_loss` or `val/loss`. The name comes first, since `re` is fast only with a literal start."""
    return rb"%b(?<!_.{%d})(?<!\w/.{%d})" % (re.escape(name), len(name), len(name))


def _spans(search: re.Pattern[bytes], data: bytes) -> Iterator[tuple[int, int]]:
    end = 0
    while hit := search.search(data, end):
        at = hit.start()
        newline = data.rfind(b"\n", end, at)
        start = data.rfind(b"\r", newline if newline > end else end, at) + 1 or newline + 1
        line_end = _LINE_END.search(data, at + 1)
        end = line_end.start() if line_end else len(data)
        yield start, end
