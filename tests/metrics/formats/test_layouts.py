"""Tables, spaced pairs and wrapped values. The logs of tools in `../output` are those tools' real output."""

from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tests.metrics.reader import collector, curve, read_output
from tests.support.outside import ROOT
from tunery.metrics.formats.lines import LineParser
from tunery.metrics.formats.prefilter import whole_lines_end
from tunery.timestamps import now

OUTPUT = Path(__file__).parents[1] / "output"
PADDING = "x y\n" * 3000


def values(output, name="loss"):
    """Long output is screened first, and must give the same."""
    points, issues = read_output(output, name)
    assert read_output(PADDING + output, name)[1] == issues
    assert curve(read_output(PADDING + output, name)[0], name) == curve(points, name)
    assert (issues.first_skip, issues.series) == ("", ())
    return [float(point.value) for point in points]


TABLES = [
    "epoch  lr   loss\n1      0.1  0.5\n2      0.1  0.25\n",
    "epoch loss acc\n1 0.5 0.7\n2 0.25 0.8\n",
    "Epoch\tTraining Loss\tloss\n1\tNo log\t0.5\n2\t0.9\t0.25\n",
    "epoch\t\tloss\n1\t0.5\n2\t0.25\n",
    "epoch,acc,loss\n1,,0.5\n1,0.7,\n2,,0.25\n",
    "  epoch    cp    loss    dur\n-------  ----  ------  -----\n      1     +     0.5   0.1s\n"
    "      2          0.25   0.1s\n",
    "+-------+------+\n| epoch | loss |\n+=======+======+\n|     1 |  0.5 |\n+-------+------+\n"
    "|     2 | 0.25 |\n",
    "┏━━━━━━━┳━━━━━━┓\n┃ \x1b[1mEpoch\x1b[0m ┃ \x1b[1mloss\x1b[0m ┃\n┡━━━━━━━╇━━━━━━┩\n"
    "│ 1/2   │ 0.5  │\n│ 2/2   │ 0.25 │\n",
    " epoch | loss | note\n-------+------+-----\n     1 | 0.5  | a b\n     2 | 0.25 |\n",
    "│ step   status    loss │\n├───────────────────────┤\n│    1   RUNNING    0.5 │\n"
    "│    2   RUNNING   0.25 │\n",
    "   epoch  train acc  loss note\n0      1        0.9  0.50  a b\n1      2        0.8  0.25     \n",
    "epoch  loss (mean)  acc\n1      0.5 ± 0.1    0.7\n2      0.25 ± 0.1   0.8\n",
    "epoch  loss  acc\nUserWarning: slow\n  warn(x)\n1      0.5   0.7\nSaved a model\n10 20\n"
    "2      0.25  0.8\n",
    "".join(
        f"2030-01-31 12:00:00,123 - INFO - {line}\n" for line in ["epoch  loss", "1  0.5", "saved", "2  0.25"]
    ),
    "".join(
        f"  Epoch    loss   Size\n"
        f"\r    {n}/2    9.00    640:  50%|#  | 1/2 [00:01]\r    {n}/2    {loss}    640: 100%|##| "
        "2/2 [00:02]\n\r  Class       P      R: 100%|##| 1/1 [00:01]\n    all    0.70   0.60\n"
        for n, loss in [(1, "0.50"), (2, "0.25")]
    ),
    "epoch  acc  loss\n1      0.9  0.5\n2      0.8  0.25\nclass counts\n120    130  140\n1      2    60\n",
    "        acc  loss\nepoch            \n1       0.7  0.50\n2       0.8  0.25\n",
    "epoch  loss\n1      0.5\n2      0.25\nFine-tuning\nepoch  rate\n3      0.1\nsaved\n4      0.1\n",
]


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_column_gives_a_point_for_each_row(table, newline):
    table = table.replace("\n", newline)
    assert values(table) == [0.5, 0.25]
    assert [step for step, _ in curve(read_output(table)[0])] == [1, 2]


