"""Values and tables as plain text."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice

from tunery.pipes import reader_may_leave
from tunery.spec.model.status import ExperimentStatus, Status
from tunery.timestamps import now, now_text, parse_time
from tunery_algorithms.text import any_number

# Control codes, Unicode's line separators, and the invisible marks that reorder or hide text.
_CONTROL = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f\ufeff\ufff9-\ufffb]"
)
_MAX_CELL = 40
MAX_INDENTED = 1000


def printable(text: str) -> str:
    """Values come from trials, and must not steer the terminal."""
    return _CONTROL.sub("?", text)


def brief(value: str) -> str:
    """A value for a glance: a long fraction is rounded, and long text is cut."""
    if len(value) > 8 and "." in value and (number := any_number(value)) is not None:
        return f"{number:.6g}"
    value = " ".join(value.split())
    return value if len(value) <= _MAX_CELL else f"{value[: _MAX_CELL - 3]}..."


def pairs(values: Mapping[str, str]) -> str:
    return " ".join(f"{name}={brief(value)}" for name, value in values.items())


def duration(seconds: float) -> str:
    minutes, seconds = divmod(max(round(seconds), 0), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    if days:
        return f"{days}d{hours:02}h"
    if hours:
        return f"{hours}h{minutes:02}m"
    return f"{minutes}m{seconds:02}s" if minutes else f"{seconds}s"


def elapsed(status: Status) -> str:
    if not status.start_time:
        return ""
    if isinstance(status, ExperimentStatus):
        return duration(status.running_seconds(now_text()))
    end = parse_time(status.completion_time) if status.completion_time else now()
    return duration((end - parse_time(status.start_time)).total_seconds())


def table(rows: Iterable[Sequence[str]]) -> str:
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return aligned(cells, widths)


def aligned(rows: Iterable[Sequence[str]], widths: Sequence[int]) -> str:
    """A cell's further lines are indented to the last column, so that none passes for a row."""
    line_break = "\n" + " " * sum(width + 2 for width in widths[:-1])
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    return "\n".join(line.replace("\n", line_break) for line in lines)


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2))


def print_json_list(items: Iterator[object]) -> None:
    """A long list is printed as it comes, an item to a line: indenting takes ten times as long."""
    first = list(islice(items, MAX_INDENTED + 1))
    if len(first) <= MAX_INDENTED:
        print_json(first)
        return
    for position, item in enumerate(chain(first, items)):
        sys.stdout.write((",\n" if position else "[\n") + json.dumps(item))
    print("\n]")


def tell(text: str) -> None:
    with reader_may_leave(sys.stderr):
        print(printable(text), file=sys.stderr)
