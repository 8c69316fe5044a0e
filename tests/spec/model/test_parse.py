"""Objects as a cluster holds them, and whether two of them mean the same."""

import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.manifests import (
    CONFIG_MAP,
    PYTORCH,
    SHORT,
    WORKFLOW,
    edited,
    experiment,
    job,
    with_template,
)
from tunery.errors import InvalidInput
from tunery.spec.checks.edits import frozen_differences
from tunery.spec.model.document import Metadata
from tunery.spec.model.durations import seconds
from tunery.spec.model.experiment import Experiment, FeasibleSpace
from tunery.spec.model.parse import parse_experiment, parse_trial
from tunery.spec.model.trial import Trial
from tunery.spec.search.definition import search_definition
from tunery.spec.template.render import render_trial_spec
from tunery_algorithms.definition import ParameterDefinition


def document(**spec):
    return json.loads(with_template({"trialSpec": job({"name": "main", "command": ["train"]})}, **spec))


def with_space(kind, **space):
    return document(parameters=[{"name": "x", "parameterType": kind, "feasibleSpace": space}])


@pytest.mark.parametrize(
    "text", [SHORT, PYTORCH, CONFIG_MAP, WORKFLOW], ids=["short", "pytorch", "map", "flow"]
)
def test_an_experiment_survives_being_stored(text):
    original = experiment(text)
    assert Experiment.model_validate(original.to_dict()) == original
    assert parse_experiment(json.loads(json.dumps(original.to_dict()))) == original


def test_what_is_left_out_takes_its_default():
    spec = parse_experiment(with_space("int", min=1, max=2)).spec
    assert (spec.parallel_trial_count, spec.resume_policy) == (3, "Never")
    assert spec.algorithm.algorithm_name == "bayesianoptimization"
    assert spec.parameters[0].feasible_space.distribution == "uniform"
    assert spec.objective.strategy("loss") == "min"
    assert spec.metrics_collector_spec.to_dict() == {"collector": {"kind": "StdOut"}}
    assert spec.trial_template.primary_container_name == "main"


@pytest.mark.parametrize(
    ("kind", "given_source", "source"),
    [
        (
            "File",
            {},
            {"fileSystemPath": {"path": "/var/log/katib/metrics.log", "kind": "File", "format": "TEXT"}},
        ),
        ("TensorFlowEvent", {}, {"fileSystemPath": {"path": "/var/log/katib/tfevent/", "kind": "Directory"}}),
        (
            "TensorFlowEvent",
            {"fileSystemPath": {"path": "/a"}},
            {"fileSystemPath": {"path": "/a", "kind": "Directory"}},
        ),
        (
            "PrometheusMetric",
            {},
            {"httpGet": {"path": "/metrics", "port": 8080, "scheme": "HTTP", "httpHeaders": []}},
        ),
        ("None", {"filter": {}}, None),
    ],
)
def test_a_collector_gets_the_source_that_it_needs(kind, given_source, source):
    parsed = parse_experiment(
        document(metricsCollectorSpec={"collector": {"kind": kind}, "source": given_source})
    )
    assert parsed.spec.metrics_collector_spec.to_dict().get("source") == source


def test_an_experiment_with_katibs_defaults_filled_in_equals_the_bare_one():
    filled = document(
        parallelTrialCount=3, resumePolicy="Never", metricsCollectorSpec={"collector": {"kind": "StdOut"}}
    )
    filled["metadata"] |= {
        "finalizers": ["update-prometheus-metrics"],
        "managedFields": [{}],
        "generation": 2,
    }
    filled["spec"]["objective"]["metricStrategies"] = [{"name": "loss", "value": "min"}]
    filled["spec"]["parameters"][0]["feasibleSpace"]["distribution"] = "unknown"
    filled["spec"]["trialTemplate"] |= {
        "primaryContainerName": "main",
        "successCondition": 'status.conditions.#(type=="Complete")#|#(status=="True")#',
        "failureCondition": 'status.conditions.#(type=="Failed")#|#(status=="True")#',
    }
    filled["status"] = {"startTime": None, "lastReconcileTime": "2025-01-01T00:00:00Z", "conditions": None}
    assert frozen_differences(parse_experiment(filled), parse_experiment(document())) == []


@pytest.mark.parametrize("misplaced", [["a", 1, 0.5], "['a', 1, 0.5]"])
def test_the_clients_misplaced_list_is_accepted(misplaced):
    sent = parse_experiment(with_space("categorical", distribution=misplaced))
    assert sent == parse_experiment(with_space("categorical", list=["a", "1", "0.5"]))


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_bound_has_one_spelling_and_keeps_its_value(number):
    [bound] = {FeasibleSpace(min=each).min for each in (number, repr(number), f"{Decimal(repr(number)):E}")}
    assert float(bound) == number
    assert FeasibleSpace(min=bound).min == bound


