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


def test_lists_are_kept_as_json_and_one_that_is_too_long_for_a_status_in_a_file(
    records, monkeypatch, tmp_path
):
    monkeypatch.setenv("TUNERY_TRIAL_DIR", str(tmp_path))
    result = {"loss": 1, "folds": (0.5, 1), "more": {"sizes": [2]}, "curve": list(range(5000))}

    assert records([], result) == [{"loss": 1, "folds": "[0.5,1]", "more": '{"sizes":[2]}'}]
    assert json.loads((tmp_path / "returned.json").read_text()) == {"curve": result["curve"]}


@pytest.mark.parametrize("result", [[0.1, 0.2], {"loss": [0.1, 0.2]}])
def test_a_list_is_not_taken_for_the_objective(records, result):
    with pytest.raises(SystemExit, match=r"returned a list.*mean"):
        records([], result)