CLASSES = "class     n    AP\ncat      10   0.9\ndog      10   0.5\n"
GROUPS = "Class  Box(P    mAP)  Mask(P    mAP)\n  all    0.9    0.5      0.8    0.4\n"
CAPTIONS = "Evaluation results for bbox: \n| AP | AR |\n|:-:|:-:|\n| 0.5 | 9 |\nResults for segm:\n"
CAPTIONS += "| AP | AR |\n| 0.4 | 9 |\n"
BOX = "------\n| eval/      |     |\n|    reward  | 0.5 |\n| train/     |     |\n"
BOX += "|    other   | 9   |\n" * 12 + "|    reward  | 0.4 |\n------\n"
SERIES = [
    (CLASSES, "AP", {"cat AP": 0.9, "dog AP": 0.5}),
    (GROUPS, "mAP", {"Box mAP": 0.5, "Mask mAP": 0.4}),
    (CAPTIONS, "AP", {"bbox AP": 0.5, "segm AP": 0.4}),
    (BOX, "reward", {"eval/reward": 0.5, "train/reward": 0.4}),
    (
        "epoch  phase  loss\n1      train  0.1\n1      val    0.4\n",
        "loss",
        {"train loss": 0.1, "val loss": 0.4},
    ),
    ("depth  n   rmse\n3      10  0.5\n6      10  0.4\n", "rmse", {"depth 3 rmse": 0.5, "depth 6 rmse": 0.4}),
    ("acc (top-1): 0.5, acc (top-5): 0.9\n", "acc", {"acc (top-1)": 0.5, "acc (top-5)": 0.9}),
    ("loss (train): 0.1\nloss (val): 0.4\n", "loss", {"[train] loss": 0.1, "[val] loss": 0.4}),
    ("step 0: train loss 0.1, val loss 0.4\n", "loss", {"train loss": 0.1, "val loss": 0.4}),
    ("ppl=3.5\nINFO | valid | valid on 'a' subset | ppl 7.5\n", "ppl", {"bare ppl": 3.5, "[valid] ppl": 7.5}),
    ("| valid | ppl 7.5 |\nppl=3.5\n", "ppl", {"[valid] ppl": 7.5, "bare ppl": 3.5}),
]


@pytest.mark.parametrize(("output", "name", "full_names"), SERIES)
def test_a_name_in_several_rows_or_groups_is_ambiguous_and_each_full_name_works(output, name, full_names):
    assert read_output(output, name)[1].series == ((name, tuple(full_names)),)
    for full_name, value in full_names.items():
        assert values(output, full_name) == [value]


def test_the_row_of_the_whole_stands_for_its_table_wherever_it_is():
    header, _, rows = CLASSES.partition("\n")
    assert values(f"{CLASSES}mean     20   0.7\n", "AP") == [0.7]
    assert values(f"{header}\nall      20   0.7\n{rows}", "AP") == [0.7]


