"""Finds the few lines that may hold a metric, without splitting the rest of the output into lines."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import re2

COLOUR_CODE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\([0-B])"

_COLOUR_CODES = re.compile(COLOUR_CODE.encode())
# A closing quote and spaces, and then `=` or a colon, which may be a full-width one.
_THEN_A_SEPARATOR = rb"""(?:["' \t]|%b)*(?:[=:]|\xef\xbc\x9a)""" % COLOUR_CODE.encode()
_LAST_WORD = re.compile(rb"[\w\x80-\xff]+\Z")
_LINE_END = re.compile(rb"[\r\n]")
_WORTH_A_GATE = 8192
# A search for any of several names takes as long as about this many searches for one.
_MAX_SEPARATE_SEARCHES = 6
_COMMONEST_FIRST = b" e0tarinos1lc2dp.3-45m/u6789hg_fbwkvyxzjq"
_MIN_GATE_BYTES = 4


class Sieve:
    """With `assigned`, a name counts only before a separator, and not as the end of a longer name.

    RE2 searches faster than `re` or `bytes.find`, but each call costs more. So it is the gate that rules
    names out of a whole block, and `re` finds the lines of those that remain.
    """

    def __init__(self, names: Sequence[str], *, assigned: bool) -> None:
        options = re2.Options()
        options.encoding = re2.Options.Encoding.LATIN1
        encoded = [name.encode() for name in names]
        groups = [[name] for name in encoded] if len(names) <= _MAX_SEPARATE_SEARCHES else [encoded]
        after = _THEN_A_SEPARATOR if assigned else b""
        self._searches: list[tuple[Any, re.Pattern[bytes]]] = []
        for group in groups:
            gate = b"|".join(map(_from_rarest_byte, group))
            search = b"|".join(map(_on_its_own if assigned else re.escape, group))
            self._searches.append(
                (re2.compile(b"(?:%b)%b" % (gate, after), options), re.compile(b"(?:%b)%b" % (search, after)))
            )

    def lines_of(self, data: bytes) -> Iterator[bytes]:
        searches = [
            search for gate, search in self._searches if len(data) < _WORTH_A_GATE or gate.search(data)
        ]
        if searches and b"\x1b" in data:
            data = _COLOUR_CODES.sub(b"", data)
        spans = {span for search in searches for span in _spans(search, data)}
        return (data[start:end] for start, end in sorted(spans))


def _from_rarest_byte(name: bytes) -> bytes:
    """RE2 skips ahead to a pattern's first byte, so the rarer that is, the faster it goes."""
    # Rich colours the parts of `val/loss` differently, so only the last is sure to be in one piece.
    name = word[0] if (word := _LAST_WORD.search(name)) else name
    starts = range(max(len(name) - _MIN_GATE_BYTES, 0) + 1)
    start = max(starts, key=lambda index: _COMMONEST_FIRST.find(name[index]) % 256)
    return b"".join(b"\\x%02x" % byte for byte in name[start:])


def _on_its_own(name: bytes) -> bytes:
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
