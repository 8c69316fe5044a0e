"""Reads a source as the shipper does, with no DB manager."""

import struct

from tunery.metrics.formats.lines import LineParser
from tunery.metrics.source import without_superseded
from tunery.metrics.sources.factory import open_source
from tunery.metrics.sources.tfrecord import checksum
from tunery.spec.model.collector import MetricsCollectorSpec
from tunery.timestamps import now


def collector(kind="StdOut", **source):
    return MetricsCollectorSpec.model_validate({"collector": {"kind": kind}, "source": source or None})


def patterns(*formats):
    return collector(filter={"metricsFormat": list(formats)})


JSON_FILE = collector("File", fileSystemPath={"format": "JSON"})


class Reader:
    """With `restarting`, each read is made by a new source, which has nothing but the cursor to go by."""

    def __init__(self, spec, names, *, restarting=False, **where):
        self._open = lambda: open_source(spec, names, **where)
        self._restarting = restarting
        self._cursors = {""}
        self.source = self._open()
        self.cursor = ""
        self.points = []

    def restart(self):
        self.source = self._open()

    async def read(self, *, final=False, succeeded=True):
        """All values so far."""
        while True:
            if self._restarting:
                self.restart()
            batch = await self.source.read(self.cursor, final=final, succeeded=succeeded)
            if batch.points or batch.cursor != self.cursor:
                assert batch.cursor not in self._cursors
                assert len(batch.cursor.encode()) <= 60_000
            self._cursors.add(batch.cursor)
            self.cursor = batch.cursor
            self.points = batch.points if batch.replaces else self.points + batch.points
            if batch.caught_up:
                return [point.value for point in self.points]

    @property
    def issues(self):
        return self.source.issues(self.cursor)


def append(path, data):
    with path.open("ab") as file:
        file.write(data.encode() if isinstance(data, str) else data)


def read_output(output, *names, spec=None, step=None, succeeded=True):
    """The points and the issues of a program's whole output."""
    parser = LineParser(spec or collector(), names or ["loss"], step)
    points = parser.parse(output.encode() if isinstance(output, str) else output, now())
    points += parser.end(now()) if succeeded else []
    return without_superseded(points), LineParser.issues(parser.state())


def curve(points, name="loss"):
    return [(point.step, float(point.value)) for point in points if point.name == name]


def record(tag, value, wall_time=1e9, step=None):
    """One scalar, as an event file holds it."""
    summary = b"\n" + bytes([len(tag)]) + tag.encode() + b"\x15" + struct.pack("<f", value)
    header = b"\t" + struct.pack("<d", wall_time) + (b"" if step is None else bytes([16, step]))
    event = header + b"*" + bytes([len(summary) + 2, 10, len(summary)]) + summary
    length = struct.pack("<Q", len(event))
    return length + struct.pack("<I", checksum(length)) + event + struct.pack("<I", checksum(event))
