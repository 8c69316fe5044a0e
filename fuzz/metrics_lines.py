"""Fuzzes the line formats: `python fuzz/metrics_lines.py -max_total_time=60`.

No output may raise, give a point that the DB manager would refuse, or be read differently in pieces.
The prefilter must skip no line that the format would have read.
"""

import sys
from datetime import UTC, datetime

import atheris

with atheris.instrument_imports(include=["tunery.metrics"]):
    from tunery.metrics.formats.line_format import storable_names
    from tunery.metrics.formats.lines import LineParser
    from tunery.metrics.formats.text import DefaultFormat

from tunery.spec.model.collector import MetricsCollectorSpec
from tunery.timestamps import parse_time

NAMES = ["a", "val/loss", "é"]
RECEIVED = datetime(2030, 1, 1, tzinfo=UTC)
SPECS = [
    {},
    {"source": {"filter": {"metricsFormat": [r"(\S+)=(.*)", r"(\w*):?(\d*)"]}}},
    {"collector": {"kind": "File"}, "source": {"fileSystemPath": {"format": "JSON"}}},
]
PARSERS = [LineParser(MetricsCollectorSpec.model_validate(spec), NAMES) for spec in SPECS]
DEFAULT = DefaultFormat(NAMES)
# Bytes that UTF-8 never uses stand for words, since coverage is no guide through a regular expression.
WORDS = [
    *(
        b"a=",
        b"val/loss: ",
        "é = ".encode(),
        b'{"a":',
        b',"timestamp":',
        b"\x1b[1m",
        b"tensor(",
        b"1,234",
        b"e-5",
    ),
    *(b"9999-12-31T23:59:59.9-01:00 ", b"tunery-report "),
]


def check(data):
    for byte, word in enumerate(WORDS, 0xF5):
        data = data.replace(bytes([byte]), word)
    for parser in PARSERS:
        parser.restore("")
        points, state = parser.parse(data, RECEIVED), parser.state()
        for point in points:
            parse_time(point.time)
            assert storable_names([point.name])
            assert 0 < len(point.value.encode()) < 65_536
            assert "\0" not in point.value
        LineParser.issues(state).first_skip.encode()
        "".join(parser.names_in(data)).encode()
        parser.restore("")
        assert [point for line in data.splitlines() for point in parser.parse(line, RECEIVED)] == points
        assert parser.state() == state
        if parser is PARSERS[0] and b"report {" not in data and data.count(b"\x1b") == data.count(b"\x1b[1m"):
            unfiltered = [
                each
                for line in data.splitlines()
                for each in DEFAULT.read(line.decode(errors="replace")).values
            ]
            assert [(point.name, point.value) for point in points] == unfiltered
            for point in points:
                float(point.value)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
