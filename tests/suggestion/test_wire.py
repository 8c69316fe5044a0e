from dataclasses import fields
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.suggestions import categorical, double, experiment, trial
from tunery.suggestion import wire
from tunery_algorithms.algorithm import Proposal, Reply
from tunery_algorithms.definition import (
    AlgorithmDefinition,
    ConditionDefinition,
    ConstraintDefinition,
    EarlierDefinition,
    NasDefinition,
    ObjectiveTermDefinition,
    OperationDefinition,
    ParameterDefinition,
    SearchDefinition,
)
from tunery_algorithms.history import State
from tunery_proto import api_pb2 as api


def several(items, least=0):
    return st.lists(items, min_size=least, max_size=2).map(tuple)


def every_field(definition, **strategies):
    """A field that is added to a definition fails here until it is drawn, and so until it is sent."""
    assert set(strategies) == {field.name for field in fields(definition)}
    return st.builds(definition, **strategies)


TEXT = st.text("aé1 ", max_size=3)
COUNT = st.integers(0, 2**31 - 1)
PAIRS = several(st.tuples(TEXT, TEXT))
DIRECTION = st.sampled_from(["minimize", "maximize"])
LIMIT = st.none() | st.floats(allow_nan=False)
PARAMETER = every_field(
    ParameterDefinition,
    name=TEXT,
    type=st.sampled_from(["double", "int", "discrete", "categorical"]),
    min=TEXT,
    max=TEXT,
    step=TEXT,
    values=several(TEXT),
    distribution=st.sampled_from(["", "uniform", "logUniform", "normal", "logNormal"]),
    default=st.none() | TEXT,
)
NAS = every_field(
    NasDefinition,
    num_layers=st.integers(1, 100),
    input_sizes=several(COUNT),
    output_sizes=several(COUNT),
    operations=several(every_field(OperationDefinition, type=TEXT, parameters=several(PARAMETER))),
)
SEARCH = every_field(
    SearchDefinition,
    name=TEXT,
    algorithm=every_field(AlgorithmDefinition, name=TEXT, settings=PAIRS),
    objective_type=DIRECTION,
    objective_metric=TEXT,
    parameters=several(PARAMETER),
    nas=st.none() | NAS,
    parallel_trials=COUNT,
    max_trials=COUNT,
    seed=st.none() | st.integers(0, 2**64 - 1),
    additional_objectives=several(every_field(ObjectiveTermDefinition, type=DIRECTION, metric=TEXT)),
    constraints=several(every_field(ConstraintDefinition, metric=TEXT, min=LIMIT, max=LIMIT)),
    conditions=several(
        every_field(ConditionDefinition, parameter=TEXT, when=TEXT, values=several(TEXT), min=TEXT, max=TEXT)
    ),
    initial_points=several(PAIRS),
    warm_start=st.none()
    | several(
        every_field(EarlierDefinition, assignments=PAIRS, metrics=PAIRS, source=st.text("ab")), least=1
    ),
    revision=st.integers(1, 9),
)


@settings(max_examples=50)
@given(SEARCH)
def test_a_search_is_read_as_it_was_written(search):
    sent = wire.write_experiment(search).SerializeToString()
    assert wire.read_experiment(api.Experiment.FromString(sent)) == search


def test_an_architecture_search_is_read_and_an_empty_one_is_none():
    message = experiment("enas", [])
    message.spec.nas_config.graph_config.SetInParent()
    assert wire.read_experiment(message).nas is None

    message.spec.nas_config.graph_config.num_layers = 2
    operation = message.spec.nas_config.operations.operation.add(operation_type="pool")
    operation.parameter_specs.parameters.append(categorical("size", "2", "3"))
    size = ParameterDefinition("size", "categorical", values=("2", "3"))
    assert wire.read_experiment(message).nas == NasDefinition(
        2, (), (), (OperationDefinition("pool", (size,)),)
    )


def test_a_distribution_from_a_later_protocol_is_not_taken_for_uniform():
    (parameter,) = wire.read_experiment(experiment("random", [double("x", 0, 1, distribution=9)])).parameters
    assert parameter.distribution == "9"


def test_a_trial_is_read_again_once_it_has_changed():
    (running,) = wire.read_trials([trial(1, {"x": 1}, condition="RUNNING")])
    (ended,) = wire.read_trials([trial(1, {"x": 1}, 0.5)])
    assert (running.state, running.finished) == (State.PENDING, None)
    assert (ended.state, ended.metrics) == (State.SUCCEEDED, {"score": "0.5"})
    assert ended.finished == datetime(2030, 1, 1, 0, 1, tzinfo=UTC)


@pytest.mark.parametrize("text", ["", "0001-01-01T00:00:00Z", "yesterday"])
def test_a_time_that_is_unset_or_unreadable_is_none(text):
    message = trial(1, {})
    message.status.start_time = text
    assert wire.read_trials([message])[0].started is None


def test_names_labels_and_carried_settings_reach_the_caller():
    reply = wire.write_reply(
        "pbt", Reply([Proposal({"x": "1"}, "child", {"generation": "2"})], {"state": "s"})
    )
    (entry,) = reply.parameter_assignments
    assert (entry.trial_name, dict(entry.labels)) == ("child", {"generation": "2"})
    assert wire.read_algorithm(reply.algorithm).settings == (("state", "s"),)


def test_a_history_longer_than_the_cache_is_read_once_and_older_ones_are_dropped(monkeypatch):
    monkeypatch.setattr(wire, "CACHED_TRIALS", 3)
    old, long = ([api.Trial(name=f"{name}-{number}") for number in range(10)] for name in ("old", "long"))
    first_old, first_long = wire.read_trials(old), wire.read_trials(long)
    # Trials compare by identity.
    assert wire.read_trials(long) == first_long
    assert not set(wire.read_trials(old)) & set(first_old)
