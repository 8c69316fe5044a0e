"""The logs in `bars/` are the output of Lightning 2.6, Keras 3.16 and tqdm."""

from pathlib import Path

import pytest

from tests.metrics.reader import collector, curve, patterns, read_output
from tunery.metrics.formats.lines import LineParser
from tunery.timestamps import now

LIGHTNING = [(0, 0.9), (1, 0.7), (2, 0.7), (3, 0.4)]


@pytest.mark.parametrize("spec", [None, patterns(r"(\w+)(?:=|: )([\d.]+)")], ids=["text", "pattern"])
@pytest.mark.parametrize(
    ("log", "name", "expected"),
    [
        ("lightning", "val_loss", LIGHTNING),
        ("lightning", "train_loss", [(0, 2), (1, 12), (2, 22), (3, 32)]),
        ("lightning", "train_acc", [(0, 0.1), (1, 0.2), (2, 0.3), (3, 0.4)]),
        ("lightning-leave", "val_loss", LIGHTNING),
        ("lightning-every-second-epoch", "val_loss", [(1, 0.7), (3, 0.4)]),
        ("keras", "loss", [(1, 2.4891), (2, 2.136), (None, 1.9337)]),
        ("keras", "val_loss", [(1, 2.2408), (2, 1.9337)]),
        ("keras-verbose-2", "loss", [(1, 1.7754), (2, 1.4759), (None, 1.3035)]),
        ("tqdm", "loss", [(0, 0.1), (1, 1.1), (0, 0.1), (1, 1.1), (None, 0.2), (0, 0), (1, 0.1), (2, 0.2)]),
    ],
)
def test_real_bars_give_one_point_an_epoch(spec, log, name, expected):
    output = (Path(__file__).parents[1] / "bars" / f"{log}.log").read_bytes()
    points, issues = read_output(output, name, spec=spec)
    assert (curve(points, name), issues.skipped_lines, issues.series) == (expected, 0, ())


def bar(epoch, done, postfix="", total=2):
    return f"\rEpoch {epoch}: {100 * done // total:3}%|#| {done}/{total} [00:01<00:01, 9it/s{postfix}]"


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        pytest.param(
            "epoch=1 loss=1\r\nepoch=1 loss=1\r\r\nloss=2\n", [(1, 1), (1, 1), (None, 2)], id="Windows"
        ),
        pytest.param(
            "\repoch 1 loss=9\repoch 1 loss=1\repoch 2 loss=8\repoch 2 loss=2\n", [(1, 1), (2, 2)], id="print"
        ),
        pytest.param("loss=9\rloss=1\r  \nloss=8\rloss=1\r\n", [(None, 1), (None, 1)], id="print, no step"),
        pytest.param("loss=9\b\b\b\b\b\bloss=1\n", [(None, 1)], id="backspaces"),
        pytest.param(bar(1, 1, ", loss=9") + "\r  \repoch=1 loss=1\n" + bar(2, 0), [(1, 1)], id="summary"),
        pytest.param(bar(1, 1) + "loss=1\n" + bar(1, 1) + "loss=1\n", [(1, 1), (1, 1)], id="print on a bar"),
        pytest.param(
            (bar(1, 1, ", loss=9") + bar(1, 2, ", loss=1") + "\n") * 2, [(1, 1), (1, 1)], id="folds"
        ),
        pytest.param(bar(1, 1, ", loss=9ms") + bar(1, 2, ", loss=1"), [(1, 1)], id="provisional fault"),
        pytest.param(
            "\rEpoch 1 loss=9:  50%|#| 1/2 [00:01]\rEpoch 1 loss=1: 100%|#| 2/2 [00:01]", [(1, 1)], id="label"
        ),
        pytest.param(
            "\rEpoch 1: 1it [00:01, loss=9]\rEpoch 1: 2it [00:01, loss=1]\n\rEpoch 2: 1it [00:01, loss=2]",
            [(1, 1), (2, 2)],
            id="no total",
        ),
        pytest.param(
            "Epoch 1/2\n\r      1/Unknown - 0s 1ms/step - loss: 9\b\b\r2/2 [====] - 1s 1ms/step - loss: 1\n",
            [(1, 1)],
            id="Keras, no total",
        ),
        pytest.param(
            "".join(
                f"\r\x1b[2KEpoch {e}/2 ━━━━━╺━━ {n}/2 0:00:01 loss: {v}"
                for e, n, v in ["119", "121", "211", "222"]
            ),
            [(1, 1), (2, 2)],
            id="rich",
        ),
    ],
)
def test_only_the_last_redraw_for_a_step_counts(output, expected):
    points, issues = read_output(output)
    assert (curve(points), issues.skipped_lines) == (expected, 0)


