import pytest

from tests.metrics.reader import JSON_FILE, collector, patterns, read_output
from tests.support.outside import ROOT
from tunery.metrics.formats.lines import LineParser
from tunery.timestamps import now

ANY_PAIR = patterns(r"(\w+) ?[:=] ?([\d.]+)")


def values(output, name, spec=None):
    points, issues = read_output(output, name, spec=spec)
    return [point.value for point in points], issues.series


@pytest.mark.parametrize("spec", [None, ANY_PAIR], ids=["text", "pattern"])
@pytest.mark.parametrize(
    ("output", "names"),
    [
        ("train loss: 1 val loss: 2", ["train loss", "val loss"]),
        ("é Train avg loss: 1\nTest avg loss: 2", ["Train avg loss", "Test avg loss"]),
        ("[10]\ttraining's loss: 1\tvalid_1's loss: 2", ["training's loss", "valid_1's loss"]),
        ("[10]\tfit's loss: 1\tholdout's loss: 2", ["fit's loss", "holdout's loss"]),
        ("loss=1 val loss=2", ["bare loss", "val loss"]),
        ("val loss=1 loss=2", ["val loss", "bare loss"]),
        ("val loss=1\nbest val loss=2", ["bare val loss", "best val loss"]),
        ("Train Epoch: 1 [0/600 (0%)]\tloss=1\nTest set: Average loss: 2", ["[train] loss", "[test] loss"]),
        ("[train] loss=1\n[valid] loss=2\nloss=3", ["[train] loss", "[valid] loss", "bare loss"]),
        ("[train] loss=1\ntrain loss=2", ["[train] loss", "train loss"]),
        ("[train] best loss=1\n[val] best loss=2", ["[train] best loss", "[val] best loss"]),
        ("phase=train, loss=1\nphase=val, loss=2", ["[train] loss", "[val] loss"]),
        ("train acc: 9 loss: 1\nval acc: 9 loss: 2", ["[train] loss", "[val] loss"]),
        *(
            (f"{form.format('train', 1)}{between}{form.format('val', 2)}", ["[train] loss", "[val] loss"])
            for between in ("\n", " ")
            for form in [
                "{}, loss: {}",
                "loss={1} split={0}",
                "split={} loss={}",
                "{} -> loss: {}",
                "== {} == loss={}",
                "INFO:{}:epoch 1 loss={}",
                "Evaluating on {} set... loss={}",
                "loss: {1} ({0})",
                "acc: 9 ({0}) loss: {1} [{0}]",
                "epoch=3 ({}) loss: {}",
                "lr=0.1 [{}] loss: {}",
                "12:30:05 [{}] loss: {}",
            ]
        ),
        ("loss: 1 (train) loss: 2", ["[train] loss", "bare loss"]),
        ("Training\nloss: 1\nValidation\nloss: 2", ["[training] loss", "[validation] loss"]),
        ("Train:\n  acc: 9\n  loss: 1\n== Val ==\n\n---\n  loss: 2", ["[train] loss", "[val] loss"]),
        ("trn loss: 1\ntst loss: 2", ["trn loss", "tst loss"]),
        ("Epoch 1 D loss: 1 G loss: 2", ["D loss", "G loss"]),
        ("loss: 1 aux loss: 2", ["bare loss", "aux loss"]),
        ("[val] D loss: 1 G loss: 2", ["[val] D loss", "[val] G loss"]),
        ("train loss: 1 holdout loss: 2", ["train loss", "holdout loss"]),
        ("batch loss: 1\navg loss: 2\nloss: 3", ["batch loss", "avg loss", "bare loss"]),
        ("[train] batch loss: 1\n[train] avg loss: 2", ["[train] batch loss", "[train] loss"]),
        ("INFO:train:batch loss: 1\nINFO:train:avg loss: 2", ["[train] batch loss", "[train] avg loss"]),
        ("Batch 10 loss: 1\nEpoch loss: 2", ["[batch] loss", "Epoch loss"]),
        ("Fold 1 loss: 1\nloss: 2", ["[fold] loss", "bare loss"]),
        ("Epoch 1 batch 10 loss: 1\nEpoch 1 loss: 2", ["[batch] loss", "bare loss"]),
        ("Fold 1 loss: 1\nMean loss: 2", ["[fold] loss", "Mean loss"]),
        ("Average loss: 1\nTest set: Average loss: 2", ["bare Average loss", "[test] loss"]),
    ],
)
def test_each_listed_name_selects_its_series_alone(spec, output, names):
    assert values(output, "loss", spec)[1] == (("loss", tuple(names)),)
    for number, name in enumerate(names, 1):
        assert values(output, name, spec) == ([str(number)], ())


