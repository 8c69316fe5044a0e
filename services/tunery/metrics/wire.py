"""Points as the protocol carries them."""

from collections.abc import Iterable

from tunery.metrics.source import Point
from tunery_proto.api_pb2 import Metric, MetricLog


def to_logs(points: Iterable[Point]) -> list[MetricLog]:
    return [
        MetricLog(
            time_stamp=stamp,
            metric=Metric(name=name, value=value),
            step=step,
            reported=reported,
            supersedes=supersedes,
        )
        for stamp, name, value, step, reported, supersedes in points
    ]


def from_log(log: MetricLog) -> Point:
    step = log.step if log.HasField("step") else None
    return Point(log.time_stamp, log.metric.name, log.metric.value, step, log.reported, log.supersedes)
