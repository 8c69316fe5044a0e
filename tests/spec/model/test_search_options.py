"""Objectives, constraints, conditions and initial points in a manifest."""

import json

import pytest

from tests.support.manifests import experiment, load, problem, with_template
from tunery.spec.checks.edits import frozen_differences
from tunery.spec.template.render import render_trial_spec

LOSS = {"type": "minimize", "objectiveMetricName": "loss"}
SPEED = {"type": "maximize", "metricName": "speed"}
PARAMETERS = [
    {"name": "kind", "parameterType": "categorical", "feasibleSpace": {"list": ["a", "true"]}},
    {"name": "rate", "parameterType": "double", "feasibleSpace": {"min": "0.0001", "max": "1"}},
]
IF_A = {"parameter": "rate", "when": "kind", "in": ["a"]}


def manifest(**spec):
    command = ["echo", "${trialParameters.kind}", "--rate=${trialParameters.rate}"]
    return with_template({"command": command}, parameters=PARAMETERS, **spec)


def limited(*constraints):
    return {"objective": LOSS | {"constraints": constraints}}


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (limited({"metricName": "ms"}), "constraints[0]: needs a metric, and a number for min, max or both"),
        (
            limited({"metricName": "ms", "min": 3, "max": 2}),
            "constraints[0].min: 3 is above max, 2; swap them",
        ),
        (limited(*[{"metricName": "ms", "max": 2}] * 2), "ms has a constraint already"),
        (
            {"objective": LOSS | {"additionalObjectives": [SPEED | {"metricName": "loss"}]}},
            "additionalObjectives[0].metricName: loss is an objective already",
        ),
        (
            {
                "objective": LOSS | {"additionalObjectives": [SPEED]},
                "earlyStopping": {"algorithmName": "asha"},
            },
            "spec.earlyStopping: looks only at loss",
        ),
        (
            {"parameterConditions": [IF_A], "algorithm": {"algorithmName": "cmaes"}},
            "spec.parameterConditions: cmaes cannot honour this; remove it, or use random, grid,",
        ),
        ({"parameterConditions": [IF_A | {"when": "kin"}]}, "did you mean kind"),
        ({"initialPoints": [{"rate": 2}]}, "spec.initialPoints[0].rate: rate cannot be '2'"),
    ],
)
def test_a_mistake_is_named(spec, message):
    assert message in problem(manifest(**spec))


def test_each_objective_takes_its_own_best_point_and_a_constraint_the_latest():
    objective = LOSS | {"additionalObjectives": [SPEED], "constraints": [{"metricName": "ms", "max": 2}]}
    read = experiment(manifest(objective=objective)).spec.objective
    assert {name: read.strategy(name) for name in read.metric_names} == {
        "loss": "min",
        "speed": "max",
        "ms": "latest",
    }


@pytest.mark.parametrize(
    ("condition", "arguments"),
    [({}, []), ({"otherwise": "none"}, ["--rate=none"]), ({"otherwise": ""}, [])],
)
def test_an_inactive_parameter_is_passed_only_if_its_condition_states_a_value(condition, arguments):
    trial = render_trial_spec(
        experiment(manifest(parameterConditions=[IF_A | condition])), "trial", {"kind": "true"}
    )
    assert json.dumps(["echo", "true", *arguments]) in json.dumps(trial.run_spec)
    assert [each.name for each in trial.parameter_assignments] == ["kind"]


def test_more_initial_points_than_trials_draw_a_warning():
    [warning] = load(manifest(initialPoints=[{"kind": "a"}, {"kind": "true"}], maxTrialCount=1)).warnings
    assert "only the first 1 of 2 fit" in warning


def test_values_that_kubectl_has_respelt_are_no_change():
    typed = experiment(manifest(initialPoints=[{"rate": "1e-3", "kind": "true"}]))
    assert not frozen_differences(typed, experiment(manifest(initialPoints=[{"kind": True, "rate": 0.001}])))
    other = experiment(manifest(initialPoints=[{"kind": True, "rate": 0.002}]))
    assert [str(each) for each in frozen_differences(typed, other)] == [
        "spec.initialPoints[0].rate: was 0.001, now 0.002"
    ]
