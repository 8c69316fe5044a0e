import math
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.metrics.reader import collector, patterns, read_output
from tests.support.outside import ROOT
from tunery.errors import InvalidInput
from tunery.metrics.formats.lines import LineParser
from tunery.metrics.formats.prefilter import MAX_LINE_BYTES

RECEIVED = datetime(2030, 1, 1, tzinfo=UTC)


def parse(output, *names, spec=None):
    parser = LineParser(spec or collector(), names or ["loss"])
    points = parser.parse(output.encode() if isinstance(output, str) else output, RECEIVED)
    points += parser.end(RECEIVED)
    return [point.value for point in points], LineParser.issues(parser.state())


@pytest.mark.parametrize(
    ("output", "name", "values"),
    [
        ("score=-2.5e-06 score=1.e-05 score = .5", "score", ["-2.5e-06", "1e-05", "0.5"]),
        ("train/loss=0.1 val/loss=0.4", "val/loss", ["0.4"]),
        ("val_loss=0.4 loss=0.2 loss_scale=8", "loss", ["0.2"]),
        ("val/loss=1 val.loss=1 val-loss=1 --loss=1 a@loss=1 éloss=1 {'val loss': 1}", "loss", []),
        ("- loss: 0.30 - val_loss: 0.21", "val_loss", ["0.21"]),
        ('{"loss": 0.25} {"loss": "0.25"} {\'loss\': 0.25, \'epoch\': 1.0}', "loss", ["0.25"] * 3),
        ('{"loss":0.25,"1st":2}', "loss", ["0.25"]),
        ("INFO:root:loss=1|loss=2;loss=3,loss=4 (loss=5) done...loss=6.", "loss", list("123456")),
        ("loss=nan loss=inf loss=-Infinity loss=NaN loss=0.3", "loss", ["nan", "inf", "-inf", "nan", "0.3"]),
        ("loss: information, loss: nanny", "loss", []),
        ("top-1@val=0.9", "top-1@val", ["0.9"]),
        ("точность=0.9", "точность", ["0.9"]),
        ("准确率：0.9", "准确率", ["0.9"]),
        ("metrics/mAP50(B)=0.9", "metrics/mAP50(B)", ["0.9"]),
        ("Test set: Average loss: 0.0412, done", "Average loss", ["0.0412"]),
        ("acc=91.5% acc: 91.5 %", "acc", ["91.5", "91.5"]),
        ("loss=1 s=2 loss=2 min acc: 1 loss=3 it/s 30 loss=4 so far loss=5Epoch 2", "loss", list("12345")),
        ("saved epoch=02,loss=0.00.ckpt", "loss", []),
        (
            "n=1,234.5 n=1,234,567 n=1_000 n=1'234.5 n=1\u202f234",
            "n",
            ["1234.5", "1234567", "1000", "1234.5", "1234"],
        ),
        ("n=+1 n=\u22120.5 n=007 n=1E5 n=\t3", "n", ["1", "-0.5", "7", "1E5", "3"]),
        ("loss=0.5±0.1 loss=0.5,7 loss=1, 5 more", "loss", ["0.5", "0.5", "1"]),
        ("\r 1/2 [9it/s, loss=0.9]\r 2/2 [9it/s, loss=0.8]\r\n", "loss", ["0.8"]),
        (
            "\rloss:   0%|  | 0/2 [?it/s]\rloss: 100%|##| 2/2 [9it/s, loss=0.8]\rloss: 7it [00:01]",
            "loss",
            ["0.8"],
        ),
        ("acc: 91%|loss: 1 acc=92%|", "acc", ["91", "92"]),
        ('{"best": {"loss": 0.1}, "loss": 0.5}\n{"metrics": {"loss": 0.4}}', "loss", ["0.5", "0.4"]),
        ("\x1b[1mloss\x1b[0m: \x1b[38;5;2m0.5\x1b[0m\x1b[K\r\n", "loss", ["0.5"]),
        ("1/2 - loss: 0.9\b\b\b\b\r2/2 - loss: 0.8", "loss", ["0.8"]),
        ("-----loss=0.5 loss=tensor(0.4, info=1)", "loss", ["0.5", "0.4"]),
        ("val/\x1b[33mloss\x1b[0m=\x1b[1;36m0.4\x1b[0m", "val/loss", ["0.4"]),
        ("val/\x1b[33mloss\x1b[0m=\x1b[1;36m0.4\x1b[0m", "loss", []),
        ("\ufeffloss=0.5", "loss", ["0.5"]),
        ("warning in: loss = criterion(out, y)", "loss", []),
    ],
)
def test_metrics_are_read_as_people_print_them(output, name, values):
    # Long output, and many metrics, are each searched in a way of their own.
    for text, others in [(output, ""), ("x\n" * 5000 + output, ""), ("x\n" * 5000 + output, "pqrstuv")]:
        found, issues = parse(text, name, *(letter * 2 for letter in others))
        assert (found, issues.skipped_lines) == (values, 0)


