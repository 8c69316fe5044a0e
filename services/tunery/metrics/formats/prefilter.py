"""Finds the few lines that may hold a metric or a report, without splitting all output into lines."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import re2

REPORT_MARKER = "tunery-report "
REPORT_OPENING = REPORT_MARKER + "{"
COLOUR_CODE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\([0-B])"

_COLOUR_CODES = re.compile(COLOUR_CODE.encode())
# A closing quote and spaces, and then `=` or a colon, which may be a full-width one.
_THEN_A_SEPARATOR = rb"""(?:["' \t]|%b)*(?:[=:]|\xef\xbc\x9a)""" % COLOUR_CODE.encode()
_LAST_WORD = re.compile(rb"[\w\x80-\xff]+\Z")
_LINE_END = re.compile(rb"[\r\n]")
_MIN_BYTES_TO_SCREEN = 8192
# A search for any of several names takes as long as about this many searches for one.
_MAX_SEPARATE_SEARCHES = 9
_COMMONEST_FIRST = b" e0tarinos1lc2dp.3-45m/u6789hg_fbwkvyxzjq"
_MIN_SCREEN_BYTES = 4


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
        options = re2.Options()
        options.encoding = re2.Options.Encoding.LATIN1
        self._searches: list[tuple[Any, re.Pattern[bytes]]] = [
            (
                re2.compile(b"|".join(screens), options),
                re.compile(b"|".join(search for screen in screens for search in by_screen[screen])),
            )
            for screens in groups
        ]

    def lines_of(self, data: bytes) -> Iterator[bytes]:
        searches = [
            search
            for screen, search in self._searches
            if len(data) < _MIN_BYTES_TO_SCREEN or screen.search(data)
        ]
        if searches and b"\x1b" in data:
            data = _COLOUR_CODES.sub(b"", data)
        spans = {span for search in searches for span in _spans(search, data)}
        return (data[start:end] for start, end in sorted(spans))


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
        newline = data.rfind(b"\n", end, hit.start())
        start = max(newline, data.rfind(b"\r", max(end, newline), hit.start())) + 1
        line_end = _LINE_END.search(data, hit.start() + 1)
        end = line_end.start() if line_end else len(data)
        yield start, end
