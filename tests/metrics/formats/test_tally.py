import json

import pytest

from tests.metrics.reader import JSON_FILE, collector, curve, read_output
from tunery.metrics.formats.lines import LineParser
from tunery.metrics.formats.prefilter import MAX_LINE_BYTES
from tunery.metrics.source import CollectionIssues
from tunery.timestamps import now


@pytest.mark.parametrize(
    ("spec", "line"),
    [
        *((None, f"loss={value}") for value in ["1,234", "1/2", "900ms", "[1, 2]", "9%"]),
        (None, 'tunery-report {"loss": 0.'),
        (None, "100%|#| 2/2 [00:01, loss=9ms]\n  0%| | 0/2 [00:00]"),
        pytest.param(None, "loss=1 " + "x" * MAX_LINE_BYTES, id="overlong"),
        (JSON_FILE, '{"loss": 0.'),
        (JSON_FILE, '{"loss": [1, 2]}'),
    ],
)
def test_a_number_that_cannot_be_read_is_known_until_another_follows(spec, line):
    good = '{"loss": 1}\n'
    _, issues = read_output(f"{good}{line}\n", "loss", "acc", spec=spec)
    assert (issues.skipped_lines, issues.unreadable, issues.ends_unreadable) == (1, ("loss",), ("loss",))
    _, issues = read_output(f"{good}{line}\n{good}", "loss", "acc", spec=spec)
    assert (issues.unreadable, issues.ends_unreadable) == (("loss",), ())


@pytest.mark.parametrize(
    ("spec", "line"),
    [
        (None, "loss=None"),
        (None, "Namespace(loss='mse')"),
        (None, "loss='l1'"),
        pytest.param(None, "val_loss=1 " + "x" * MAX_LINE_BYTES, id="overlong"),
        (JSON_FILE, '{"loss": null}'),
        (JSON_FILE, '{"acc": 0.'),
    ],
)
def test_text_is_no_lost_number(spec, line):
    _, issues = read_output(line + "\n", spec=spec)
    assert (issues.skipped_lines, issues.unreadable) == (1, ())


def test_a_reported_metric_is_no_longer_read_from_text_and_its_faults_are_dropped():
    text = "train loss: 1 val loss: 2\nloss=1,5\n\r 50%|#| 1/2 [00:01, loss=7]\r\n"
    points, issues = read_output(f'{text}tunery-report {{"loss": 3}}\n{text}')
    assert [(point.value, point.reported) for point in points] == [("1", False), ("2", False), ("3", True)]
    assert issues == CollectionIssues()


def test_a_gap_is_past_once_the_objective_has_been_read_after_it():
    parser, seen = LineParser(collector(), ["loss", "acc"]), []
    for line in [b"loss=1\n", None, b"acc=1\n", b"loss=2\n", None]:
        parser.parse(line, now()) if line else parser.note_gap()
        seen.append(LineParser.issues(parser.state()).gap_is_past)
    assert seen == [False, False, False, True, False]


def test_a_state_of_the_first_release_goes_on():
    parser = LineParser(collector(), ["loss"])
    parser.restore(json.dumps([2, "why", {"0": [4102444800000000, 4102444800000000]}]))
    points = parser.parse(b"loss=1\n", now())
    assert (curve(points), points[0].time) == ([(None, 1)], "2100-01-01T00:00:00Z")
    assert LineParser.issues(parser.state()) == CollectionIssues(2, "why")


def test_a_line_has_one_time_and_a_line_with_other_names_another():
    points, _ = read_output("loss=1 acc=1\nloss=2 acc=2\nacc=3\nloss=4\n", "loss", "acc")
    times = [point.time for point in points]
    assert len(set(times[:4])) == 1
    assert len(set(times)) == 3
