"""The calls that the suggester makes to an experiment's services."""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import AbstractContextManager, suppress

import grpc

from tunery.controller.cache import ExperimentCache, ServiceState
from tunery.controller.rules import experiment_rules
from tunery.errors import InvalidInput, TemporaryError, Unsupported
from tunery.rpc.channel import CALL_TIMEOUT
from tunery.rpc.status import calling
from tunery.spec.model.experiment import Experiment
from tunery.spec.search.definition import search_definition
from tunery.spec.search.enqueued import enqueued_point
from tunery.suggestion.wire import STATED
from tunery_proto import api_pb2 as api
from tunery_proto.api_pb2_grpc import EarlyStoppingStub, SuggestionStub

_MAX_TIMEOUT_DOUBLINGS = 4

_Method = Callable[[grpc.aio.Channel, api.GetSuggestionsRequest, float], Awaitable[api.GetSuggestionsReply]]


def _calling() -> AbstractContextManager[None]:
    return calling("the suggestion service", reason="SuggestionUnavailable")


async def completed(
    experiment: Experiment,
    cache: ExperimentCache,
    stated: Mapping[str, str],
    channel: grpc.aio.Channel,
    request: api.GetSuggestionsRequest,
) -> dict[str, str]:
    """The assignments of an enqueued point. What the service cannot choose is drawn at random."""
    point = enqueued_point(experiment, stated)
    if whole := point.whole():
        return whole
    request.stated.extend(api.ParameterAssignment(name=name, value=text) for name, text in stated.items())
    reply = await ask(cache.to_suggestion.completion, channel, request, cache.service_state)
    if STATED in reply.honoured:
        return {each.name: each.value for each in reply.parameter_assignments[0].assignments}
    return point.completed_at_random(experiment_rules.next_index(experiment.status, cache.ledger))


def check_honoured(experiment: Experiment, reply: api.GetSuggestionsReply) -> None:
    """A service that knows only Katib's protocol skips our fields, and answers as if they were not there."""
    for extension in search_definition(experiment).extensions:
        if extension.value not in reply.honoured:
            raise InvalidInput(
                f"{extension.value}: the service of {experiment.spec.algorithm.algorithm_name} does not say "
                "that it honours this; remove it, or use one of Tunery's algorithms"
            )


async def validate_algorithm(channel: grpc.aio.Channel, experiment: api.Experiment) -> None:
    request = api.ValidateAlgorithmSettingsRequest(experiment=experiment)
    with suppress(Unsupported), _calling():
        await SuggestionStub(channel).ValidateAlgorithmSettings(request, timeout=CALL_TIMEOUT)


async def validate_stopping(channel: grpc.aio.Channel, experiment: api.Experiment) -> None:
    request = api.ValidateEarlyStoppingSettingsRequest(early_stopping=experiment.spec.early_stopping)
    with suppress(Unsupported), calling("the early-stopping service", reason="EarlyStoppingUnavailable"):
        await EarlyStoppingStub(channel).ValidateEarlyStoppingSettings(request, timeout=CALL_TIMEOUT)


async def ask(
    method: _Method,
    channel: grpc.aio.Channel,
    request: api.GetSuggestionsRequest,
    service_state: ServiceState,
) -> api.GetSuggestionsReply:
    """Each call that runs out of time doubles the next one's, so that a slow algorithm does get through."""
    timeout = CALL_TIMEOUT * 2 ** min(service_state.timeouts, _MAX_TIMEOUT_DOUBLINGS)
    try:
        with _calling():
            return await method(channel, request, timeout)
    except TemporaryError as error:
        cause = error.__cause__
        if isinstance(cause, grpc.RpcError) and cause.code() is grpc.StatusCode.DEADLINE_EXCEEDED:
            service_state.timeouts += 1
        raise
