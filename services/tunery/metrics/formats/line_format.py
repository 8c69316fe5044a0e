"""What every format of metrics shares."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Protocol

from tunery.metrics.formats.prefilter import LinePrefilter
from tunery.metrics.formats.values import Unreadable, check_storable

MAX_NAMES_SEEN = 200
MAX_NAME_LENGTH = 255
"""What the table's column holds."""


@dataclass(slots=True)
class Reading:
    """What one line holds."""

    values: list[tuple[str, str]] = field(default_factory=list)
    time: datetime | None = None
    fault: str = ""
    """Why the line, or the first unusable value on it, was left out."""

    def add(self, name: str, value: str) -> None:
        try:
            check_storable(value)
        except Unreadable as error:
            self.refuse(name, value, error)
        else:
            self.values.append((name, value))

    def refuse(self, name: str, value: str, why: Unreadable | str) -> None:
        self.fault = self.fault or f"the value of {name}, {quote(value)}, {why}"


class LineFormat(Protocol):
    @property
    def prefilter(self) -> LinePrefilter | None:
        """None if every line needs reading."""

    def read(self, line: str) -> Reading: ...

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
