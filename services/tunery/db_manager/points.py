"""Points as they are stored, and the limits that make every database accept the same ones."""

import math
import re
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import filterfalse
from typing import Any

from tunery.errors import InvalidInput
from tunery.metrics.wire import COLUMN_POINTS, Columns, columns_of, read_columns
from tunery.rpc.status import InvalidRequest
from tunery.timestamps import now, parse_time
from tunery_proto.api_pb2 import MetricLog, ObservationLog
from tunery_proto.observations_pb2 import PointColumns

MAX_NAME_CHARACTERS = 255
MAX_VALUE_BYTES = 65_535
MAX_CURSOR_BYTES = 60_000

_ALL_IN_UTC = re.compile(
    r"(?:[0-9]{4}-[0-9]{2}-[0-9]{2}T(?!24)[0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]++)?+Z )++"
)

COLLECTED = 1
"""The origin of a point that a stream's sender read from a trial's output."""
REPORTED = 2
"""The origin of a point that the trial reported. Katib's calls and Tunery 0.1 give a point no origin."""

Point = tuple[str, str, str, float | None, int | None]
"""Time, metric name, value, step and origin.

The time is UTC text, `2030-01-31 12:00:00.000000`, which every database reads and which sorts as it should.
Drivers convert a datetime slowly, and asyncpg would store Katib's 0001-01-01 as minus infinity.
"""


def check_name(field: str, name: str) -> str:
    if not name:
        raise InvalidInput(f"{field}: must not be empty")
    if len(name) > MAX_NAME_CHARACTERS:
        raise InvalidInput(
            f"{field}: {name[:40]!r}... has {len(name)} characters; the limit is {MAX_NAME_CHARACTERS}"
        )
    return check_text(field, name, MAX_VALUE_BYTES)


def check_text(field: str, text: str, max_bytes: int) -> str:
    if "\0" in text:
        raise InvalidInput(f"{field}: {text[:40]!r} holds a NUL character, which cannot be stored")
    if (size := len(text.encode())) > max_bytes:
        raise InvalidInput(f"{field}: {text[:40]!r}... has {size} bytes; the limit is {max_bytes}")
    return text


def stored_time(field: str, text: str) -> str:
    try:
        return _as_stored(parse_time(text))
    except ValueError as error:
        raise InvalidInput(f"{field}: {error}") from None


def wire_time(stored: str) -> str:
    seconds, fraction = f"{stored[:10]}T{stored[11:19]}", stored[20:].rstrip("0")
    return f"{seconds}.{fraction}Z" if fraction else f"{seconds}Z"


def read_points(field: str, logs: Iterable[MetricLog], origin: int | None) -> list[Point]:
    """Check a call's points, and stamp those that have no time. An error names the first bad one.

    `origin` is that of the points that are not `reported`.
    """
    points: list[Point] = []
    names: dict[str, str] = {}
    stamp, time = None, ""
    received = ""
    try:
        for log in logs:
            metric = log.metric
            name, value = metric.name, metric.value
            if log.time_stamp != stamp:
                stamp = log.time_stamp
                if stamp:
                    time = stored_time("time_stamp", stamp)
                else:
                    time = received = received or _as_stored(now())
            if name not in names:
                if not log.HasField("metric"):
                    raise InvalidInput("metric: is missing; give a name and a value")
                names[name] = check_name("metric.name", name)
            if "\0" in value or len(value) > MAX_VALUE_BYTES // 4:
                check_text("metric.value", value, MAX_VALUE_BYTES)
            step = log.step if log.HasField("step") else None
            if step and not math.isfinite(step):
                raise _not_finite("step", step)
            points.append((time, names[name], value, step, REPORTED if log.reported else origin))
    except InvalidInput as error:
        raise InvalidRequest(f"{field}[{len(points)}].{error}", len(points)) from None
    return points


def read_log(field: str, log: ObservationLog, origin: int | None) -> list[Point]:
    """As `read_points`, which is left to name what is wrong."""
    if len(log.metric_logs) in COLUMN_POINTS and (columns := columns_of(log)):
        with suppress(InvalidInput):
            return _checked(field, columns, origin)
    return read_points(field, log.metric_logs, origin)


def read_point_columns(field: str, message: PointColumns, origin: int | None) -> list[Point]:
    """As `read_points`, but an error names any of the bad points."""
    return _checked(field, read_columns(message), origin)


def _checked(field: str, columns: Columns, origin: int | None) -> list[Point]:
    times, names, values, steps, reported = columns
    column: Sequence[object] = times
    item: Any = None
    try:
        if (stored := _stored_if_in_utc(times)) is None:
            by_text = {"": _as_stored(now())}
            for item in filter(None, dict.fromkeys(times)):
                by_text[item] = stored_time("time_stamps", item)
            stored = [by_text[each] for each in times]
        column = names
        for item in dict.fromkeys(names):
            check_name("names", item)
        column = values
        if max(map(len, values)) > MAX_VALUE_BYTES // 4:
            for item in values:
                check_text("values", item, MAX_VALUE_BYTES)
        column = steps
        for item in filterfalse(math.isfinite, filter(None, steps)):
            raise _not_finite("steps", item)
    except InvalidInput as error:
        position = column.index(item)
        raise InvalidRequest(f"{field}[{position}].{error}", position) from None
    origins = [REPORTED if each else origin for each in reported] or [origin] * len(names)
    return list(zip(stored, names, values, steps, origins, strict=True))


def _stored_if_in_utc(times: Sequence[str]) -> list[str] | None:
    """Nearly every time is spelt with T and Z, and formatting a datetime takes several times as long."""
    distinct = list(dict.fromkeys(times))
    if not _ALL_IN_UTC.fullmatch(text := " ".join(distinct) + " ") or text.count(" ") != len(distinct):
        return None
    try:
        deque(map(datetime.fromisoformat, distinct), 0)
    except ValueError:
        return None
    padded = text.replace("T", " ").replace("Z ", "00000Z").split("Z")[:-1]
    stored = [each[:26] if each[19] == "." else f"{each[:19]}.000000" for each in padded]
    if len(distinct) == len(times):
        return stored
    return list(map(dict(zip(distinct, stored, strict=True)).__getitem__, times))


def _not_finite(field: str, step: float) -> InvalidInput:
    return InvalidInput(f"{field}: must be a finite number, got {step}; leave it out if it is unknown")


def _as_stored(time: datetime) -> str:
    # Faster than formatting the offset too, and this runs for each point.
    return f"{time.date()} {time.time().isoformat('microseconds')}"