@pytest.mark.parametrize(
    "wrapped",
    [
        "tensor(0.5, grad_fn=<X>)",
        "tensor([0.5], device='cuda:0')",
        "tensor([[0.5]])",
        "np.float64(0.5)",
        "array(0.5, dtype=float32)",
        "Array(0.5, dtype=float32, weak_type=True)",
        "tf.Tensor(0.5, shape=(), dtype=float32)",
        "<tf.Tensor: shape=(), dtype=float32, numpy=0.5>",
        "Decimal('0.5')",
        "[0.5], 3 more",
    ],
)
def test_a_number_is_taken_out_of_its_wrapper(wrapped):
    assert parse(f"loss={wrapped}")[0] == ["0.5"]


@pytest.mark.parametrize(
    ("value", "why"),
    [
        ("1,5", "comma"),
        ("1,234", "comma"),
        ("0,25", "comma"),
        ("1.234,5", "comma"),
        ("1 234,5", "comma"),
        ("1.#INF", "not a plain number"),
        ("1,23,456.7", "comma"),
        ('"1,5"', "comma"),
        ("9876/10000", "fraction"),
        ("1.2M", "multiplier"),
        *(
            (value, "has a unit")
            for value in ["900ms", "1.2 s", "3GB", "3 GiB", "5µs", "2x", "9 it/s", "2 mins", "3 (ms)", "3[s]"]
        ),
        ("1.2.3", "not a plain number"),
        ("12:30:05", "not a plain number"),
        ("2m30s", "not a plain number"),
        ("2030-01-31", "not a plain number"),
        ("0x1F", "not a plain number"),
        ("1.0D-03", "not a plain number"),
        ("1e-", "not a plain number"),
        ("tensor([0.5, 0.6])", "several numbers"),
        ("[0.5 0.6]", "several numbers"),
        ("[[0.5], [0.6]]", "several numbers"),
        ("None", "not a number"),
        pytest.param("1" * 70_000, "longer than", id="70,000 digits"),
    ],
)
def test_a_value_that_would_be_a_guess_is_skipped_with_the_reason(value, why):
    values, issues = parse(f"loss={value} acc=0.9\n", "loss", "acc")
    assert (values, issues.skipped_lines) == (["0.9"], 1)
    assert why in issues.first_skip
    assert issues.first_skip.startswith("the value of loss, `")


@given(
    st.floats(),
    st.sampled_from(
        ["", "e", "E", ".3f", "g", "G", "#.0e", "#.0f", "+.4g", "12.5f", "012.3f", ",.2f", "_.2f", ".17g"]
    ),
    st.sampled_from(
        ["loss={}", "loss = {}, next=1", "- loss: {} - a: 1", "{{'loss': {}}}", "[loss=tensor({})]"]
    ),
)
def test_any_float_in_any_of_pythons_formats_is_read_back(number, style, line):
    printed = format(number, style if math.isfinite(number) else style.lstrip("0"))
    (value,), _ = parse(line.format(printed))
    assert float(value) == float(printed.replace(",", "")) or (math.isnan(number) and value == "nan")


@pytest.mark.parametrize("value", ["900 milliseconds", "3 (ms)", "9 it/s"])
def test_a_skipped_value_is_quoted_with_its_unit(value):
    assert f"`{value}`, has a unit" in read_output(f"time: {value}, loss=1\n", "time")[1].first_skip


@pytest.mark.parametrize("spec", [collector(), patterns(r"(\w+): (\d+)")], ids=["text", "pattern"])
def test_names_seen_include_full_names(spec):
    found = LineParser(spec, ["[train] loss"]).names_in(b"train loss: 1\n[val] acc: 2\n")
    assert found == ["acc", "[val] acc", "loss", "train loss"]


