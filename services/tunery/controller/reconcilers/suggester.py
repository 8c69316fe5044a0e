"""Asks an experiment's suggestion service for points, and records them as trials.

It runs beside the experiment's reconciler, so that a slow algorithm holds up nothing but the next trials.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress

import grpc

from tunery.controller.backend import Backend, ExperimentKey, TrialKey, WaitReason, wait_reason_for
from tunery.controller.cache import ExperimentCache, ExperimentCaches, ServiceState
from tunery.controller.remote import wire
from tunery.controller.remote.transport import HistoryTransport
from tunery.controller.rules import experiment_rules, trial_rules
from tunery.controller.rules.experiment_rules import Verdict
from tunery.errors import Conflict, InvalidInput, TemporaryError, Unsupported
from tunery.rpc.channel import CALL_TIMEOUT
from tunery.rpc.status import calling
from tunery.spec.model.document import Metadata
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.trial import EXPERIMENT_LABEL, INDEX_LABEL, Trial
from tunery.spec.search.definition import search_definition
from tunery.spec.template.render import render_trial_spec
from tunery_proto import api_pb2 as api
from tunery_proto.api_pb2_grpc import EarlyStoppingStub, SuggestionStub

_SLOW_SECONDS = 10.0
_ASK_AGAIN_SECONDS = 5.0
_MAX_TIMEOUT_DOUBLINGS = 4
_MAX_BATCH = 256

Suggested = api.GetSuggestionsReply.ParameterAssignments


def _calling() -> AbstractContextManager[None]:
    return calling("the suggestion service", reason="SuggestionUnavailable")


class Suggester:
    def __init__(
        self, backend: Backend, caches: ExperimentCaches, wake: Callable[[ExperimentKey | TrialKey], None]
    ) -> None:
        self._documents = backend.documents
        self._clock = backend.clock
        self._caches = caches
        self._wake = wake

    async def reconcile(self, key: ExperimentKey) -> float | None:
        cache = self._caches.get(key)
        if cache is None:
            return None
        service_state = cache.service_state
        experiment = await self._growing(key, cache)
        if experiment is None or service_state.exhausted or service_state.failure:
            self._set_wait_reason(key, service_state, None)
            return None
        slow = WaitReason("SuggestionSlow", "the suggestion service is still working on the next trials")
        timer = self._clock.call_later(
            _SLOW_SECONDS,
            lambda: self._set_wait_reason(key, service_state, service_state.suggestion_wait or slow),
        )
        try:
            wait_reason = await self._grow(key, experiment, cache, service_state)
        except InvalidInput as error:
            service_state.failure = Verdict("Failed", "ExperimentInvalid", str(error))
            self._wake(key)
            return None
        except Conflict:
            raise
        except Exception as error:
            self._set_wait_reason(key, service_state, wait_reason_for(error))
            raise
        finally:
            timer.cancel()
        self._set_wait_reason(key, service_state, wait_reason)
        return _ASK_AGAIN_SECONDS if wait_reason else None

    def _set_wait_reason(
        self, key: ExperimentKey, service_state: ServiceState, wait_reason: WaitReason | None
    ) -> None:
        if service_state.suggestion_wait != wait_reason:
            service_state.suggestion_wait = wait_reason
            self._wake(key)

    async def _growing(self, key: ExperimentKey, cache: ExperimentCache) -> Experiment | None:
        """The experiment with its admitted template, if it has room for a trial right now."""
        experiment = await self._documents.experiment(key)
        if experiment is None or not cache.addresses or experiment.metadata.deletion_timestamp:
            return None
        spec, ledger = experiment.spec, cache.ledger
        if not experiment_rules.room(spec, ledger) or experiment_rules.verdict(
            experiment, ledger, self._clock.now()
        ):
            return None
        return experiment.model_copy(
            update={
                "spec": spec.model_copy(update={"trial_template": cache.template}),
                "status": experiment_rules.with_settings(experiment.status, cache.service_state.settings),
            }
        )

    async def _grow(
        self, key: ExperimentKey, experiment: Experiment, cache: ExperimentCache, service_state: ServiceState
    ) -> WaitReason | None:
        addresses = cache.addresses
        if not addresses or not addresses.suggestion:
            return None
        channel = await cache.channels.to("suggestion", addresses.suggestion)
        message = wire.experiment_message(experiment)
        # Not once it has trials: a service of a later release may be stricter.
        if not service_state.validated and not len(cache.ledger):
            await _validate_algorithm(channel, message)
            if addresses.early_stopping:
                await _validate_stopping(
                    await cache.channels.to("stopping", addresses.early_stopping), message
                )
            service_state.validated = True

        count = min(experiment_rules.room(experiment.spec, cache.ledger), _MAX_BATCH)
        first = experiment_rules.next_index(experiment.status, cache.ledger)
        request = api.GetSuggestionsRequest(
            experiment=message,
            current_request_number=count,
            total_request_number=first + count,
            accepts_fewer=True,
        )
        reply = await _ask(cache.to_suggestion, channel, request, service_state)
        _check_honoured(experiment, reply)

        async with cache.lock:
            service_state.settings |= {each.name: each.value for each in reply.algorithm.algorithm_settings}
            for index, suggested in enumerate(reply.parameter_assignments[:count], first):
                current = await self._growing(key, cache)
                if current is None:
                    return None
                # A creation that seemed to fail has gone through. Noting that trial has woken us again.
                if experiment_rules.next_index(current.status, cache.ledger) > index:
                    return None
                await self._create(current, cache, index, suggested)
        if len(reply.parameter_assignments) >= count:
            return None
        if reply.shortfall.exhausted:
            service_state.exhausted = True
            self._wake(key)
            return None
        cause = reply.shortfall.message or "the suggestion service has no more points for now"
        return WaitReason("SuggestionPending", cause)

    async def _create(
        self, experiment: Experiment, cache: ExperimentCache, index: int, suggested: Suggested
    ) -> None:
        name = suggested.trial_name or experiment_rules.trial_name(experiment, index)
        if name in cache.ledger:
            raise InvalidInput(f"the suggestion service gave a second trial the name {name}")
        spec = render_trial_spec(experiment, name, {each.name: each.value for each in suggested.assignments})
        suggested_fields = {
            "labels": dict(suggested.labels) or None,
            "early_stopping_rules": cache.service_state.rules or None,
        }
        labels = {EXPERIMENT_LABEL: experiment.metadata.name, INDEX_LABEL: str(index)}
        trial = Trial(
            metadata=Metadata(
                name=name, namespace=experiment.metadata.namespace, labels=experiment.metadata.labels | labels
            ),
            spec=spec.model_copy(update=suggested_fields),
            status=trial_rules.created(self._clock.now()),
        )
        trial = await self._documents.create_trial(experiment, trial)
        # Its reconciler may have been quicker, and then knows better.
        if name not in cache.ledger:
            cache.record(trial)
        self._wake(TrialKey.of(trial))
        self._wake(ExperimentKey.of(experiment))


def _check_honoured(experiment: Experiment, reply: api.GetSuggestionsReply) -> None:
    """A service that knows only Katib's protocol skips our fields, and answers as if they were not there."""
    for extension in search_definition(experiment).extensions:
        if extension.value not in reply.honoured:
            raise InvalidInput(
                f"{extension.value}: the service of {experiment.spec.algorithm.algorithm_name} does not say "
                "that it honours this; remove it, or use one of Tunery's algorithms"
            )


