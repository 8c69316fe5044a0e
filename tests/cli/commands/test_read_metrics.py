import io
import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from tests.metrics.reader import collector
from tests.support.projects import manifest
from tunery.cli.main import application
from tunery.errors import InvalidInput
from tunery.metrics.formats.lines import LineParser
from tunery.metrics.sources.saved_log import SavedLog

EVENTS = Path(__file__).parents[2] / "metrics" / "events" / "tensorflow"


@pytest.fixture
def read(tmp_path):
    def read(log, *options, **spec):
        (tmp_path / "e.yaml").write_text(json.dumps(manifest(**spec)))
        if isinstance(log, str):
            (tmp_path / "log").write_text(log)
            log = tmp_path / "log"
        words = ["read-metrics", str(tmp_path / "e.yaml"), str(log), *options]
        done = CliRunner().invoke(application(words), words, catch_exceptions=False)
        return done.exit_code, done.stdout

    return read


def test_each_line_that_gives_or_skips_a_value_is_shown_and_then_the_result(read):
    assert read("loss 0.1\nhello\nepoch=1 loss=0.25\nloss=None\nepoch=2 loss=0.5") == (
        0,
        "LINE  STEP  READ\n"
        "1           loss=0.1 (replaced by later lines)\n"
        "3     1     loss=0.25\n"
        "4           skipped: the value of loss, `None`, is not a number; text needs a metricsFormat\n"
        "5     2     loss=0.5\n"
        "\nResult: loss=0.25 at step 1, of 2 evaluations\n",
    )


def test_without_a_result_it_gives_the_trials_message(read):
    status, text = read("epoch  val_loss\n1      0.5\n", "--json")
    message = "found `val_loss`, `epoch`; the objective is `loss`, and the nearest is `val_loss`"
    assert (status, json.loads(text)) == (1, {"lines": [], "result": None, "message": message})


def test_a_report_replaces_what_was_read_from_text(read):
    assert "Result: loss=0.5" in read('loss=0.1\ntunery-report {"loss": 0.5}\n')[1]


def test_event_files_are_read_from_their_folder(read):
    objective = {"type": "maximize", "objectiveMetricName": "test/accuracy"}
    status, text = read(
        EVENTS, objective=objective, metricsCollectorSpec={"collector": {"kind": "TensorFlowEvent"}}
    )
    assert (status, "Result: test/accuracy=" in text) == (0, True)


def test_a_missing_log_and_a_collector_that_reads_no_file_are_refused(read, tmp_path):
    with pytest.raises(InvalidInput, match="no such file"):
        read(tmp_path / "absent")
    with pytest.raises(InvalidInput, match="Push reads no file"):
        read("", metricsCollectorSpec={"collector": {"kind": "Push"}})


def test_lines_are_counted_over_blocks_and_past_a_line_that_is_too_long():
    output = b"noise\n" * 50_000 + b"loss=1\n" + b"x" * 3_000_000 + b"\nloss=2\n"
    findings = SavedLog(LineParser(collector(), ["loss"])).findings(io.BytesIO(output))
    assert [(each.line, len(each.points)) for each in findings] == [(50_001, 1), (50_002, 0), (50_003, 1)]
