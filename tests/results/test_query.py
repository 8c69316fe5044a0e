import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.controller.documents import experiment
from tests.results.trials import parameter, trial
from tunery.errors import InvalidInput
from tunery.results.query import Query

PARAMETERS = [
    parameter("lr", "double", min=0, max=1),
    parameter("opt", "categorical", list=["adam", "adamw", "010", "10", "a=b"]),
    parameter("seed", "int", min=0, max=2**62),
]
TRIALS = [
    trial(0, 0.5, lr="0.001", opt="adam", seed=2**60),
    trial(1, 0.1, "Failed", lr="0.0001", opt="adamw", seed=2**60 + 1),
    trial(2, 0.3, span=(0, 9), lr="0.1", opt="010", seed=9),
    trial(3, 0.3, opt="10", seed=10),
    trial(4, None, "Running", lr="1e-2", opt="a=b", seed=1),
]


def found(trials=TRIALS, type="minimize", **query):
    return [each.index for each in Query(**query).apply(experiment(type, parameters=PARAMETERS), trials)]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        (["lr<0.001"], [1]),
        (["lr <= 1e-3"], [0, 1]),
        (["lr==0.01"], [4]),
        (["lr!=0.1"], [0, 1, 4]),
        (["opt=adam"], [0]),
        (["opt=10"], [3]),
        (["opt=a=b"], [4]),
        ([f"seed={2**60 + 1}"], [1]),
        (["loss<0.4", "state=succeeded", "number>3"], [3]),
        (["duration>5"], [2]),
        (["metric:loss>=0.5", "revision=1"], [0]),
    ],
)
def test_a_filter_is_exact_and_skips_trials_that_lack_the_value(filters, expected):
    assert found(filters=filters) == expected


def test_the_top_holds_only_trials_that_can_win_and_an_objective_sorts_best_first():
    assert found(top=9) == [2, 3, 0]
    assert found(top=1, filters=["lr<0.01"]) == [0]
    assert found(sort="loss") == [2, 3, 0, 1, 4]
    assert found(sort="loss", reverse=True, top=1) == [0]
    maximized = [trial(at, value, type="maximize") for at, value in enumerate([1, 10, 9])]
    assert found(maximized, "maximize", sort="loss") == [1, 2, 0]


def test_anything_else_sorts_by_its_number_with_missing_values_last():
    assert found(sort="lr") == [1, 0, 4, 2, 3]
    assert found(sort="lr", reverse=True) == [2, 4, 0, 1, 3]
    assert found(sort="seed", states=["failed", "SUCCEEDED"]) == [2, 3, 0, 1]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"filters": ["lr"]}, "In a shell, quote it"),
        ({"filters": ["los<1"]}, "no trial has a value named 'los' .did you mean loss"),
        ({"filters": ["opt=adm"]}, "opt is never 'adm' .did you mean adam"),
        ({"filters": ["lr<small"]}, "expected a number after <, got 'small'"),
        ({"filters": ["lr=fast"]}, "expected a number after =, got 'fast'"),
        ({"filters": ["lr=<1"]}, "expected a number"),
        ({"filters": ["lr=0,1"]}, "has a decimal comma"),
        ({"states": ["done"]}, "'done' is not a state: use one of"),
        ({"sort": "rate"}, "no trial has a value named 'rate'"),
        ({"top": 0}, "takes a whole number from 1"),
    ],
)
def test_a_mistake_is_named_and_never_gives_an_empty_list(query, message):
    with pytest.raises(InvalidInput, match=message):
        found(**query)


PIECES = ["lr", "opt", "loss", "state", *"<>=!:.,-e1 \n", "nan", "inf", "1e99999", "9" * 500, "\u0663"]


@given(st.lists(st.sampled_from(PIECES), max_size=6).map("".join))
def test_any_text_filters_or_is_refused(text):
    try:
        kept = found(filters=[text])
    except InvalidInput:
        return
    assert kept == sorted(set(kept))
