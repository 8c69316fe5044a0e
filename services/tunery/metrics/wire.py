"""Points as the protocol carries them: a message for each, or many in columns."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from google.protobuf.internal.containers import RepeatedCompositeFieldContainer

from tunery.errors import InvalidInput
from tunery.metrics.source import Point
from tunery_proto.api_pb2 import MetricLog, ObservationLog
from tunery_proto.observations_pb2 import MergedObservationLog, PointColumns

COLUMN_POINTS = range(256, 100_001)
"""How many points are sent in columns. Fewer would gain little."""

_BETWEEN = "\0"


class Columns(NamedTuple):
    """Where they were read from a message, no value holds a NUL."""

    times: Sequence[str]
    names: Sequence[str]
    values: Sequence[str]
    steps: Sequence[float | None]
    reported: Sequence[bool] = ()
    """Empty if none is."""


def add_logs(logs: RepeatedCompositeFieldContainer[MetricLog], points: Iterable[Point]) -> None:
    # Several times quicker than building each message and having it copied.
    for stamp, name, value, step, reported, supersedes in points:
        log = logs.add(time_stamp=stamp, step=step)
        metric = log.metric
        metric.name, metric.value = name, value
        if reported or supersedes:
            log.reported, log.supersedes = reported, supersedes


def from_log(log: MetricLog) -> Point:
    step = log.step if log.HasField("step") else None
    return Point(log.time_stamp, log.metric.name, log.metric.value, step, log.reported, log.supersedes)


def write_columns(columns: Columns) -> PointColumns | None:
    """None if a text holds a NUL."""
    count, steps = len(columns.names), columns.steps
    times, names, values = texts = [_BETWEEN.join(each) for each in columns[:3]]
    if any(text.count(_BETWEEN) != count - 1 for text in texts):
        return None
    return PointColumns(
        count=count,
        time_stamps=times,
        names=names,
        values=values,
        steps=() if steps.count(None) == count else [math.nan if each is None else each for each in steps],
        reported=columns.reported if any(columns.reported) else (),
    )


def read_columns(message: PointColumns) -> Columns:
    count = message.count
    if not 0 < count < COLUMN_POINTS.stop:
        raise InvalidInput(f"columns.count: needs 1 to {COLUMN_POINTS[-1]}, got {count}")
    texts = {"time_stamps": message.time_stamps, "names": message.names, "values": message.values}
    sizes = {field: text.count(_BETWEEN) + 1 for field, text in texts.items()}
    sizes |= {"steps": len(message.steps) or count, "reported": len(message.reported) or count}
    for field, size in sizes.items():
        if size != count:
            raise InvalidInput(f"columns.{field}: has {size} items, but count is {count}")
    times, names, values = (text.split(_BETWEEN) for text in texts.values())
    steps = [None if each != each else each for each in message.steps] or [None] * count
    return Columns(_shared(times), _shared(names), values, steps, list(message.reported))


def columns_of(log: ObservationLog) -> Columns | None:
    """None if only some of its points have a field, since then the lists do not line up."""
    count, merged = len(log.metric_logs), MergedObservationLog.FromString(log.SerializeToString()).logs
    texts = (merged.time_stamps, merged.metrics.names, merged.metrics.values)
    if any(len(each) != count for each in texts) or {len(merged.steps), len(merged.reported)} - {0, count}:
        return None
    times, names, values = map(list, texts)
    if _BETWEEN in "".join(values):
        return None
    return Columns(times, _shared(names), values, list(merged.steps) or [None] * count, list(merged.reported))


def _shared(texts: list[str]) -> list[str]:
    """Equal texts become one object, which is most of what points take in memory."""
    return list(map(dict[str, str]().setdefault, texts, texts))
