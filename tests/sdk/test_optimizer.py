import math

import pytest

import tunery


def test_it_finds_the_optimum_with_values_of_the_right_types():
    space = {
        "x": tunery.uniform(-5, 5),
        "n": range(0, 10, 3),
        "f": [math.sin, None, (1, 2), True],
        "k": [8, 0.5],
    }
    optimizer = tunery.Optimizer(space, maximize="score", algorithm="tpe", seed=0)
    for _ in range(60):
        trial = optimizer.ask()
        optimizer.tell(trial, {"score": -abs(trial.params["x"] - 1), "other": 4})

    tried = [trial.params for trial in optimizer.result.trials]
    assert optimizer.best.params["x"] == pytest.approx(1, abs=0.2)
    assert optimizer.best.metrics["other"] == 4
    assert {params["n"] for params in tried} == {0, 3, 6, 9}
    assert {params["f"] for params in tried} == {math.sin, None, (1, 2), True}
    assert {repr(params["k"]) for params in tried} == {"8", "0.5"}


def test_it_repeats_nothing_ends_with_the_space_and_never_takes_nan_for_the_best():
    optimizer = tunery.Optimizer({"a": ["1", 1, "None", None]}, minimize="loss", algorithm="random")
    asked = list(iter(optimizer.ask, None))
    with pytest.raises(tunery.TuneryError, match="no trial"):
        _ = optimizer.best
    for trial, value in zip(asked, (math.nan, None, 2, 3), strict=True):
        optimizer.tell(trial, value)

    assert {trial.params["a"] for trial in asked} == {"1", 1, "None", None}
    assert optimizer.best.name == asked[2].name
    assert list(optimizer.result.to_dataframe()["state"]) == ["Succeeded", "Failed", "Succeeded", "Succeeded"]
    with pytest.raises(tunery.TuneryError, match="told already"):
        optimizer.tell(asked[0], 1)


def test_a_choice_of_none_among_numbers_stays_none_in_the_data_frame():
    optimizer = tunery.Optimizer({"depth": [None, 3]}, minimize="loss", algorithm="grid")
    for _ in range(2):
        optimizer.tell(optimizer.ask(), 1)

    assert list(map(repr, optimizer.result.to_dataframe()["depth"])) == ["None", "3"]


@pytest.mark.parametrize(
    ("space", "options", "message"),
    [
        (
            {"lr": tunery.log_uniform(0, 1)},
            {"minimize": "loss"},
            r"lr\.min: logUniform needs a value above 0",
        ),
        ({"lr": (0, 1)}, {"minimize": "loss"}, r"lr: expected a list of choices, or a range"),
        ({"a": [1]}, {}, "name the metric"),
        ({"a": [1]}, {"minimize": "loss", "algorithm": "tep"}, "did you mean tpe"),
    ],
)
def test_a_mistake_is_told_in_pythons_terms(space, options, message):
    with pytest.raises(tunery.TuneryError, match=message):
        tunery.Optimizer(space, **options)


def test_a_metric_that_is_not_judged_may_be_text():
    optimizer = tunery.Optimizer({"x": [1, 2]}, minimize="loss", algorithm="random")
    optimizer.tell(optimizer.ask(), {"loss": "1", "note": "ok"})
    assert optimizer.best.metrics == {"loss": 1.0, "note": "ok"}


@pytest.mark.parametrize("result", ["low", {"loss": None}, {"loss": 10**400}, {"loss": 1, "model": object()}])
def test_a_result_that_is_no_number_is_refused_and_can_be_told_again(result):
    optimizer = tunery.Optimizer({"x": [1, 2]}, minimize="loss", algorithm="random")
    suggestion = optimizer.ask()
    with pytest.raises(tunery.TuneryError, match=r"^(loss|model) is .*: give a number"):
        optimizer.tell(suggestion, result)
    optimizer.tell(suggestion, 0.5)
    assert optimizer.best.metrics == {"loss": 0.5}


def test_under_hyperband_the_best_comes_from_the_highest_rung():
    space = {"x": tunery.uniform(0, 1), "epochs": tunery.integer(1, 9)}
    settings = {"resource_name": "epochs", "r_l": 9}
    optimizer = tunery.Optimizer(space, minimize="loss", algorithm="hyperband", settings=settings, seed=0)
    for _ in range(13):
        trial = optimizer.ask()
        optimizer.tell(trial, trial.params["x"] + trial.params["epochs"])
    assert optimizer.best.params["epochs"] == 9


def test_a_result_that_is_not_finite_has_diverged():
    optimizer = tunery.Optimizer({"x": tunery.uniform(0, 1)}, minimize="loss", algorithm="random")
    for loss in (float("nan"), 1, None):
        optimizer.tell(optimizer.ask(), loss)
    assert [each.diverged for each in optimizer.result.trials] == [True, False, False]


def test_a_result_for_a_point_that_was_not_suggested_counts_and_shifts_no_sequence():
    space = {"x": tunery.uniform(0, 1), "act": [abs, None]}
    plain, told = (tunery.Optimizer(space, minimize="loss", algorithm="sobol", seed=1) for _ in range(2))

    told.tell({"x": 0.25, "act": None}, 0.5)
    with pytest.raises(tunery.InvalidInput, match="x cannot be '2'"):
        told.tell({"x": 2, "act": abs}, 0)
    with pytest.raises(tunery.InvalidInput, match="no value for act"):
        told.tell({"x": 0.5}, 0)

    asked = [told.ask() for _ in range(3)]
    assert [each.params for each in asked] == [plain.ask().params for _ in range(3)]
    told.tell(asked[0].params, 0.7)
    assert [each.state for each in told.result.trials] == ["Succeeded"] * 2 + ["Running"] * 2
    assert told.best.params == {"x": 0.25, "act": None}
