import subprocess
import sys

import pytest

from tests.support.searches import faults_of, search_of
from tests.support.suggestions import categorical, double, integer
from tunery_proto import api_pb2 as api

X = double("x", 0, 1)


def raw(kind, **space):
    return api.ParameterSpec(name="x", parameter_type=kind, feasible_space=space)


@pytest.mark.parametrize(
    ("parameter", "expected"),
    [
        (double("x", 0, 1, distribution="LOG_UNIFORM"), "min: logUniform needs a value above 0, got 0"),
        (double("x", 2, 1), "min: 2 is above max, 1"),
        (double("x", "", 1), "min: is missing"),
        (double("x", 0, "inf"), "max: needs a number, got 'inf'"),
        (double("x", 0, "1_0"), "max: needs a number, got '1_0'"),
        (double("x", 0, "1e400"), "max: needs 0 or a magnitude from 1e-100 to 1e100"),
        (double("x", 0, 1, step=0), "step: needs a value above 0, got 0"),
        (double("x", 0, 1, distribution=9), "distribution: needs one of uniform, "),
        (integer("x", 0, 1, step=0.5), "step: an int parameter needs a whole number, got 0.5"),
        (categorical("x"), "list: a categorical parameter needs at least one value"),
        (raw(api.DISCRETE, list=["1"], max="3"), "max: a discrete parameter takes only a list"),
        (raw(api.INT, list=["1"]), "list: parameterType int takes min and max"),
    ],
)
def test_a_bad_feasible_space_is_one_fault_with_its_field_and_value(parameter, expected):
    (fault,) = faults_of("random", [parameter])
    assert fault.startswith(f"spec.parameters[0].feasibleSpace.{expected}")


def test_faults_in_the_algorithm_and_in_the_parameters_are_reported_together():
    faults = faults_of("tep", [X, X, double("", 0, 1), raw(api.UNKNOWN_TYPE)])
    assert [fault.partition(":")[0] for fault in faults] == [
        "spec.algorithm.algorithmName",
        "spec.parameters[1].name",
        "spec.parameters[2].name",
        "spec.parameters[3].parameterType",
        "spec.parameters[3].name",
    ]


def test_a_sampler_needs_parameters_and_takes_no_architectures():
    assert faults_of("random", [])[0].startswith("spec.parameters: is empty")
    (fault,) = faults_of("random", [X], nas_config={"graph_config": {"num_layers": 1}})
    assert fault.startswith("spec.nasConfig: random searches parameters only")


@pytest.mark.parametrize(
    ("algorithm", "settings", "expected"),
    [
        ("tpe", {"engine": "optuna", "gamma": 0.5}, "[1].value: gamma is a setting of hyperopt"),
        ("tpe", {"n_ei_candidates": 5, "n_EI_candidates": 5}, "[1].value: n_EI_candidates means the same"),
        ("multivariate-tpe", {"gamma": 0.5}, "[0].name: multivariate-tpe has no setting 'gamma'; it takes"),
        ("bayesianoptimization", {"base_estimator": "RF", "acq_optimizer": "lbfgs"}, "[1].value: acq_opt"),
        ("bayesianoptimization", {"engine": "gp", "acq_func": "EI"}, "[1].value: acq_func is a setting of"),
        ("cmaes", {"restart_strategy": "pop"}, "[0].value: restart_strategy must be 'none', 'ipop' or"),
    ],
)
def test_settings_that_cannot_be_honoured_are_refused(algorithm, settings, expected):
    (fault,) = faults_of(algorithm, [X], settings)
    assert fault.startswith(f"spec.algorithm.algorithmSettings{expected}")


def test_the_default_seed_survives_edited_budgets_and_added_settings():
    edited = search_of("tpe", [X], {"n_startup_trials": 3}, max_trial_count=9, parallel_trial_count=2)
    assert edited.seed == search_of("tpe", [X]).seed


def test_checking_any_algorithm_imports_no_numerical_library():
    script = """
import sys
from tunery_algorithms.catalog import catalog
from tunery_algorithms.search import check_search
from tunery_algorithms.definition import *

parameters = (ParameterDefinition("x", "int", "1", "9", distribution="logNormal"),)
for entry in catalog():
    check_search(SearchDefinition("study", AlgorithmDefinition(entry.name), "minimize", "loss", parameters))
print(*sys.modules)
"""
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "tunery_algorithms.samplers.bayesian" in loaded
    assert not loaded & {"numpy", "scipy", "optuna", "hyperopt", "skopt", "cmaes"}