@pytest.mark.parametrize(
    "line",
    [
        "loss 0.5",
        "loss\t0.5",
        "   loss        0.5   ",
        "│   loss   │       │   0.5   │",
        "│ loss            0.5 │",
        "iter 10: loss 0.5, time 90.10ms, mfu 1.20%",
        "| epoch   1 |   200/ 2983 batches | lr 20.00 | ms/batch 10.2 | loss  0.5 | ppl  900.1",
        "| end of epoch   1 | time: 5.2s | valid loss  0.5 | valid ppl   250.1",
        " * Acc@1 69.758 Acc@5 89.078 loss 0.5",
        "[Epoch 3/10] loss 0.5 acc 0.9",
        "Epoch[3] model=resnet loss 0.5",
        "epoch 3 loss 0.5 (new best, saving it to disk)",
        "loss 0.5 <- best so far",
        "Final loss 0.5.",
        "Test results: loss 0.5 ± 0.1",
        "2030-01-31 12:00:00,123 - __main__ - INFO - loss 0.5",
        "[2030-01-31 12:00:00][trainer][INFO] - loss 0.5",
        "wandb:      loss 0.5",
        "step 3 loss tensor(0.5, device='cuda:0')",
        "loss 5e-1",
        "loss (nats): 0.5",
        "loss (epoch 3): 0.5",
        "\x1b[1mloss\x1b[0m \x1b[32m0.5\x1b[0m",
        "loss:\n0.5",
        "a: 1 loss:   \n        0.5 acc: 0.9",
        "Epoch 1/1 ━━━━━ 4/4 0:00:09 •   6it/s loss:\n                    0:00:00         0.5",
        "[12:00:00] INFO  epoch 3 loss:      train.py:12\n                 0.5",
        "{'loss':\n    0.5,\n 'acc': 1}",
        "loss=0.5,file=a.pt",
        "loss=0.5/acc=0.9",
        "/src/train.py:12:loss=0.5",
    ],
)
def test_a_name_and_its_value_are_read_without_a_separator_and_over_two_lines(line):
    assert values(f"{line}\n") == [0.5]


def test_a_whole_number_needs_some_sign_that_it_is_a_measurement():
    assert values("loss 404\n") == []
    assert values("episode 1 loss 3\nloss 2\n") == [3, 2]
    assert values("loss 0.5\nloss 0\n") == [0.5, 0]


@pytest.mark.parametrize("name", ["loss", "accuracy", "score", "error", "Error", "time"])
def test_ordinary_logs_give_no_point_and_no_complaint(name):
    log = (OUTPUT / "ordinary.log").read_text()
    assert values(log, name) == []
    assert values(f"step 1 {name} 0.25\n{log}", name) == [0.25]


def test_the_mean_of_a_data_frames_folds_is_its_result():
    frame = "      Accuracy   AUC\nFold                \n0         0.80  0.91\n1         0.70  0.81\n"
    frame += "Mean      0.75  0.86\n"
    assert read_output(frame + "Std       0.05  0.05\n", "AUC")[0][-1].value == "0.86"


FRAME = 'Traceback (most recent call last):\n  File "train.py", line 3, in fit\n'
QUOTED = [
    "/src/train.py:12: UserWarning: sizes differ\n  loss = 0.1 * (a - b) ** 2\n",
    "/src/train.py:12: RuntimeWarning: overflow\n  loss = 0.1 / count\n",
    "a.py:1: ConvergenceWarning: no end\nSee:\n    the guide\n\nand more\n  model = fit(x, loss=0.1)\n",
    "a.py:1: FutureWarning: loss=0.1 is deprecated\n  warnings.warn(\n",
    f"{FRAME}    loss = 0.1\nRuntimeError: out of memory\n",
    f"{FRAME}    fit(\n        loss=0.1,\n    )\nValueError: loss=0.1 is too small\n",
    "".join(f"[rank0]: {line}\n" for line in f"{FRAME}    loss = 0.1\n    ^^^^\nKeyError: 1".splitlines()),
    "╭─ Traceback ──────────╮\n│ /a.py:3 in fit       │\n│                      │\n"
    "│ ❱ 3 │   loss = 0.1   │\n╰───╯\n",
    "Package  Version\n-------  -------\nloss     0.1\nnumpy    1.26.4\n",
    "absl-py  2.1.0\nidna     3.7\nloss     0.1\n",
]


@pytest.mark.parametrize("quoted", QUOTED)
@pytest.mark.parametrize(
    "line", ["loss={}\n", "  loss = {}\n", "    loss: {} (best)\n", "epoch 1  loss  {}\n"]
)
def test_source_code_and_versions_are_no_points_and_hide_none(quoted, line):
    assert values(line.format(0.5) + quoted + line.format(0.25)) == [0.5, 0.25]


