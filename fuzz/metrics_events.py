"""Fuzzes the reader of event files: `python fuzz/metrics_events.py -max_total_time=60`.

The input is written as it is, and in records with the right checksums, which a fuzzer cannot guess.
"""

import asyncio
import struct
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["tunery.metrics"]):
    from tunery.metrics.sources.tfevent import EventSource
    from tunery.metrics.sources.tfrecord import checksum

from tunery.timestamps import parse_time

FOLDER = tempfile.TemporaryDirectory()


def framed(data):
    length = struct.pack("<Q", len(data))
    return length + struct.pack("<I", checksum(length)) + data + struct.pack("<I", checksum(data))


def nested(number, data):
    return bytes([number << 3 | 2, len(data) & 0x7F | 0x80, len(data) >> 7]) + data


async def read(source):
    batch = await source.read("", final=True)
    for point in batch.points:
        parse_time(point.time)
        float(point.value)
    assert (await source.read(batch.cursor, final=True)).cursor == batch.cursor
    source.issues(batch.cursor).first_skip.encode()
    "".join(await source.names_seen()).encode()


def check(data):
    # Protobuf's parser is not instrumented, so the input also gets a head start as a value and as a tensor.
    values = [nested(5, nested(1, nested(1, b"a") + rest)) for rest in (data[:999], nested(8, data[:999]))]
    timed = b"\t" + data[:8].ljust(8) + nested(5, nested(1, nested(1, b"a") + b"\x15" + data[8:12].ljust(4)))
    Path(FOLDER.name, "tfevents").write_bytes(b"".join(map(framed, [data, timed, *values])) + data)
    RUNNER.run(read(EventSource(Path(FOLDER.name), ["a", "b/c"])))


if __name__ == "__main__":
    RUNNER = asyncio.Runner()
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
