import json

import pytest

from tunery.trial import reporting, returning, worker


@pytest.fixture
def records(monkeypatch, tmp_path):
    """Runs a function as a trial, and gives its reports."""
    path = tmp_path / "metrics"
    for name, value in {"PARAMS": "{}", "COLLECTOR": "File", "METRICS_PATH": str(path)}.items():
        monkeypatch.setenv(f"TUNERY_{name}", value)
    reported = {}
    monkeypatch.setattr(reporting, "reported", reported)
    monkeypatch.setattr(returning, "reported", reported)

    def run(reports, result):
        def function():
            for each in reports:
                reporting.report(each)
            return result

        worker.call(function, {}, "loss")
        return [json.loads(line.removeprefix(reporting.MARKER)) for line in path.read_text().splitlines()]

    return run


@pytest.mark.parametrize(
    ("reports", "result", "last"),
    [
        ([], 0.5, {"loss": 0.5}),
        ([{"loss": 0.9}, {"loss": 0.5}], 0.5, {"returned:loss": 0.5}),
        ([{"loss": float("nan")}], float("nan"), {"returned:loss": "nan"}),
        ([{"loss": 0.5}, {"loss": 0.9}], 0.5, {"returned:loss": 0.5, "loss": 0.5}),
        ([], {"loss": 0.5, "model": object(), "acc": 1}, {"loss": 0.5, "acc": 1}),
        ([{"loss": 0.5}], {"loss": 0.5, "acc": 1}, {"returned:loss": 0.5, "acc": 1}),
    ],
)
def test_what_is_returned_is_one_record_and_repeats_no_evaluation(records, reports, result, last):
    assert records(reports, result)[len(reports) :] == [last]


def test_more_metrics_than_one_report_takes_are_all_kept(records):
    result = {f"m{index}": index for index in range(250)}
    assert {name: value for each in records([], result) for name, value in each.items()} == result