def test_a_word_before_a_printed_dictionary_names_its_series():
    output = "train {'loss': 1}\nval {'loss': 2}\n{'loss': 3, 'split': 'test'}\n"
    assert values(output, "loss")[1] == (("loss", ("[train] loss", "[val] loss", "[test] loss")),)
    assert values(output, "[val] loss") == (["2"], ())


def test_folds_are_told_from_their_mean_within_one_split():
    output = "Fold 1 val loss: 1\nMean val loss: 2\n"
    assert values(output, "val loss")[1] == (("val loss", ("[fold] val loss", "Mean val loss")),)
    assert values(output, "Mean val loss") == (["2"], ())


def test_a_heading_is_remembered_from_one_read_to_the_next():
    state, points = "", []
    for line in ["Training", "acc: 9", "loss: 1", "Validation", "acc: 9", "loss: 2", "Epoch 2", "loss: 3"]:
        parser = LineParser(collector(), ["[validation] loss"])
        parser.restore(state)
        points += parser.parse(f"{line}\n".encode(), now())
        state = parser.state()
    assert [point.value for point in points] == ["2"]


@pytest.mark.parametrize(
    "rest", ["acc=9\nepoch=2 loss=2", "done in a minute\nloss=2", "acc=9\n" * 9 + "loss=2"]
)
def test_a_heading_labels_only_the_list_right_below_it(rest):
    assert values(f"Training\nloss=1\nEvaluating...\n{rest}\n", "loss") == (["1", "2"], ())


def test_a_record_names_its_series():
    output = '{"split": "train", "loss": 1}\n{"split": "val", "loss": 2}\n'
    assert values(output, "loss", JSON_FILE)[1] == (("loss", ("[train] loss", "[val] loss")),)
    assert values(output, "[val] loss", JSON_FILE) == (["2"], ())


@pytest.mark.parametrize(
    "other",
    [
        "Training finished with loss=2",
        "After training: loss=2",
        "Saving the best model, loss=2",
        "the model's loss: 2",
        "train.py:12 loss=2",
        "INFO:train:loss=2",
        "train_acc=1 val/acc=1 loss=2",
        "train size: 500, loss=2",
        "train acc: 0.9, loss=2",
        "the latest loss: 2",
        "Final loss: 2",
        "Training... loss=2",
        "loss=2 (best)",
        "test passed, loss=2",
        "Saved after validation, loss=2",
        "data=/data/test test=False batch=32 loss=2",
    ],
)
@pytest.mark.parametrize("first", ["epoch=1 loss=1", "INFO:train:epoch 1 loss=1"])
def test_prose_makes_no_second_series(first, other):
    assert values(f"{first}\n{other}\n", "loss") == (["1", "2"], ())


@pytest.mark.parametrize(
    "output",
    ["avg loss=1\nMean loss=2", "avg loss=1\nloss=2", "fold 1 loss=1\nfold 2 loss=2", "loss=1 loss=2"],
)
def test_one_series_may_be_written_in_several_ways(output):
    assert values(output, "loss") == (["1", "2"], ())


def test_one_series_is_read_whatever_its_label():
    output = "Train Epoch: 1 [0/60000 (0%)]\tloss=2\n{metricName: loss, metricValue: 1}\n"
    assert values(output, "loss") == (["2"], ())
    assert values(output, "loss", patterns(r"{metricName: (\w+), metricValue: (\d+)}")) == (["1"], ())
    assert values("Val loss: 1\nval loss: 2\n", "loss") == (["1", "2"], ())


def test_a_series_that_is_a_metric_of_its_own_is_not_the_shorter_names():
    points, issues = read_output("loss: 1 val loss: 2\n", "loss", "val loss")
    assert ([(point.name, point.value) for point in points], issues.series) == (
        [("loss", "1"), ("val loss", "2")],
        (),
    )


def test_the_manuals_full_names_work():
    manual = (ROOT / "docs" / "reference" / "metrics.md").read_text()
    table = manual.partition("| Output | Full name |\n|---|---|\n")[2].partition("\n\n")[0]
    rows = [row.strip("|` ").split("` | `") for row in table.splitlines()]
    assert rows
    for output, name in rows:
        assert values(output, name) == (["0.4"], ())
