"""A value that a narrow console has moved to the line after its name."""

import re
from contextlib import suppress

from tunery.metrics.formats.values import Unreadable, read_number

ENDS_LINE = re.compile(r"(?:\s*+(?<=\s\s)[\w.]+\.py:\d+)?\s*+\Z")
"""Rich's logger puts the caller's place at the right edge."""
# The other columns of a progress bar are wrapped too.
_INDENT = re.compile(r"(?:\s++(?:[\d-]+:[\d-]{2}:[\d-]{2}|\u2022|[\d.]+it/s|\d+/\d+)(?=\s))*+\s*+")
_LAST_NAME = re.compile(r"([^\W\d][\w/@.-]*+)['\"]?:\Z")
_MAX_NAME = 100
_ALONE = re.compile(r"%?\s*+\Z")
_THEN_ANOTHER_NAME = re.compile(r"""%?(?:[,;]?\s++["']?[^\W\d][^\s:=]*+[:=]|[,}]\s*+\Z)""")


def wrapped_name(line: str, below: list[str]) -> list[str]:
    """The name that ends the line, if its value is on the one below."""
    found = line.rstrip().endswith(":") and _LAST_NAME.search(line.rstrip()[-_MAX_NAME:])
    return [found[1]] if found and any(map(wrapped_value, below)) else []


def wrapped_value(line: str) -> tuple[str, bool] | None:
    """The number that the line begins with, and whether it has a `%`. None if it is another kind of line."""
    indent = _INDENT.match(line)
    start = indent.end() if indent else 0
    with suppress(Unreadable):
        if number := read_number(line, start):
            value, end = number
            if _ALONE.match(line, end) or (start and _THEN_ANOTHER_NAME.match(line, end)):
                return value, line.startswith("%", end)
    return None
