"""Points as they are stored, and the limits that make every database accept the same ones."""

import math
import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from tunery.errors import InvalidInput
from tunery.metrics.wire import read_columns
from tunery.rpc.status import InvalidRequest
from tunery.timestamps import now, parse_time
from tunery_proto.api_pb2 import MetricLog
from tunery_proto.observations_pb2 import PointColumns

MAX_NAME_CHARACTERS = 255
MAX_VALUE_BYTES = 65_535
MAX_CURSOR_BYTES = 60_000

_IN_UTC = re.compile(r"\d{4}-\d\d-\d\dT(?:[01]\d|2[0-3]):\d\d:\d\d(?:\.\d+)?Z", re.ASCII)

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
        # Nearly every time is spelt so, and formatting a datetime takes three times as long.
        if _IN_UTC.fullmatch(text) and _is_real(text):
            return f"{text[:10]} {text[11:19]}.{text[20:-1]:0<6.6}"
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


def read_point_columns(field: str, message: PointColumns, origin: int | None) -> list[Point]:
    """As `read_points`, but each distinct time and name is checked once, and an error names any bad point."""
    times, names, values, steps, reported = read_columns(message)
    received = _as_stored(now())
    stored: dict[str, str] = {}
    column: Sequence[object] = times
    item: Any = None
    try:
        for item in dict.fromkeys(times):
            stored[item] = stored_time("time_stamps", item) if item else received
        column = names
        for item in dict.fromkeys(names):
            check_name("names", item)
        column = values
        if max(map(len, values)) > MAX_VALUE_BYTES // 4:
            for item in values:
                check_text("values", item, MAX_VALUE_BYTES)
        column = steps
        for item in {math.inf, -math.inf}.intersection(steps):
            raise _not_finite("steps", item)
    except InvalidInput as error:
        position = column.index(item)
        raise InvalidRequest(f"{field}[{position}].{error}", position) from None
    origins = [REPORTED if each else origin for each in reported] or [origin] * len(names)
    return list(zip(map(stored.__getitem__, times), names, values, steps, origins, strict=True))


def _not_finite(field: str, step: float) -> InvalidInput:
    return InvalidInput(f"{field}: must be a finite number, got {step}; leave it out if it is unknown")


def _is_real(time: str) -> bool:
    try:
        return bool(datetime.fromisoformat(time))
    except ValueError:
        return False


def _as_stored(time: datetime) -> str:
    return f"{time.date()} {time.time().isoformat('microseconds')}"
