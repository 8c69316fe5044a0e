"""Which earlier results a search takes."""

import json
from collections import Counter

import pytest

import tunery
from tests.support.manifests import experiment, load, problem, with_template
from tunery.spec.model.limits import MAX_EARLIER_BYTES, MAX_EARLIER_RESULTS
from tunery.spec.model.parse import parse_experiment, parse_trial
from tunery.spec.model.problems import InvalidDocument
from tunery.spec.search.definition import search_definition
from tunery.spec.search.selection import select
from tunery.spec.search.selector import Selector
from tunery.spec.search.warm_start import with_copied_results
from tunery.spec.submission import resolve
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
        ({"experiment": []}, "warmStart.experiment: expected 1 to 100 sources, got 0"),
        ({"experiment": ["a", {"b": 1}]}, "warmStart.experiment: expected text, got a mapping"),
        ({"experiment": ["a", "demo"]}, "is this experiment's own name"),
        ({"defaults": {"x": 0}}, "give at least one of experiment, csv and results"),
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
    new = experiment(manifest({"experiment": "old"}, parameters))
    results, note, _ = select(new, [Selector(new, "old").offer(candidates)], "csv")

    kept = sorted(int(each.metrics["loss"]) for each in results)
    assert 50 < len(kept) <= MAX_EARLIER_RESULTS
    assert len(json.dumps([each.model_dump(exclude={"source"}) for each in results])) <= MAX_EARLIER_BYTES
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


def named(name, warm_start=None, **spec):
    loaded = experiment(manifest(warm_start, **spec))
    return loaded.model_copy(update={"metadata": loaded.metadata.model_copy(update={"name": name})})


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
    assert learnt(with_copied_results(new, [(named("old"), trials)])[0]) == ["0.1"]

    trials.append(finished(new, "0.4", "64"))
    with pytest.raises(InvalidDocument, match="batch is not in this search, and varies in old"):
        with_copied_results(new, [(named("old"), trials)])
    keeping = experiment(manifest({"experiment": "old", "keep": {"batch": 64}}))
    assert learnt(with_copied_results(keeping, [(named("old"), trials)])[0]) == ["0.4"]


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


def sources(loaded):
    return Counter(each.source for each in search_definition(loaded).warm_start)


def test_a_chain_keeps_each_ancestors_results_once_under_its_name():
    def started(name, *earlier, **warm_start):
        new = named(name, {"experiment": [each.metadata.name for each, _ in earlier], **warm_start})
        return with_copied_results(new, earlier)

    first = named("first", {"results": [result(x=0.9, z=0)]})
    a = first, [finished(first, x, "32") for x in ("0.1", "0.2", "0.2")]
    b = started("b", a)[0], [finished(first, "0.3", "32")]
    c = started("c", a)[0], [finished(first, "0.4", "32"), finished(first, "0.5", "32", outcome="Failed")]
    assert sources(started("d", b)[0]) == {"b": 1, "first": 3, "the list in first": 1}

    joined, note = started("d", b, c, a, results=[result(x=0.8, z=0)])
    assert sources(joined) == {"b": 1, "c": 1, "first": 3, "the list": 1, "the list in first": 1}
    assert "takes 1 from c, and leaves out 1 without a result that counts; it takes 3 from first" in note


def test_a_chain_remembers_the_value_of_a_parameter_that_it_dropped():
    first = named("first")
    a = first, [finished(first, "0.1", "32"), finished(first, "0.2", "64")]
    second = with_copied_results(named("b", {"experiment": "first", "keep": {"batch": 64}}), [a])[0]
    batch = {"name": "batch", "parameterType": "int", "feasibleSpace": {"min": 1, "max": 99}}
    third = named("c", {"experiment": "b"}, parameters=[*PARAMETERS, batch])
    [earlier] = search_definition(with_copied_results(third, [(second, [])])[0]).warm_start
    assert dict(earlier.assignments) == {"x": "0.2", "z": "0.0", "batch": "64"}


def test_sources_share_the_room_whatever_the_scale_of_their_values():
    new = experiment(manifest({"experiment": "old"}))
    selectors = [
        Selector(new, name).offer(
            ({"x": str(n / size), "z": "0"}, {"loss": str(least + n)}) for n in range(size)
        )
        for name, size, least in [("old", 900, 0), ("old", 700, 5000), ("few", 20, 9000)]
    ]
    results = select(new, selectors, "csv").results
    assert Counter(each.source for each in results) == {"old": 240, "old (2)": 240, "few": 20}
    assert {"0", "5000"} <= {each.metrics["loss"] for each in results}


def test_a_manifest_takes_files_and_written_results_together(tmp_path):
    (tmp_path / "a.csv").write_text("x,z,loss\n0.1,0,1\n0.2,0,2\n")
    (tmp_path / "b.csv").write_text("x,z,loss\n0.20,0,2.0\n0.3,0,3\n")
    text = manifest({"csv": ["a.csv", "b.csv"], "results": [result(x=0.4, z=0)]})
    submission = resolve(parse_experiment(json.loads(text)), tmp_path)
    assert sources(submission.experiment) == {"a.csv": 2, "b.csv": 1, "the list": 1}
    assert "takes 1 from b.csv, and leaves out 1 that it has already" in submission.warnings[-1].message
    assert resolve(submission.experiment, tmp_path / "elsewhere").experiment == submission.experiment
