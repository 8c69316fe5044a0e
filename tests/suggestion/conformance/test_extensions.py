"""What is asked for beyond Katib's protocol is honoured or refused, and never ignored."""

import grpc
import pytest

from tests.suggestion.conformance.variants import VARIANTS, WARM, key
from tests.support.suggestions import (
    METRIC,
    ask,
    categorical,
    double,
    integer,
    play,
    points_of,
    request,
    trial,
)
from tunery_proto import api_pb2 as api

X = double("x", 0, 1)
OBJECTIVES, CONSTRAINTS = "spec.objective.additionalObjectives", "spec.objective.constraints"
CONDITIONS, POINTS, WARM_START = "spec.parameterConditions", "spec.initialPoints", "spec.warmStart"
REFUSED = {
    "random": {WARM_START},
    "grid": {WARM_START},
    "sobol": {WARM_START},
    "bayesianoptimization-skopt": {OBJECTIVES, CONSTRAINTS},
    "cmaes": {OBJECTIVES, CONDITIONS, WARM_START},
}


def named(**values):
    return [{"name": name, "value": str(value)} for name, value in values.items()]


def honouring(field, *, learners=False):
    able = [each for each in VARIANTS if field not in REFUSED.get(str(each), ())]
    return [each for each in able if each.wins_within or not learners]


EXTENSIONS = {
    OBJECTIVES: {"objective": {"additional_objectives": [{"type": "MAXIMIZE", "metric_name": "other"}]}},
    CONSTRAINTS: {"objective": {"constraints": [{"metric_name": "other", "max": 0}]}},
    CONDITIONS: {"parameter_conditions": [{"parameter": "x", "when": "n", "min": "2"}]},
    POINTS: {"initial_points": [{"assignments": named(n=1)}]},
    WARM_START: {"warm_start_results": [{"assignments": named(x=0, n=1), "metrics": named(score=1)}]},
}


@pytest.mark.parametrize("field", EXTENSIONS)
def test_each_is_refused_at_validation_or_said_to_be_honoured(suggestion_stub, variant, field):
    wanted = variant.experiment([X, integer("n", 1, 3)], **EXTENSIONS[field])
    validation = api.ValidateAlgorithmSettingsRequest(experiment=wanted)
    if field not in REFUSED.get(str(variant), ()):
        suggestion_stub.ValidateAlgorithmSettings(validation)
        assert suggestion_stub.GetSuggestions(request(wanted)).honoured == [field]
        return
    for call, message in (("ValidateAlgorithmSettings", validation), ("GetSuggestions", request(wanted))):
        with pytest.raises(grpc.RpcError) as refusal:
            getattr(suggestion_stub, call)(message)
        assert refusal.value.code() is grpc.StatusCode.INVALID_ARGUMENT
        assert refusal.value.details().startswith(f"{field}: ")


@pytest.mark.parametrize("variant", honouring(CONDITIONS), ids=str)
def test_a_conditional_space_is_used_up_with_no_repeat_and_no_inactive_value(suggestion_stub, variant):
    wanted = variant.experiment(
        [integer("depth", 1, 3), categorical("model", "linear", "tree", "forest"), integer("trees", 1, 9)],
        parameter_conditions=[
            {"parameter": "depth", "when": "model", "values": ["tree"]},
            {"parameter": "trees", "when": "model", "values": ["forest"]},
        ],
    )
    points, _, trials = play(suggestion_stub, wanted, lambda point: int(point.get("trees", 4)), 13, 2)

    expected = [{"model": "linear"}, *({"model": "tree", "depth": str(each)} for each in range(1, 4))]
    expected += [{"model": "forest", "trees": str(each)} for each in range(1, 10)]
    assert sorted(map(key, points)) == sorted(map(key, expected))
    assert suggestion_stub.GetSuggestions(request(wanted, trials, accepts_fewer=True)).shortfall.exhausted


@pytest.mark.parametrize("batch", [1, 4])
def test_initial_points_come_first_in_order_and_only_once(suggestion_stub, variant, batch):
    stated = [{"assignments": named(x=0.5, n=2)}, {"assignments": named(n=77)}]
    wanted = variant.experiment([X, integer("n", 1, 99)], initial_points=stated)
    points, _, _ = play(suggestion_stub, wanted, lambda point: point["x"], 4, batch)
    assert (float(points[0]["x"]), points[0]["n"], points[1]["n"]) == (0.5, "2", "77")
    assert len(set(map(key, points))) == 4


def test_defaults_come_before_initial_points(suggestion_stub, variant):
    guessed = integer("n", 1, 99)
    guessed.default_value = "40"
    wanted = variant.experiment([X, guessed], initial_points=[{"assignments": named(n=77)}])
    assert [point["n"] for point in ask(suggestion_stub, wanted, count=2)] == ["40", "77"]


@pytest.mark.parametrize("learner", honouring(WARM_START, learners=True), ids=str)
def test_the_first_suggestions_after_a_warm_start_are_near_its_best(suggestion_stub, learner):
    earlier = [
        {"assignments": named(x=step / 40), "metrics": named(score=-abs(step / 40 - 0.81))}
        for step in range(41)
    ]
    wanted = learner.experiment([X], maximize=True, warm_start_results=earlier)
    assert sorted(abs(float(point["x"]) - 0.81) for point in ask(suggestion_stub, wanted, count=5))[2] < 0.1


@pytest.mark.parametrize(
    ("field", "learner"),
    [(field, each) for field in (OBJECTIVES, CONSTRAINTS) for each in honouring(field, learners=True)],
    ids=str,
)
@pytest.mark.parametrize("others", [["1"], ["nan", "text"], ["1e308", "-1e308", "0", "", "inf"]], ids=str)
def test_odd_values_of_a_second_metric_break_nothing_in_any_order(suggestion_stub, learner, field, others):
    wanted, trials = learner.experiment([X], **EXTENSIONS[field]), []
    for number in range(2 * WARM):
        condition = {3: "FAILED", 4: "RUNNING"}.get(number, "SUCCEEDED")
        trials.append(trial(number, {"x": number / 20}, condition=condition))
        metrics = named(**{METRIC: number * 7 % 5, "other": others[number % len(others)]})
        trials[-1].status.observation.CopyFrom(api.Observation(metrics=metrics))

    reply = suggestion_stub.GetSuggestions(request(wanted, trials, 2))
    assert len({each["x"] for each in points_of(reply) if 0 <= float(each["x"]) <= 1}) == 2
    assert suggestion_stub.GetSuggestions(request(wanted, trials[::-1], 2)) == reply
