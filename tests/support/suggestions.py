"""Messages for the Suggestion service, and a caller that plays an experiment against it."""

from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import grpc
import pytest

from tests.support.processes import serving
from tunery.rpc.channel import MESSAGE_LIMITS
from tunery.timestamps import format_time
from tunery_proto import api_pb2 as api
from tunery_proto import api_pb2_grpc

METRIC = "score"
_EPOCH = datetime(2030, 1, 1, tzinfo=UTC)


def _range(kind, name, low, high, step, distribution):
    space = api.FeasibleSpace(min=str(low), max=str(high), step=str(step), distribution=distribution)
    return api.ParameterSpec(name=name, parameter_type=kind, feasible_space=space)


def double(name, low, high, step="", distribution=None):
    return _range(api.DOUBLE, name, low, high, step, distribution)


def integer(name, low, high, step="", distribution=None):
    return _range(api.INT, name, low, high, step, distribution)


def discrete(name, *values):
    return api.ParameterSpec(name=name, parameter_type=api.DISCRETE, feasible_space={"list": values})


def categorical(name, *values):
    return api.ParameterSpec(name=name, parameter_type=api.CATEGORICAL, feasible_space={"list": values})


def experiment(algorithm, parameters, settings=None, *, name="study", maximize=False, **spec):
    message = api.Experiment(name=name, spec=spec)
    message.spec.parameter_specs.parameters.extend(parameters)
    message.spec.objective.type = api.MAXIMIZE if maximize else api.MINIMIZE
    message.spec.objective.objective_metric_name = METRIC
    message.spec.algorithm.algorithm_name = algorithm
    for setting, value in (settings or {}).items():
        message.spec.algorithm.algorithm_settings.add(name=setting, value=str(value))
    return message


def trial(number, point, score=None, condition="SUCCEEDED", seconds=1):
    """Trial number N ends N minutes into the experiment."""
    message = api.Trial(name=f"trial-{number}", status={"condition": condition})
    for name, value in point.items():
        message.spec.parameter_assignments.assignments.add(name=name, value=str(value))
    if score is not None:
        message.status.observation.metrics.add(name=METRIC, value=str(score))
    end = _EPOCH + timedelta(minutes=number)
    message.status.start_time = format_time(end - timedelta(seconds=seconds))
    if condition not in ("CREATED", "RUNNING"):
        message.status.completion_time = format_time(end)
    return message


def request(experiment, trials=(), count=1, *, first=None, accepts_fewer=False):
    return api.GetSuggestionsRequest(
        experiment=experiment,
        trials=trials,
        current_request_number=count,
        total_request_number=(len(trials) if first is None else first) + count,
        accepts_fewer=accepts_fewer,
    )


def points_of(reply):
    return [{each.name: each.value for each in entry.assignments} for entry in reply.parameter_assignments]


def ask(stub, experiment, trials=(), count=1, **options):
    """The suggested points, each as a dict of text."""
    return points_of(stub.GetSuggestions(request(experiment, trials, count, **options)))


def play(stub, experiment, objective, budget, batch=1):
    """Run the experiment in batches. Returns its points, their scores and its trials."""
    points, scores, trials = [], [], []
    while len(trials) < budget:
        for point in ask(stub, experiment, trials, min(batch, budget - len(trials))):
            points.append(point)
            scores.append(objective(point))
            trials.append(trial(len(trials), point, scores[-1]))
    return points, scores, trials


@contextmanager
def suggestion_server(*arguments, **options):
    """A stub for a new `tunery serve suggestion`."""
    with (
        serving("suggestion", *arguments, **options) as served,
        grpc.insecure_channel(served.address, [*MESSAGE_LIMITS, ("grpc.enable_http_proxy", 0)]) as channel,
    ):
        yield api_pb2_grpc.SuggestionStub(channel)


@pytest.fixture(scope="session")
def suggestion_stub():
    with suggestion_server() as stub:
        yield stub