def test_invalid_utf8_costs_only_its_own_line():
    values, issues = parse(b"loss=1\n\xff\xc0 junk\ncaf\xe9 loss=2\nloss=0.\xff5\nloss=3\n")
    assert (values, issues.skipped_lines) == (["1", "2", "3"], 1)
    assert "UTF-8" in issues.first_skip


def test_a_line_of_megabytes_costs_only_itself():
    values, issues = parse(b"loss=1\n" + b"x" * MAX_LINE_BYTES + b" loss=2\nloss=3\n")
    assert (values, issues.skipped_lines) == (["1", "3"], 1)


def test_utf16_is_named_as_the_cause():
    assert "UTF-16" in parse("loss=1\n".encode("utf-16"))[1].first_skip


def test_names_that_the_table_cannot_hold_are_left_out():
    long = "n" * 256
    assert parse(f"{long}=1 a\0b=2 loss=3", long, "a\0b", "\ud800", "", "loss")[0] == ["3"]


def test_names_seen_are_those_with_numbers_and_the_last_lines_come_first():
    output = b"model=resnet lr=0.1\nsee http://host/x at 12:30:05\n{'val/acc': 0.9} - loss: 1\n"
    assert LineParser(collector(), ["accuracy"]).names_in(output) == ["val/acc", "loss", "lr"]


class TestMetricsFormat:
    def test_group_one_is_the_name_and_group_two_the_value(self):
        spec = patterns(r"{metricName: ([\w|-]+), metricValue: ((-?\d+)(\.\d+)?)}")
        line = "{metricName: acc, metricValue: 0.9};{metricName: loss, metricValue: 0.2} loss=7"
        assert parse(line, spec=spec)[0] == ["0.2"]

    def test_a_text_objective_is_kept(self):
        genotype = "Genotype(normal=[[('max_pooling_3x3', 0)]], normal_concat=range(2, 4))"
        spec = patterns(r"([\w-]+)=(Genotype.*)")
        assert parse(f"Best-Genotype={genotype}\r\n", "Best-Genotype", spec=spec)[0] == [genotype]

    def test_the_syntax_is_gos(self):
        assert parse("точность 5", "точность", spec=patterns(r"(\pL+)\Q \E([[:digit:]]+)\z"))[0] == ["5"]
        assert parse("éloss=5", spec=patterns(r"(\w+)=(\d)"))[0] == ["5"]

    def test_two_patterns_give_each_value_once_and_in_the_lines_order(self):
        spec = patterns(r"(\w+):(\d)", r"(\w+)[=:](\d)")
        assert parse("loss=1 loss:2 loss=3", spec=spec)[0] == ["1", "2", "3"]

    def test_a_pattern_that_backtracking_never_finishes_is_harmless(self):
        assert parse("loss " + "a" * 500_000, spec=patterns(r"((?:a+)+)=(\d)"))[0] == []

    def test_the_searches_on_one_line_are_bounded(self):
        _, issues = parse("loss " + "a" * 5000, spec=patterns(r"(a*b|a)()"))
        assert "more than 1,000 times" in issues.first_skip

    @pytest.mark.parametrize(("value", "why"), [("", "empty"), ("1,5", "comma"), ("a\0b", "NUL")])
    def test_a_value_that_cannot_be_stored_is_skipped(self, value, why):
        values, issues = parse(f"loss={value}\nloss=.5", spec=patterns(r"(\w+)=(.*)"))
        assert values == ["0.5"]
        assert why in issues.first_skip

    @pytest.mark.parametrize("pattern", [r"(\w+)=(?=\d)(\d)", r"(\w+)=\d"])
    def test_an_unusable_pattern_is_refused(self, pattern):
        with pytest.raises(InvalidInput, match="metricsFormat"):
            LineParser(patterns(pattern), ["loss"])


def test_the_manuals_examples_give_the_values_that_it_states():
    manual = (ROOT / "docs" / "reference" / "metrics.md").read_text()
    table = manual.partition("| Output | Metric | Value |\n|---|---|---|\n")[2].partition("\n\n")[0]
    rows = [row.strip("| ").split(" | ") for row in table.splitlines()]
    assert rows
    for output, name, values in rows:
        assert parse(output.strip("`").replace("`, `", "\n"), name)[0] == values.split(", ")
