"""RFC 3339 times, as the wire and the documents spell them."""

import re
from datetime import UTC, datetime
from functools import lru_cache
from time import time as unix_time

# Go takes a comma too, as `date -Ins` prints it, and Katib's collector passes a time on as it was written.
_RFC_3339 = re.compile(r"\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d:\d\d([.,]\d+)?([Zz]|[+-]\d\d:\d\d)", re.ASCII)


def now() -> datetime:
    return datetime.now(UTC)


def now_text() -> str:
    """In whole seconds, as Kubernetes keeps the times in a status."""
    return _second_text(int(unix_time()))


@lru_cache(maxsize=1)
def _second_text(second: int) -> str:
    return format_time(datetime.fromtimestamp(second, UTC))


def format_time(time: datetime) -> str:
    """In UTC, with a fraction only if there is one."""
    text = time.astimezone(UTC).isoformat().removesuffix("+00:00")
    return f"{text.rstrip('0') if time.microsecond else text}Z"


def seconds_between(earlier: str, later: str) -> float:
    return (parse_time(later) - parse_time(earlier)).total_seconds()


def parse_time(text: str) -> datetime:
    """The time in UTC, cut to microseconds. Raises ValueError for anything but RFC 3339."""
    if not _RFC_3339.fullmatch(text):
        raise ValueError(f"{text[:60]!r} is not an RFC 3339 time, such as 2030-01-31T12:00:00Z")
    try:
        return datetime.fromisoformat(text.upper()).astimezone(UTC)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{text[:60]!r} is not a real time: {error}") from None