async def _validate_algorithm(channel: grpc.aio.Channel, experiment: api.Experiment) -> None:
    request = api.ValidateAlgorithmSettingsRequest(experiment=experiment)
    with suppress(Unsupported), _calling():
        await SuggestionStub(channel).ValidateAlgorithmSettings(request, timeout=CALL_TIMEOUT)


async def _validate_stopping(channel: grpc.aio.Channel, experiment: api.Experiment) -> None:
    request = api.ValidateEarlyStoppingSettingsRequest(early_stopping=experiment.spec.early_stopping)
    with suppress(Unsupported), calling("the early-stopping service", reason="EarlyStoppingUnavailable"):
        await EarlyStoppingStub(channel).ValidateEarlyStoppingSettings(request, timeout=CALL_TIMEOUT)


async def _ask(
    transport: HistoryTransport,
    channel: grpc.aio.Channel,
    request: api.GetSuggestionsRequest,
    service_state: ServiceState,
) -> api.GetSuggestionsReply:
    """Each call that runs out of time doubles the next one's, so that a slow algorithm does get through."""
    timeout = CALL_TIMEOUT * 2 ** min(service_state.timeouts, _MAX_TIMEOUT_DOUBLINGS)
    try:
        with _calling():
            return await transport.suggestions(channel, request, timeout)
    except TemporaryError as error:
        cause = error.__cause__
        if isinstance(cause, grpc.RpcError) and cause.code() is grpc.StatusCode.DEADLINE_EXCEEDED:
            service_state.timeouts += 1
        raise
