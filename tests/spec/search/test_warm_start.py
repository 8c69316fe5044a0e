"""Which earlier results a search takes."""

import json

import pytest

from tests.support.manifests import experiment, load, problem, with_template
from tunery.spec.model.limits import MAX_EARLIER_BYTES, MAX_EARLIER_RESULTS
from tunery.spec.search.definition import search_definition
from tunery.spec.search.warm_start import select

PARAMETERS = [
    {"name": name, "parameterType": "double", "feasibleSpace": {"min": 0, "max": 1}} for name in "xz"
]


def manifest(warm_start, parameters=PARAMETERS, **spec):
    return with_template({"command": ["true"]}, parameters=parameters, warmStart=warm_start, **spec)


def result(loss=1, **parameters):
    return {"parameters": parameters, "metrics": {"loss": loss}}


@pytest.mark.parametrize(
    ("warm_start", "message"),
    [
        ({"experiment": "old", "csv": "old.csv"}, "give one of experiment, csv and results"),
        ({"defaults": {"x": 0}}, "give one of experiment, csv and results"),
        ({"experiment": "demo"}, "is this experiment's own name"),
        ({"experiment": "old", "defaults": {"x": 2}}, "defaults.x: x cannot be '2'"),
        ({"results": [result(x=0)]}, "1 without a value for z (state the one that was used"),
        ({"csv": "absent.csv"}, "absent.csv cannot be read: No such file"),
    ],
)
def test_a_mistake_is_named(warm_start, message):
    assert message in problem(manifest(warm_start))


def test_an_algorithm_that_learns_nothing_refuses_it():
    refusal = problem(manifest({"experiment": "old"}, algorithm={"algorithmName": "random"}))
    assert "spec.warmStart: random cannot honour this; remove it, or use tpe" in refusal


def test_what_does_not_fit_is_counted_in_a_warning_and_defaults_fill_the_gaps():
    results = [result(x=0.5, gone=3), result(x=2), result(x=3), result("nan", x=0)]
    loaded = load(manifest({"results": results, "defaults": {"z": 0.25}}))
    assert loaded.warnings[0].endswith(
        "takes 1 from the list, and leaves out 2 with x outside the search space, 1 without a number for loss"
    )
    assert dict(search_definition(loaded.choose().experiment).warm_start[0].assignments)["z"] == "0.25"


@pytest.mark.parametrize("width", [1, 40])
def test_many_results_are_thinned_to_the_best_and_a_sample_of_all_the_rest(width):
    parameters = [PARAMETERS[0] | {"name": f"x{number}"} for number in range(width)]
    losses = [number * 37 % 1001 for number in range(1001)]
    candidates = [
        ({each["name"]: str(loss / 1001) for each in parameters}, {"loss": str(loss)}) for loss in losses
    ]
    results, note = select(experiment(manifest({"experiment": "old"}, parameters)), candidates, "csv", "old")

    kept = sorted(int(each.metrics["loss"]) for each in results)
    assert 50 < len(kept) <= MAX_EARLIER_RESULTS
    assert len(json.dumps([each.to_dict() for each in results])) <= MAX_EARLIER_BYTES
    assert kept[: len(kept) // 2] == list(range(len(kept) // 2))
    assert kept[-1] > 950
    assert f"{1001 - len(kept)} of the worse ones, for room" in note
