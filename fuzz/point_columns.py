"""Fuzzes the reader of points in columns: `python fuzz/point_columns.py -max_total_time=60`."""

import sys

import atheris

with atheris.instrument_imports(include=["tunery.metrics", "tunery.db_manager"]):
    from tunery.db_manager.points import read_log, read_point_columns, read_points

from tunery.errors import InvalidInput
from tunery.metrics.source import Point
from tunery.metrics.wire import Columns, add_logs, write_columns
from tunery_proto.api_pb2 import ObservationLog

TIME = "2030-01-31T12:00:00.5Z"
STEPS = [None, 0.0, 2.5, float("inf")]


def outcome(read, message):
    try:
        return read("field", message, None)
    except InvalidInput:
        return "refused"


def check(data):
    """Columns and messages give the same points, or are both refused."""
    points = []
    for line in data.decode(errors="replace").split("\n"):
        time, name, value, *more = [*line.split(",", 4), "a", ""]
        points.append(
            Point(TIME[: -len(time)] + time if time else TIME, name, value, STEPS[len(line) % 4], not more)
        )
    log = ObservationLog()
    add_logs(log.metric_logs, points)
    long = ObservationLog.FromString(log.SerializeToString() * (256 // len(points) + 1))
    assert outcome(read_log, long) == outcome(read_points, long.metric_logs)
    columns = write_columns(Columns(*[*zip(*points, strict=True)][:5]))
    assert (outcome(read_point_columns, columns) if columns else "refused") == outcome(
        read_points, log.metric_logs
    )


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
