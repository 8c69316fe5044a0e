"""What the API server takes and refuses, with no operator running."""

import re

import pytest

from tests.support.cluster_manifests import experiment
from tests.support.outside import katib_examples

pytestmark = pytest.mark.usefixtures("crds")

JOB = {"apiVersion": "batch/v1", "kind": "Job"}
RANGE = {"name": "x", "parameterType": "double", "feasibleSpace": {"min": 0, "max": 1}}


@pytest.fixture(scope="module")
def namespace(cluster):
    with cluster.namespace() as namespace:
        yield namespace


def test_katibs_examples_are_accepted(namespace):
    texts = [path.read_text() for path in katib_examples().glob("*.yaml")]
    documents = [re.sub(r"(?m)^  namespace: .*$", "", text) for text in texts]
    done = namespace.kubectl("apply", "--dry-run=server", "--filename=-", documents=documents)
    assert done.stdout.count("experiment.kubeflow.org") == len(texts)
    assert not done.stderr


def test_the_short_form_is_stored_as_written(namespace):
    namespace.apply("""
        apiVersion: kubeflow.org/v1beta1
        kind: Experiment
        metadata: {name: short}
        spec:
          objective: {type: maximize, objectiveMetricName: accuracy}
          algorithm: {algorithmName: tpe, algorithmSettings: [{name: random_state, value: 7}]}
          parameters:
            - {name: lr, parameterType: double, feasibleSpace: {min: 1e-4, max: 1, distribution: logUniform}}
          trialTemplate: {image: train, command: [python, train.py], env: {DATA: /data}}
    """)
    spec = namespace.get("experiment", "short")["spec"]
    assert set(spec) == {"objective", "algorithm", "parameters", "trialTemplate"}
    assert spec["parameters"][0]["feasibleSpace"] == {"min": 0.0001, "max": 1, "distribution": "logUniform"}
    assert spec["trialTemplate"]["env"] == {"DATA": "/data"}


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"tolerations": [{"operator": "Exists"}]}, "spec.suggestion.podTemplate.spec.tolerations"),
        ({"nodeSelector": {"pool": "a"}}, "spec.suggestion.podTemplate.spec.nodeSelector"),
        ({"objective": {"type": "best", "objectiveMetricName": "x"}}, '"minimize", "maximize"'),
        ({"objective": {"type": "minimize"}}, "spec.objective.objectiveMetricName: Required"),
        ({"maxTrialCount": 0}, "spec.maxTrialCount"),
        ({"parameters": []}, "either parameters or nasConfig"),
        ({"parameters": [RANGE, RANGE]}, "spec.parameters[1]: Duplicate value"),
        (
            {"parameters": [RANGE | {"feasibleSpace": {"list": ["1"]}}]},
            "a double or an int takes min and max",
        ),
        (
            {
                "parameters": [
                    {"name": "x", "parameterType": "categorical", "feasibleSpace": {"list": [False]}}
                ]
            },
            "spec.parameters[0].feasibleSpace.list[0] in body must be of type string",
        ),
        ({"initialPoints": [{"x": 8}]}, "spec.initialPoints[0].x in body must be of type string"),
        (
            {"parameterConditions": [{"parameter": "x", "when": "y", "in": [False]}]},
            "spec.parameterConditions[0].in[0] in body must be of type string",
        ),
        ({"trialTemplate": {"retain": True}}, "exactly one of command, trialSpec and configMap"),
        ({"trialTemplate": {"image": "a", "command": ["a"], "trialSpec": JOB}}, "exactly one of"),
        ({"trialTemplate": {"command": ["train"]}}, "command needs an image"),
        ({"trialTemplate": {"trialSpec": {"spec": {}}}}, "spec.trialTemplate.trialSpec.kind: Required"),
        ({"metricsCollectorSpec": {"collector": {"kind": "Custom"}}}, "collector.customCollector"),
        ({"name": "1st"}, "must begin with a letter"),
        ({"name": "x" * 55}, "at most 54"),
    ],
)
def test_a_plain_mistake_is_refused_in_words(namespace, fields, words):
    assert words in namespace.refusal(experiment(**fields))


def test_a_misspelt_field_is_kept_for_the_operator_to_explain(namespace):
    namespace.apply(experiment("misspelt", maxTrailCount=3))
    assert namespace.get("experiment", "misspelt")["spec"]["maxTrailCount"] == 3


def test_the_search_is_fixed_once_there_are_trials_but_the_budget_is_not(namespace):
    maximize = {"type": "maximize", "objectiveMetricName": "loss"}
    namespace.apply(experiment("edited", objective=maximize))
    namespace.apply(experiment("edited"))
    namespace.set_status("experiment", "edited", {"trials": 1})

    assert "spec.objective.type" in namespace.refusal(experiment("edited", objective=maximize))
    assert "raise spec.revision" in namespace.refusal(
        experiment("edited", algorithm={"algorithmName": "tpe"})
    )
    assert "spec.parameters" in namespace.refusal(
        experiment("edited", parameters=[RANGE, RANGE | {"name": "y"}])
    )
    namespace.apply(experiment("edited", maxTrialCount=9))

    namespace.apply(experiment("edited", objective=maximize, revision=2))
    namespace.apply(experiment("edited"))
    namespace.apply(experiment("edited", objective=maximize, revision=2))
    namespace.set_status("experiment", "edited", {"trials": 1, "revision": 2})
    assert "raise spec.revision" in namespace.refusal(experiment("edited", revision=2))
    assert "cannot fall below" in namespace.refusal(experiment("edited", objective=maximize))


@pytest.mark.parametrize("kind", ["Experiment", "Trial"])
def test_columns_show_the_state_and_what_is_waited_for(namespace, kind):
    namespace.apply(experiment("columns") | ({"kind": kind, "spec": {}} if kind == "Trial" else {}))
    waiting = {"type": "Waiting", "status": "True", "message": "no node has a GPU"}
    namespace.set_status(kind, "columns", {"conditions": [waiting, {"type": "Running", "status": "True"}]})

    head, row = namespace.kubectl("get", kind, "columns").stdout.splitlines()
    assert row[head.index("STATE") :].startswith("Running")
    assert row[head.index("WAITING") :] == "no node has a GPU"
