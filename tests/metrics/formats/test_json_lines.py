import json
from datetime import UTC, datetime

import pytest

from tests.metrics.reader import JSON_FILE
from tunery.metrics.formats.lines import LineParser

RECEIVED = datetime(2030, 1, 1, tzinfo=UTC)


def parse(lines, name="loss"):
    parser = LineParser(JSON_FILE, [name])
    return parser.parse(lines.encode(), RECEIVED), LineParser.issues(parser.state())


@pytest.mark.parametrize(
    ("lines", "name", "values"),
    [
        ('{"loss": 0.250}\r\n\n  \n{"loss": "1e-5", "other": null}', "loss", ["0.250", "1e-5"]),
        ('{"loss": "9%"}', "loss", ["9"]),
        ('{"loss": NaN}\n{"loss": -Infinity}', "loss", ["nan", "-inf"]),
        ('\ufeff{"loss": 1}{"loss": 2},\n[{"loss": 3}]', "loss", ["1", "2", "3"]),
        (
            '{"loss": [0.5]}\n{"loss": "tensor(0.5, grad_fn=<X>)"}\n{"loss": "9"}',
            "loss",
            ["0.5", "0.5", "9"],
        ),
        (json.dumps({"точность": 0.9}), "точность", ["0.9"]),
        ('{"val": {"loss": 1}, "train": {"loss": 2}}\n{"val/loss": 3}', "val/loss", ["1", "3"]),
        ('{"val": {"loss": 1}}', "loss", []),
        ('{"cell": "3x3 conv"}', "cell", ["3x3 conv"]),
    ],
)
def test_values_are_read_by_key(lines, name, values):
    points, issues = parse(lines, name)
    assert ([point.value for point in points], issues.skipped_lines) == (values, 0)


@pytest.mark.parametrize(
    "line",
    [
        '{"loss": 0.',
        "not json",
        "[1]",
        '{"loss": null}',
        '{"loss": true}',
        '{"loss": [1, 2]}',
        '{"loss": "1,5"}',
        '{"loss": "900ms"}',
        '{"loss": "9%"}',
        r'{"loss": "a\u0000"}',
        r'{"loss": "\ud800"}',
        pytest.param("[" * 100_000, id="deep"),
    ],
)
def test_a_bad_line_costs_only_itself(line):
    points, issues = parse(f'{{"loss": 1}}\n{line}\n{{"loss": 2}}\n')
    assert ([point.value for point in points], issues.skipped_lines) == (["1", "2"], 1)
    assert issues.first_skip.isprintable()


@pytest.mark.parametrize(
    ("stamp", "time"),
    [
        ("10.25", "1970-01-01T00:00:10.25Z"),
        ('"10.5"', "1970-01-01T00:00:10.5Z"),
        ("1700000000.000001", "2023-11-14T22:13:20.000001Z"),
        ("1700000000500", "2023-11-14T22:13:20.5Z"),
        ("1700000000500000000", "2023-11-14T22:13:20.5Z"),
        ('"2024-01-01T01:00:00.5+01:00"', "2024-01-01T00:00:00.5Z"),
        ('"2024-01-01 01:00:00,5+0100"', "2024-01-01T00:00:00.5Z"),
        ('"2024-01-01T01:00:00"', "2030-01-01T00:00:00.000001Z"),
        ('"0001-01-01T00:00:00+01:00"', "2030-01-01T00:00:00.000001Z"),
        ('"yesterday"', "2030-01-01T00:00:00.000001Z"),
        ("1e99", "2030-01-01T00:00:00.000001Z"),
        ("null", "2030-01-01T00:00:00.000001Z"),
    ],
)
def test_a_point_has_its_lines_time_or_else_that_of_receipt(stamp, time):
    (point,), _ = parse(f'{{"loss": 1, "timestamp": {stamp}}}')
    assert point.time == time


def test_names_seen_include_nested_keys():
    line = b'{"timestamp": 1, "acc": 0.9, "val": {"loss": 1}}\nbroken'
    assert LineParser(JSON_FILE, ["x"]).names_in(line) == ["acc", "val/loss"]
