import json
from datetime import UTC, datetime

import pytest

from tests.metrics.reader import JSON_FILE, collector, patterns
from tunery.metrics.formats.lines import LineParser
from tunery.metrics.formats.prefilter import REPORT_MARKER


def parse(output, spec=None, names=("loss",)):
    parser = LineParser(spec or collector(), names)
    points = parser.parse(output.encode(), datetime(2030, 1, 1, tzinfo=UTC))
    return points, LineParser.issues(parser.state())


def pairs(points):
    return [f"{point.name}={point.value}" for point in points]


@pytest.mark.parametrize(
    "spec", [collector(), JSON_FILE, patterns(r'(\w+)": (\S+)')], ids=["text", "JSON", "pattern"]
)
@pytest.mark.parametrize(
    "names", [["loss"], [f"name{index}" for index in range(20)]], ids=["one name", "many"]
)
def test_every_key_is_one_point_in_any_format(spec, names):
    report = REPORT_MARKER + '{"step": 3, "loss": 0.25, "acc": NaN, "cell": "loss=9"}\r\n'
    points, issues = parse("\n" * 10_000 + report, spec, names)
    assert (pairs(points), issues.skipped_lines) == (["step=3", "loss=0.25", "acc=nan", "cell=loss=9"], 0)


def test_text_around_reports_is_read_as_usual():
    points, _ = parse(
        '[9it/s, loss=1]tunery-report {"loss": 2}tunery-report {"acc": 3}\nthe tunery-report f1=4',
        names=("loss", "f1"),
    )
    assert pairs(points) == ["loss=1", "loss=2", "acc=3", "f1=4"]


def test_a_reports_points_have_one_time_and_come_after_earlier_ones():
    points, _ = parse('2031-01-01T00:00:00Z loss=1\ntunery-report {"step": 1, "loss": 2}')
    assert [point.time for point in points] == ["2031-01-01T00:00:00Z", *["2031-01-01T00:00:00.000001Z"] * 2]


@pytest.mark.parametrize(
    ("report", "kept", "why"),
    [
        ('{"loss": 0.2', 0, "not a JSON object"),
        ('{"loss": null, "acc": 1}', 1, "neither a number nor text"),
        (json.dumps({"": 1, "n" * 256: 1, "\0": 1, "\ud800": 1, "acc": 1}), 1, "1 to 255 characters"),
        (json.dumps(dict.fromkeys(range(101), 1)), 100, "more than 100 keys"),
    ],
    ids=["cut off", "no value", "bad names", "too many"],
)
def test_what_cannot_be_stored_is_skipped_with_the_reason(report, kept, why):
    points, issues = parse(REPORT_MARKER + report)
    assert (len(points), issues.skipped_lines) == (kept, 1)
    assert why in issues.first_skip


def test_reported_names_are_seen():
    assert LineParser(JSON_FILE, ["loss"]).names_in(b'tunery-report {"val acc": 1}') == ["val acc"]
