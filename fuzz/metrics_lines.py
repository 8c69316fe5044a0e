"""Fuzzes the line formats: `python fuzz/metrics_lines.py -max_total_time=60`.

No output may raise, give a point that the DB manager would refuse, or be read differently in pieces.
The prefilter must skip no line that the format would have read.
"""

import math
import re
import sys
from datetime import UTC, datetime

import atheris

with atheris.instrument_imports(include=["tunery.metrics"]):
    from tunery.metrics.formats import lines
    from tunery.metrics.formats.line_format import storable_names
    from tunery.metrics.formats.lines import LineParser
    from tunery.metrics.formats.prefilter import CANDIDATE, whole_lines_end
    from tunery.metrics.formats.text import DefaultFormat

from tunery.spec.model.collector import MetricsCollectorSpec
from tunery.timestamps import parse_time

# So that a run is tried after every line.
lines._BYTES_A_DENSE_POINT = 1

NAMES = ["a", "val/loss", "é", "[valid] a"]
RECEIVED = datetime(2030, 1, 1, tzinfo=UTC)
SPECS = [
    {},
    {"source": {"filter": {"metricsFormat": [r"(\S+)=(.*)", r"(\w*):?(\d*)"]}}},
    {"collector": {"kind": "File"}, "source": {"fileSystemPath": {"format": "JSON"}}},
    {"collector": {"kind": "File"}, "source": {"fileSystemPath": {"format": "CSV"}}},
]
PARSERS = [LineParser(MetricsCollectorSpec.model_validate(spec), NAMES) for spec in SPECS]
DEFAULT = DefaultFormat(NAMES, ["epoch"])
# Bytes that UTF-8 never uses stand for words, since coverage is no guide through a regular expression.
WORDS = {
    0xF5: b"a=",
    0xF6: b"val/loss: ",
    0xF7: "é = ".encode(),
    0xF8: b'{"a":',
    0xF9: b',"timestamp":',
    0xFA: b"\x1b[1m",
    0xFB: b"tensor(",
    0xFC: b"1,234",
    0xFD: b"e-5",
    0xFE: b"9999-12-31T23:59:59.999999Z ",
    0xFF: b"tunery-report ",
    # And so do these control characters.
    0x01: b"\rEpoch 1:   0%| | 0/2 [00:00, ",
    0x02: b"\rEpoch 2: 100%|#| 2/2 [00:00, ",
    0x03: b"\rValidation: 100%|#| 2/2 [00:00]",
    0x04: b"\nEpoch 1/2\n",
    0x05: b"\r2/2 [==] - 1s - a: ",
    0x06: b"train ",
    0x07: b"[valid] ",
    0x0E: b" epoch=",
    0x0F: b"a=1]",
    0x10: b"\nepoch  a    b\n",
    0x11: b"\n1      0.5  2\n",
    0x12: b"\n| name | a | b |\n",
    0x13: b"\n| all | 1 | 2 |\n",
    0x14: b"\nepoch,a\n",
    0x15: b" a 0.5",
    0x16: b"[2/2] a: 1.5 (1.5)",
    0x17: b"\n| val/ | |\n",
    0x18: b"|   loss | 1 |\n",
    0x19: b"a:\n ",
    0x1A: b'\n  File "f", line 1\n    ',
    0x1C: b"\nf.py:1: Warning: \n  f(",
    0x1D: b"\nb  1.2.3\na  1.2",
}


def check(data):
    data = b"".join(WORDS.get(byte, bytes([byte])) for byte in data)
    for parser in PARSERS:
        parser.restore("")
        points, state = parser.parse(data, RECEIVED) + parser.end(RECEIVED), parser.state()
        for point in points:
            parse_time(point.time)
            assert storable_names([point.name])
            assert 0 < len(point.value.encode()) < 65_536
            assert "\0" not in point.value
            assert point.step is None or math.isfinite(point.step)
        LineParser.issues(state).first_skip.encode()
        "".join(parser.names_in(data)).encode()
        if data.count(b"\x1b") != data.count(b"\x1b[1m"):
            continue
        assert in_pieces(parser, data) == points
        assert LineParser.issues(parser.state()) == LineParser.issues(state)
        if parser is PARSERS[0]:
            assert in_runs(parser, data, True) == in_runs(parser, data, False)
            for point in points:
                assert point.reported or float(point.value) is not None
    if not re.search(rb"[\x08\0\x1b]", data):
        found = DEFAULT.prefilter.lines_of(data, None, bars_are_open=False, layout_is_open=False)
        candidates = {line for line, kind, _, _ in found if kind is CANDIDATE}
        for line in data.splitlines():
            assert line in candidates or not DEFAULT.read(line.decode(errors="replace"))[0].values


def in_runs(parser, data, is_dense):
    """Each line several times, so that its shape is known."""
    parser.restore("")
    parser._is_dense = is_dense
    repeated = b"".join(line * 6 for line in data.splitlines(keepends=True))
    return parser.parse(repeated, RECEIVED), parser.state()


def in_pieces(parser, data):
    """As a source reads output that arrives byte by byte, with a restart after each line."""
    parser.restore("")
    points, start = [], 0
    for size in range(len(data) + 1):
        if end := whole_lines_end(data[start:size]):
            points += parser.parse(data[start : start + end], RECEIVED)
            parser.restore(parser.state())
            start += end
    return points + parser.parse(data[start:], RECEIVED) + parser.end(RECEIVED)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