def test_a_warning_without_its_source_hides_no_point():
    assert values("a.py:1: UserWarning: slow\n  loss = 0.5\n  loss: 0.25 - acc: 0.9\n") == [0.5, 0.25]


def test_a_redrawn_value_is_given_before_the_one_that_supersedes_it():
    assert values("step 1 loss 0.1\r|\nloss=0.5\n") == [0.5]


def test_a_long_word_after_a_value_is_looked_at_once():
    assert values(f"loss=1{'-a' * 200}\n") == [1]


def batches(*rows, title="Test: "):
    return "".join(f"{title}[{at}/2]  Time: 1.2 (1.2)  loss: {one} ( {mean})\n" for at, one, mean in rows)


PASS = batches((0, 0.9, 0.9), (1, 0.1, 0.5), (2, 0.2, 0.4))


def test_only_the_running_mean_over_all_batches_is_an_evaluation():
    assert values(PASS * 2) == [0.4, 0.4]
    assert values(PASS.replace("loss:", "loss")) == [0.4]
    assert values(batches((0, 0.9, 0.9), (1, 0.1, 0.5), title="") + " * loss 0.45\n") == [0.45]
    assert values("Epoch 2/2 loss: 0.5 (0.1)\n") == [0.5]


TWO_WAYS = [
    ("| loss | 0.1 | 0.4 |\n", "is several numbers"),
    (batches((2, 0.5, 0.1)), "running mean"),
    ("step 1 loss: 0.9 (0.9)\nstep 2 loss: 0.1 (0.5)\n", "running mean"),
    ("epoch loss acc\n1 0.5 0.7\n2 0.25\n", "does not line up"),
    ("epoch | loss | acc\n1 | 0.5 | 0.7\n2 | 0.25\n", "does not line up"),
    ("epoch  loss  loss\n1      0.1   0.4\n", "several columns"),
    ("epoch  loss\n1      0.5\n2      0.4\nFold 2\n1      0.3\n", "print the header again"),
    ("epoch  loss\n1      0.5\n2      0.4\nweights\n120    0.3\n", "counts far ahead"),
    ("epoch  acc  loss\n1      0.5  0.4\nconfusion\n2      50   0\n", "whole numbers below fractions"),
    ("epoch  loss\n1      0.5ms\n", "has a unit"),
    ("loss:\n  0.5\n  0.4\n", "several lines of numbers"),
    ("loss: 0.8\N{HORIZONTAL ELLIPSIS}\n", "not a plain number"),
    ("loss: 1.0\nepoch  loss\n1      0.5\n2      0.4\n", "may be a setting"),
]


@pytest.mark.parametrize(("output", "why"), TWO_WAYS)
def test_what_can_be_read_in_two_ways_leaves_no_result_and_says_why(output, why):
    issues = read_output(output)[1]
    assert issues.unreadable == ("loss",)
    assert why in issues.first_skip


@pytest.mark.parametrize(
    "other", [TABLES[0], "iter 1 loss 0.1\nloss 0.2 0.3\n", "loss (best): 0.1\n", CLASSES]
)
def test_an_assigned_value_is_read_in_place_of_all_others(other):
    other = other.replace("AP", "loss")
    assert values(f"{other}loss=0.7\n") == [0.7]
    assert values(f"epoch=1 loss=0.7\n{other}epoch=2 loss=0.6\n{other}") == [0.7, 0.6]


