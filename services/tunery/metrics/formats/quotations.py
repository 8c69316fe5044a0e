"""Lines that a program only quotes: source code in tracebacks and warnings, and lists of packages."""

import re

_REACH = 2000
"""How far above a line to look, in bytes."""

_WARNING = re.compile(rb"\.py:\d+: \w*Warning: ")
_MESSAGE = re.compile(rb"\S*" + _WARNING.pattern)
_EXCEPTION = re.compile(rb"[\w.]*(?:Error|Exception)\b")
_FRAME = re.compile(rb'File "[^"]*", line \d+(?:, in \S+)?\s*\Z')
_BOXED_FRAME = re.compile(rb"\.py:\d+ in \S+ +\xe2\x94\x82")
_BOX = "\N{BOX DRAWINGS LIGHT VERTICAL}".encode()
_WARNED_LINE = re.compile(rb"  \S")
# No assignment of a constant raises a warning, and not every warning has a line of source after it.
_CALL_OR_ARITHMETIC = re.compile(rb"[\w\])][(\[]|[\w\])] ?(?:\*\*?|[/+@-]) ?(?:[\w.]+(?![\w.]| ?[=:])|\()")
_PACKAGE = re.compile(rb"([A-Za-z][\w.-]*+  ++)\d+\.\d+\s*\Z")
_VERSION = re.compile(rb"Version\b|\d+\.\d+\.\d")
_OPENING = re.compile(rb'File "|Warning: |\.py:\d+ in |\d\.\d+\.\d+\s*\n|  Version\b')


class Quotations:
    """Remembers the end of the block before, since a block may begin in the middle of a traceback."""

    def __init__(self, state: str = "") -> None:
        self._above = state.encode("latin-1")

    def state(self) -> str:
        opening = _OPENING.search(self._above)
        return (
            self._above[self._above.rfind(b"\n", 0, opening.start()) + 1 :].decode("latin-1")
            if opening
            else ""
        )

    def end_block(self, data: bytes) -> None:
        self._above = (self._above + data[-_REACH:])[-_REACH:]

    def is_quoted(self, line: bytes, data: bytes, start: int) -> bool:
        """For the line that begins at `start` of the block `data`."""
        if not may_be_quoted(line):
            return False
        if b"Warning: " in line and _MESSAGE.match(line):
            return True
        above = data[start - _REACH : start] if start >= _REACH else (self._above + data[:start])[-_REACH:]
        return (
            (b'File "' in above and _is_in_traceback(line, above))
            or (_BOX in line and _is_in_boxed_traceback(line, above))
            or (line.startswith(b"  ") and b"Warning: " in above and _is_source_of_warning(line, above))
            or _is_package(line, above)
        )


def may_be_quoted(line: bytes) -> bool:
    """Whatever its digits are, and whatever stands above it."""
    return (
        b"  " in line
        or b"Error" in line
        or b"Exception" in line
        or (b"Warning: " in line and bool(_MESSAGE.match(line)))
    )


def _from_last(lines: bytes) -> list[bytes]:
    return [line for line in reversed(lines.splitlines()) if line]


def _is_in_traceback(line: bytes, above: bytes) -> bool:
    """Source is indented further than its frame. A launcher may put the same prefix before both."""
    at = above.rfind(b'File "')
    column = at - max(above.rfind(b"\n", 0, at), above.rfind(b"\r", 0, at)) - 1
    frame, *source = above[at:].splitlines()
    if column < 2 or not _FRAME.match(frame):
        return False
    if not all(each.startswith(b"    ", column - 2) for each in source if each):
        return False
    return line.startswith(b"    ", column - 2) or bool(_EXCEPTION.match(line, column - 2))


def _is_in_boxed_traceback(line: bytes, above: bytes) -> bool:
    for each in (line, *_from_last(above)):
        if not each.lstrip().startswith(_BOX):
            return False
        if _BOXED_FRAME.search(each):
            return True
    return False


def _is_source_of_warning(line: bytes, above: bytes) -> bool:
    """It is the first line with an indent of two spaces, below a message that may have several lines."""
    if not (_WARNED_LINE.match(line) and _CALL_OR_ARITHMETIC.search(line)):
        return False
    for each in _from_last(above):
        if _WARNED_LINE.match(each):
            return False
        if _WARNING.search(each):
            return True
    return False


def _is_package(line: bytes, above: bytes) -> bool:
    """Only its neighbours tell a version such as 0.1 from a measurement."""
    if not (row := _PACKAGE.match(line)) or not _VERSION.search(above):
        return False
    column = row.end(1)
    for each in _from_last(above):
        if each[column - 1 : column] != b" " or not each[column : column + 1].strip():
            return False
        if _VERSION.match(each, column):
            return True
    return False
