"""What every format of metrics shares."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple, Protocol

from tunery.metrics.formats.notations import ASSIGNED
from tunery.metrics.formats.prefilter import LinePrefilter
from tunery.metrics.formats.running_means import RunningMean
from tunery.metrics.formats.series import Series
from tunery.metrics.formats.values import Unreadable, check_storable, read_value

MAX_NAMES_SEEN = 200
MAX_NAME_LENGTH = 255
"""What the table's column holds."""
_LEADING_TIME = re.compile(r"[\s\[\ufeff]*+(\d{4}-\d\d-\d\d[Tt ][\d:.,]++(?:[Zz]|[+-]\d\d:?\d\d))")


class Fault(NamedTuple):
    """Why a line, or a value on it, was left out."""

    why: str
    name: str = ""
    is_number: bool = False
    """A number was written, and not text such as `None`."""
    notation: int = ASSIGNED


@dataclass(slots=True)
class Reading:
    """What one line or record holds."""

    values: list[tuple[Series, str]] = field(default_factory=list)
    time: datetime | None = None
    step: float | None = None
    faults: tuple[Fault, ...] = ()
    percentages: frozenset[tuple[str, str]] = frozenset()
    """The names and values that were written with `%`."""
    broken: str = ""
    """The text that could not be taken apart, in which any metric may be."""
    running_means: tuple[RunningMean, ...] = ()
    wrapped: Series | None = None
    """The name that ends the line, before any value."""

    def add(self, series: Series, value: str, *, in_percent: bool = False) -> None:
        try:
            check_storable(value)
        except Unreadable as error:
            self.refuse(series.name, value, error, series.notation)
        else:
            self.values.append((series, value))
            if in_percent:
                self.percentages |= {(series.name, value)}

    def add_text(self, series: Series, text: str) -> None:
        """A value whose extent is known."""
        try:
            value = read_value(text)
        except Unreadable as error:
            self.refuse(series.name, text, error)
        else:
            self.add(series, value, in_percent=text.endswith("%") and not value.endswith("%"))

    def refuse(self, name: str, value: str, why: Unreadable, notation: int = ASSIGNED) -> None:
        if all(each.name != name or each.is_number < why.is_number for each in self.faults):
            self.faults += (
                Fault(f"the value of {name}, {quote(value)}, {why}", name, why.is_number, notation),
            )

    def refuse_all(self, text: str, why: str) -> None:
        self.faults += (Fault(why),)
        self.broken = text


class LineFormat(Protocol):
    @property
    def prefilter(self) -> LinePrefilter | None:
        """None if every line needs reading, and none is a progress bar."""

    @property
    def assigns(self) -> bool:
        """Whether `=` or a colon follows each metric's name."""

    def read(self, line: str, heading: str = "") -> list[Reading]:
        """One for each record. A line of text is one, and may stand below a heading such as `validation`."""

    def names(self, line: str) -> Iterable[str]:
        """The names on the line that have a value, wanted or not."""


def storable_names(names: Sequence[str]) -> list[str]:
    """Without repeats, and without names that no line can hold or that the DB manager would refuse."""
    return [name for name in dict.fromkeys(names) if 0 < len(name) <= MAX_NAME_LENGTH and _is_text(name)]


def _is_text(name: str) -> bool:
    return not any(each in name for each in "\0\r\n") and name.encode(errors="replace").decode() == name


def read_time(text: str) -> datetime | None:
    """ISO 8601 with a zone. None for anything else, which is no reason to lose the values beside it."""
    try:
        time = datetime.fromisoformat(text.upper())
        return time.astimezone(UTC) if time.tzinfo else None
    except (ValueError, OverflowError):
        return None


def begins_with_time(line: str) -> bool:
    """Or with digits in the form of one."""
    return _LEADING_TIME.match(line) is not None


def leading_time(line: str) -> datetime | None:
    match = _LEADING_TIME.match(line)
    return read_time(match[1]) if match else None


def unix_time(seconds: float) -> datetime | None:
    """None for 0, which stands for no time, and for what is out of range."""
    try:
        return datetime.fromtimestamp(seconds, UTC) if seconds > 0 else None
    except (ValueError, OverflowError, OSError):
        return None


def quote(text: str) -> str:
    """A user's text, made short and safe for a message."""
    shown = "".join(each if each.isprintable() else "?" for each in text[:60])
    return f"`{shown}...`" if len(text) > 60 else f"`{shown}`"