@pytest.mark.parametrize(
    ("tool", "name", "expected"),
    [
        ("catboost", "test", [0.634854, 0.6065135, 0.5769619]),
        ("fastprogress", "valid_loss", [0.4, 0.3, 0.2]),
        ("fasttext", "P@1", [1]),
        ("keras-checkpoint", "loss", [0.7804, 0.7768, 0.7735, 0.7705]),
        ("lightgbm", "valid_1's auc", [0.866987, 0.887019, 0.891827]),
        ("lightning-rich", "val_loss", [0.498]),
        ("lightning-rich", "test_acc", [0.71875]),
        ("sklearn", "Train Loss", [1.2772, 1.2067, 1.147]),
        ("sklearn", "accuracy", [0.8]),
        ("sklearn", "macro avg f1-score", [0.78]),
        ("spacy", "LOSS NER", [12.67, 32.35, 28.36, 20.73]),
        ("spacy", "NER F", [0]),
        ("xgboost", "eval-logloss", [0.54825, 0.4593, 0.3961]),
    ],
)
def test_real_output_is_read(tool, name, expected):
    output = (OUTPUT / f"{tool}.log").read_bytes()
    assert values(output.decode(), name) == expected
    assert any(name.endswith(each) for each in LineParser(collector(), ["other"]).names_in(output))


@pytest.mark.parametrize(
    ("case", "name", "last"),
    [
        ("bar-yolov5", None, 0.455),
        ("checkpoint-path", None, 0.00412),
        ("csv-lightning", None, 0.41),
        ("csv-yolo", None, 0.37),
        ("fairseq-valid-line", "[valid] ppl", 7.46),
        ("keras-first-batch", None, 0.78),
        ("lightgbm-two-sets", "valid_1's auc", 0.86),
        ("rich-wrapped-value", None, 0.871),
        ("spaced-lightning-test", None, 0.812500011920929),
        ("spaced-nanogpt", None, 2.215),
        ("spaced-sb3", None, -1200),
        ("table-detectron2", None, 35.102),
        ("table-fastai", None, 0.3777),
        ("table-yolo", None, 0.455),
        ("timm-batch-value", None, 68.21),
    ],
)
def test_the_layouts_of_popular_tools(case, name, last):
    manifest = ROOT.parent / "shared" / "cases" / "output" / f"{case}.yaml"
    if not manifest.exists():
        pytest.skip("the shared cases are absent")
    objective = yaml.safe_load(manifest.read_text())["spec"]["objective"]
    output = manifest.with_suffix(".csv" if case.startswith("csv") else ".txt").read_bytes().decode()
    found = values(output, name or objective["objectiveMetricName"])
    assert found[-1] == last == (max if objective["type"] == "maximize" else min)(found)
    assert bool(read_output(output, objective["objectiveMetricName"])[1].series) is bool(name)


WHOLE = [
    *TABLES,
    *QUOTED,
    *(each[0] for each in [*SERIES, *TWO_WAYS]),
    PASS,
    "loss:\n  0.5\n",
    "Epoch 1/2\n",
    "\n",
    PADDING,
]
PARTS = [*WHOLE, *dict.fromkeys(line for each in WHOLE[:-1] for line in each.splitlines(keepends=True))]


@given(st.lists(st.sampled_from(WHOLE) | st.sampled_from(PARTS), max_size=10), st.data())
def test_restarts_and_the_size_of_chunks_change_nothing(parts, data):
    output, time = "".join(parts).encode(), now()
    names = ["loss", "AP", "mAP", "eval/reward", "val loss"]
    whole = LineParser(collector(), names)
    expected = whole.parse(output, time) + whole.end(time)
    newlines = [at + 1 for at, byte in enumerate(output) if byte == 10 and output[at - 3 : at] != b"x y"]
    cuts = data.draw(st.just(newlines) | st.lists(st.integers(0, len(output))).map(sorted))
    points, state, start = [], "", 0
    for cut in cuts:
        end = start + whole_lines_end(output[start:cut])
        parser = LineParser(collector(), names)
        parser.restore(state)
        points += parser.parse(output[start:end], time)
        state, start = parser.state(), end
    parser = LineParser(collector(), names)
    parser.restore(state)
    assert points + parser.parse(output[start:], time) + parser.end(time) == expected
    assert LineParser.issues(parser.state()) == LineParser.issues(whole.state())
