"""Which earlier results a search takes."""

import json

import pytest

import tunery
from tests.support.manifests import experiment, load, problem, with_template
from tunery.spec.model.limits import MAX_EARLIER_BYTES, MAX_EARLIER_RESULTS
from tunery.spec.model.parse import parse_trial
from tunery.spec.model.problems import InvalidDocument
from tunery.spec.search.definition import search_definition
from tunery.spec.search.warm_start import select, with_copied_results
from tunery.spec.template.render import render_trial_spec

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
    results, note, _ = select(
        experiment(manifest({"experiment": "old"}, parameters)), candidates, "csv", "old"
    )

    kept = sorted(int(each.metrics["loss"]) for each in results)
    assert 50 < len(kept) <= MAX_EARLIER_RESULTS
    assert len(json.dumps([each.to_dict() for each in results])) <= MAX_EARLIER_BYTES
    assert kept[: len(kept) // 2] == list(range(len(kept) // 2))
    assert kept[-1] > 950
    assert f"{1001 - len(kept)} of the worse ones, for room" in note


MIXED = [
    result(1, x=0.1, z=0, batch=32),
    result(2, x=0.2, z=0, batch=64),
    result(3, x=0.3, z=0, batch="32.0"),
]


def learnt(loaded):
    return [dict(each.assignments)["x"] for each in search_definition(loaded).warm_start]


def test_results_under_other_settings_of_a_dropped_parameter_need_the_value_to_keep():
    assert "batch is not in this search, and varies in the list ('32', '64')" in problem(
        manifest({"results": MIXED})
    )
    assert learnt(experiment(manifest({"results": MIXED, "keep": {"batch": 32}}))) == ["0.1", "0.3"]
    assert learnt(experiment(manifest({"results": MIXED, "ignore": ["batch"]}))) == ["0.1", "0.2", "0.3"]
    assert "3 with another batch" in problem(manifest({"results": MIXED, "keep": {"batch": 8}}))
    assert "it has z: remove it here" in problem(manifest({"results": MIXED, "keep": {"z": 0}}))


def finished(source, x, batch, latest="1", outcome="Succeeded"):
    observation = {"metrics": [{"name": "loss", "min": "1", "max": "1", "latest": latest}]}
    status = {"conditions": [{"type": outcome, "status": "True"}], "observation": observation}
    spec = render_trial_spec(source, "t", {"x": x, "z": "0", "batch": batch})
    return parse_trial({"metadata": {"name": f"t{x}"}, "spec": spec.to_dict(), "status": status})


def test_another_experiment_gives_only_its_evidence_under_one_setting():
    latest = [{"name": "loss", "value": "latest"}]
    objective = {"type": "minimize", "objectiveMetricName": "loss", "metricStrategies": latest}
    plain, new = (
        experiment(manifest({"experiment": "old"}, **spec)) for spec in ({}, {"objective": objective})
    )
    trials = [
        finished(new, "0.1", "32"),
        finished(plain, "0.2", "32", latest="nan"),
        finished(new, "0.3", "32", outcome="EarlyStopped"),
    ]
    assert learnt(with_copied_results(new, trials)[0]) == ["0.1"]

    trials.append(finished(new, "0.4", "64"))
    with pytest.raises(InvalidDocument, match="batch is not in this search, and varies in old"):
        with_copied_results(new, trials)
    keeping = experiment(manifest({"experiment": "old", "keep": {"batch": 64}}))
    assert learnt(with_copied_results(keeping, trials)[0]) == ["0.4"]


def test_python_states_the_value_to_keep_as_an_argument():
    earlier = [({"x": 0.1, "wide": True}, {"loss": 1}), ({"x": 0.2, "wide": False}, {"loss": 2})]

    def taken(**options):
        optimizer = tunery.Optimizer(
            {"x": tunery.uniform(0, 1)}, minimize="loss", warm_start=earlier, **options
        )
        return learnt(optimizer._experiment)

    with pytest.raises(tunery.InvalidInput, match="wide is not in this search"):
        taken()
    with pytest.warns(UserWarning, match="1 with another wide"):
        assert taken(warm_start_keep={"wide": False}) == ["0.2"]
    assert taken(warm_start_keep={"wide": ...}) == ["0.1", "0.2"]
