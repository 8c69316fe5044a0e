import math

import pytest

import tunery
from tunery.errors import InvalidInput


def first_points(space, count=1, **options):
    optimizer = tunery.Optimizer(space, minimize="loss", algorithm="random", seed=0, **options)
    return [optimizer.ask().params for _ in range(count)]


def test_the_first_trial_runs_the_defaults_as_they_were_given():
    space = {
        "lr": tunery.log_uniform(1e-9, 1, default=3e-8),
        "drop": tunery.uniform(0, 1, step=0.1, default=0),
        "depth": tunery.integer(1, 99, default=6),
        "batch": tunery.choice([16, 32, 64], default=32),
        "f": tunery.choice([math.sin, math.cos, None], default=math.cos),
        "limit": tunery.choice([1, "all", None], default=None),
        "suffix": tunery.choice([*"abcdefgh", ""], default=""),
    }
    assert first_points(space) == [{name: each.default for name, each in space.items()}]


def test_a_default_does_not_make_its_parameter_active():
    space = {"kind": tunery.choice(["sgd", "adam"], default="adam"), "m": tunery.uniform(0, 1, default=0.9)}
    assert first_points(space, conditions={"m": {"kind": ["sgd"]}}) == [{"kind": "adam"}]


def test_an_initial_point_that_repeats_the_defaults_takes_no_second_trial():
    space = {"n": tunery.integer(1, 999, default=6)}
    assert first_points(space, 2, initial_points=[{"n": 6}, {"n": 7}]) == [{"n": 6}, {"n": 7}]


@pytest.mark.parametrize(
    "dimension",
    [
        tunery.uniform(0, 1, default=2),
        tunery.uniform(0, 1, default=math.nan),
        tunery.integer(0, 9, default=2.5),
        tunery.choice(["a", "b"], default="c"),
    ],
)
def test_a_default_outside_the_space_is_refused(dimension):
    with pytest.raises(InvalidInput, match=r"x\.default: "):
        first_points({"x": dimension})


@pytest.mark.parametrize(("direction", "gain"), [("minimize", 2), ("maximize", 3)])
def test_a_result_has_the_gain_over_the_defaults(direction, gain):
    optimizer = tunery.Optimizer({"x": tunery.uniform(0, 1, default=0.5)}, **{direction: "score"})
    first, *others = (optimizer.ask() for _ in range(3))
    for suggestion, score in zip(others, (3, 8), strict=True):
        optimizer.tell(suggestion, score)
    assert optimizer.result.gain_over_default is None
    optimizer.tell(first, 5)
    assert optimizer.result.gain_over_default == gain


def test_defaults_that_failed_give_no_gain():
    optimizer = tunery.Optimizer({"x": tunery.uniform(0, 1, default=0.5)}, minimize="loss")
    for loss in (None, 1):
        optimizer.tell(optimizer.ask(), loss)
    assert optimizer.result.gain_over_default is None


@pytest.mark.parametrize(("size", "gain"), [(1, 4), (9, None)])
def test_defaults_that_broke_a_constraint_give_no_gain(size, gain):
    space = {"x": tunery.uniform(0, 1, default=0.5)}
    optimizer = tunery.Optimizer(space, minimize="loss", constraints={"size": (None, 5)})
    for metrics in ({"loss": 5, "size": size}, {"loss": 1, "size": 1}):
        optimizer.tell(optimizer.ask(), metrics)
    assert optimizer.result.gain_over_default == gain