@pytest.mark.parametrize(
    ("output", "is_known"),
    [
        (bar(1, 1, ", loss=1") + "\n", False),
        (bar(1, 2, ", loss=1") + "\n", False),
        (bar(1, 2, ", loss=1") + "\n" + bar(2, 0) + "\r", True),
        (bar(1, 2, ", loss=9") + "\nEpoch 1 loss=1\n", True),
        (bar(1, 1, ", loss=1") + bar(2, 0) + "\r", True),
        ("Epoch 1/2\n\r2/2 ━━ 0s 1ms/step - loss: 1\n", False),
        ("Epoch 1/2\n\r2/2 ━━ 0s 1ms/step - loss: 1\nEpoch 2/2\n", True),
        ("Epoch 1/2\n\r2/2 ━━ 3s 1ms/step - loss: 1\n", True),
        ("Epoch 1/2\n\r2/2 ━━ 0s 1ms/step - loss: 1 - val_loss: 2\n", True),
    ],
)
def test_an_evaluation_is_given_as_soon_as_it_is_known_and_no_sooner(output, is_known):
    assert curve(read_output(output, succeeded=False)[0]) == [(1, 1)] * is_known


@pytest.mark.parametrize("between", ["", "saving\n", "acc=1\n", "\rValidation: 100%|#| 5/5 [00:01]\n"])
@pytest.mark.parametrize("summary", ["Epoch {0} loss={0}\n", "avg loss: {0}\n"])
def test_a_summary_line_stands_in_for_a_bar_that_is_left_on_the_screen(between, summary):
    output = "".join(
        f"{bar(epoch, 0)}{bar(epoch, 2, ', loss=0.01') * 2}\n{between}{summary.format(epoch)}"
        for epoch in (1, 2)
    )
    points, issues = read_output(output, "loss", "acc")
    assert ([value for _, value in curve(points)], issues.series) == ([1, 2], ())


def test_full_bars_in_a_row_are_each_an_evaluation():
    output = "".join(f"Working ━━━━━━━━ 2/2 loss: {value}\n" for value in (1, 2))
    assert curve(read_output(output)[0]) == [(None, 1), (None, 2)]


def loop(label, unit, values):
    """What tqdm draws for a loop that ends each round with `set_postfix`."""
    total = len(values)
    redraws = [(done + ahead, value) for done, value in enumerate(values) for ahead in (0, 1)]
    return "".join(
        f"\r{label}{100 * done // total:3}%|#| {done}/{total} [00:01<00:01, 9.00{unit}, loss={value}]"
        for done, value in [*redraws, redraws[-1]]
    )


@pytest.mark.parametrize(
    ("label", "unit"),
    [("Epoch: ", "it/s"), ("Training epochs: ", "it/s"), ("", "epoch/s"), ("Fit: ", "s/epoch")],
)
def test_a_bar_over_epochs_gives_each_counts_last_value(label, unit):
    output = loop(label, unit, [5, 1, 1, 6]) + "\n"
    assert curve(read_output(output)[0]) == [(0, 5), (1, 1), (2, 1), (3, 6)]
    assert curve(read_output(output, step="round")[0]) == [(None, 5), (None, 1), (None, 1), (None, 6)]


@pytest.mark.parametrize("label", ["", "Training epoch: ", "Epoch 2: ", "2 of 5 epochs: "])
def test_any_other_bar_gives_its_last_value(label):
    assert [value for _, value in curve(read_output(loop(label, "it/s", [5, 1, 6]))[0])] == [6]


def test_the_state_does_not_grow_with_redraws_or_bars():
    parser = LineParser(collector(), ["loss"])
    redraws = "".join(bar(1, done, f", loss={done}", total=5000) for done in range(5000))
    assert parser.parse(f"{redraws}\r".encode(), now()) == []
    parser.parse("".join(bar(1, 1, ", loss=1", total) for total in range(2, 500)).encode(), now())
    assert len(parser.state()) < 1000
