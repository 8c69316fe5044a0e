import math
import pickle

import pytest

import tunery
from tunery.errors import InvalidInput

SPACE = {"x": tunery.uniform(0, 1)}
EPOCHS = 20


def train(optimizer, trial, sign=1):
    """Returns the epochs that it ran."""
    for epoch in range(1, EPOCHS + 1):
        value = sign * (abs(trial.params["x"] - 0.3) + 1 / epoch)
        if optimizer.report(trial, value, step=100 * epoch):
            break
    optimizer.tell(trial, value)
    return epoch


@pytest.mark.parametrize("name", ["auto", "asha", "medianstop"])
@pytest.mark.parametrize(("direction", "sign"), [("minimize", 1), ("maximize", -1)])
def test_poor_trials_are_stopped_and_the_best_runs_to_its_end(name, direction, sign):
    optimizer = tunery.Optimizer(SPACE, **{direction: "m"}, algorithm="random", early_stopping=name, seed=1)
    epochs = [train(optimizer, optimizer.ask(), sign) for _ in range(20)]

    trials, best = optimizer.result.trials, optimizer.best
    assert [each.state for each in trials] == ["EarlyStopped" if n < EPOCHS else "Succeeded" for n in epochs]
    assert sum(epochs) < 0.8 * 20 * EPOCHS
    assert best == min(trials, key=lambda each: abs(each.params["x"] - 0.3))
    assert (best.state, best.best_step) == ("Succeeded", 100 * EPOCHS)
    assert trials[epochs.index(min(epochs))].message.startswith("the best m by evaluation")


def test_without_early_stopping_no_report_stops_a_trial():
    optimizer = tunery.Optimizer(SPACE, minimize="loss", algorithm="random")
    assert {train(optimizer, optimizer.ask()) for _ in range(8)} == {EPOCHS}


def test_a_pickled_optimizer_goes_on_as_the_original_does():
    original = tunery.Optimizer(
        SPACE | {"f": [math.sin, None]}, minimize="loss", early_stopping="auto", seed=3
    )
    for _ in range(8):
        train(original, original.ask())
    running = original.ask()
    original.report(running, 2.0)
    copy = pickle.loads(pickle.dumps(original))

    for optimizer in (original, copy):
        train(optimizer, running)
        for _ in range(4):
            train(optimizer, optimizer.ask())
    assert copy.result.trials == original.result.trials
    assert "EarlyStopped" in {each.state for each in copy.result.trials}


def test_a_stopped_trial_that_is_told_as_a_failure_has_failed():
    optimizer = tunery.Optimizer(SPACE, minimize="loss", algorithm="random", early_stopping="asha")
    for _ in range(3):
        train(optimizer, optimizer.ask())
    trial = optimizer.ask()
    assert [optimizer.report(trial, value) for value in (math.nan, math.nan, 0)] == [False, True, True]
    optimizer.tell(trial, None)
    assert (optimizer.result.trials[-1].state, optimizer.result.trials[-1].message) == ("Failed", "")


def test_what_cannot_be_judged_is_refused_and_changes_nothing():
    with pytest.raises(InvalidInput, match="did you mean auto"):
        tunery.Optimizer(SPACE, minimize="loss", early_stopping="autoo")
    with pytest.raises(InvalidInput, match="looks only at"):
        tunery.Optimizer(SPACE, minimize=["loss", "size"], early_stopping="auto")
    optimizer = tunery.Optimizer(SPACE, minimize="loss", early_stopping="auto")
    trial = optimizer.ask()
    for value, step, words in [
        (None, 1, "loss is None"),
        ({"loss": 1}, 1, "a number"),
        (1, math.inf, "step is"),
    ]:
        with pytest.raises(InvalidInput, match=words):
            optimizer.report(trial, value, step)
    optimizer.report(trial, 1)
    optimizer.tell(trial, 1)
    assert optimizer.best.best_step == 1
    with pytest.raises(InvalidInput, match="told already"):
        optimizer.report(trial, 1)
