"""Whatever validation accepts is served, and everything else is refused by both calls alike."""

import grpc
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.suggestion.conformance.variants import random_history
from tests.support.spaces import assert_inside
from tests.support.suggestions import ask, categorical, double, integer, request
from tunery_algorithms.registry import load_algorithm
from tunery_proto import api_pb2 as api

PARAMETERS = [double("x", 0, 1), categorical("kind", "a", "b")]
TEXTS = ["0", "1", "-1", "0.5", "3", "1e-300", "1e300", "9" * 30, "nan", "inf", "", "true", "word"]


def refusal(call, message):
    try:
        call(message)
    except grpc.RpcError as error:
        return error.code(), error.details()
    return None


def verdict(stub, wanted):
    """What is wrong with the experiment, if anything; both calls must say the same."""
    refused = refusal(stub.ValidateAlgorithmSettings, api.ValidateAlgorithmSettingsRequest(experiment=wanted))
    assert refusal(stub.GetSuggestions, request(wanted)) == refused
    if refused is None:
        return None
    assert refused[0] == grpc.StatusCode.INVALID_ARGUMENT
    return refused[1]


def test_a_misspelt_setting_is_named_with_the_right_spelling(suggestion_stub, variant):
    message = verdict(suggestion_stub, variant.experiment(PARAMETERS, {"randomstate": 1}, seed=None))
    assert f"spec.algorithm.algorithmSettings[{len(variant.settings)}].name" in message
    assert "did you mean random_state?" in message


def test_every_bad_parameter_is_named(suggestion_stub, variant):
    parameters = [integer("a", 5, 1), integer("b", 0, 9, distribution="LOG_UNIFORM"), categorical("c")]
    message = verdict(suggestion_stub, variant.experiment(parameters))
    for place in ("[0].feasibleSpace.min", "[1].feasibleSpace.min", "[2].feasibleSpace.list"):
        assert f"spec.parameters{place}: " in message


def test_each_value_of_each_setting_is_refused_by_name_or_served(suggestion_stub, variant):
    trials = random_history(suggestion_stub, variant.experiment(PARAMETERS))
    for name in load_algorithm(variant.algorithm).settings_model.public_names():
        for text in TEXTS:
            wanted = variant.experiment(PARAMETERS, {name: text})
            if message := verdict(suggestion_stub, wanted):
                assert f"].value: {name} " in message
            else:
                assert_inside(wanted, ask(suggestion_stub, wanted, trials))


BOUNDS = st.sampled_from(["0", "1", "-1", "0.5", "1e-100", "1e100", "-1e100", "3", " 2 ", "1e101", "nan", ""])


@settings(max_examples=40)
@given(
    kind=st.sampled_from([double, integer]),
    bounds=st.tuples(BOUNDS, BOUNDS, BOUNDS),
    distribution=st.sampled_from(api.Distribution.values()),
)
def test_any_range_is_refused_by_name_or_served(suggestion_stub, variant, kind, bounds, distribution):
    wanted = variant.experiment([])
    wanted.spec.parameter_specs.parameters.append(kind("x", *bounds, distribution))
    if message := verdict(suggestion_stub, wanted):
        assert message.startswith("spec.parameters[0].feasibleSpace.")
    else:
        assert_inside(wanted, ask(suggestion_stub, wanted, random_history(suggestion_stub, wanted)))


@pytest.mark.parametrize("field", ["type", "objective_metric_name"])
def test_an_incomplete_objective_is_refused(suggestion_stub, variant, field):
    wanted = variant.experiment(PARAMETERS)
    wanted.spec.objective.ClearField(field)
    assert verdict(suggestion_stub, wanted).startswith("spec.objective.")