@pytest.mark.parametrize(
    ("written", "kept", "length"),
    [
        (90, "1m30s", 90),
        ("5400", "1h30m", 5400),
        ("1.5H", "1h30m", 5400),
        ("1d 12h", "1d12h", 129_600),
        (0.25, "0.25s", 0.25),
        ("20s", "20s", 20),
    ],
)
def test_a_duration_has_one_spelling(written, kept, length):
    assert parse_experiment(document(maxDuration=written)).spec.max_duration == kept
    assert seconds(kept) == length


@pytest.mark.parametrize(
    "written", [0, -5, "1,5h", "30m1h", "500ms", "1:30", "soon", " ", True, [1], "9999d"]
)
def test_what_is_no_duration_is_refused(written):
    with pytest.raises(InvalidInput, match=r"spec\.maxTrialDuration: (expected a duration|must be above 0)"):
        parse_experiment(document(maxTrialDuration=written))


def test_running_is_the_same_as_no_desired_state():
    assert parse_experiment(document(desiredState="running")) == parse_experiment(document())


def test_faults_are_named_by_their_paths():
    with pytest.raises(InvalidInput) as refusal:
        parse_experiment(with_space("int", min="a") | {"metadata": {}})
    assert [fault.path for fault in refusal.value.faults] == [
        "metadata.name",
        "spec.parameters[0].feasibleSpace.min",
    ]
    assert "expected a finite number, got 'a'" in str(refusal.value)


def test_a_trial_is_read_as_a_cluster_holds_it():
    spec = render_trial_spec(parse_experiment(document()), "demo-1", {"x": "a"})
    trial = Trial(metadata=Metadata(name="demo-1"), spec=spec)
    stored = trial.to_dict()
    stored["metadata"]["ownerReferences"] = [{"kind": "Experiment"}]
    stored["spec"]["metricsCollector"] = {"collector": {}}
    assert parse_trial(stored) == trial
    del stored["spec"]["runSpec"]
    with pytest.raises(InvalidInput, match=r"spec\.runSpec: is missing"):
        parse_trial(stored)


def test_the_algorithms_get_the_search_as_text():
    definition = search_definition(experiment(PYTORCH))
    assert definition.algorithm.settings == (("random_state", "7"),)
    assert definition.parameters[1] == ParameterDefinition("workers", "int", "1", "4", distribution="uniform")
    assert (definition.objective_type, definition.parallel_trials, definition.max_trials) == (
        "minimize",
        3,
        0,
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "  earlyStopping",
            "  maxTrialCount: 9\n  parallelTrialCount: 1\n  maxFailedTrialCount: 2\n  earlyStopping",
        ),
        (
            "  earlyStopping",
            "  desiredState: paused\n  maxTrialDuration: 5\n  earlyStopping",
        ),
        ("  earlyStopping", "  maxTrialRetries: 0\n  maxTrialsWithoutImprovement: 5\n  earlyStopping"),
        ("maxDuration: 8h", "maxDuration: 1h"),
        ("key: gpu", "key: tpu"),
        ("min: 0.01", "min: 1e-2"),
        ("value: 7", "value: '7.0'"),
        ("[{name: top-1,", "[{name: loss, value: min}, {name: top-1,"),
        (
            "reference: lr}",
            "reference: lr, description: the rate}\n      - {name: workers, reference: workers}",
        ),
    ],
)
def test_budgets_and_spelling_may_change(old, new):
    assert frozen_differences(experiment(PYTORCH), experiment(edited(PYTORCH, old, new))) == []


@pytest.mark.parametrize(
    ("old", "new", "difference"),
    [
        ('"1.5"', "2", "spec.parameters[0].feasibleSpace.max: was 1.5, now 2"),
        ("    goal: 0.99\n", "", "spec.objective.goal: was 0.99, now not set"),
        ('"1.10"', '"1.1"', "spec.parameters[1].feasibleSpace.list[3]: was 1.10, now 1.1"),
        ("train.py", "fit.py", "spec.trialTemplate.command[1]: was train.py, now fit.py"),
    ],
)
def test_any_other_change_is_named_with_both_values(old, new, difference):
    [found] = frozen_differences(experiment(SHORT), experiment(edited(SHORT, old, new)))
    assert str(found) == difference
