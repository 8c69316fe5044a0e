"""Creates an experiment's trials: those that the user has wished for, and those that its service suggests.

It runs beside the experiment's reconciler, so that a slow algorithm holds up nothing but the next trials.
"""

from collections.abc import Callable, Mapping

import grpc

from tunery.controller.backend import Backend, ExperimentKey, TrialKey, WaitReason, wait_reason_for
from tunery.controller.cache import ExperimentCache, ExperimentCaches, ServiceState
from tunery.controller.reconcilers import service_calls
from tunery.controller.remote import wire
from tunery.controller.rules import experiment_rules, revisions, trial_rules, wishes
from tunery.controller.rules.experiment_rules import Verdict
from tunery.controller.rules.room import room
from tunery.controller.rules.wishes import WishedTrial
from tunery.errors import Conflict, InvalidInput
from tunery.spec.model.document import Metadata
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.trial import EXPERIMENT_LABEL, INDEX_LABEL, Trial, TrialOrigin
from tunery.spec.template.render import render_trial_spec
from tunery_proto import api_pb2 as api

_SLOW_SECONDS = 10.0
_ASK_AGAIN_SECONDS = 5.0
_MAX_BATCH = 256
_RESULT_PATIENCE_SECONDS = 0.1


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
        if experiment is None or service_state.failure:
            service_state.put_off_since = None
            self._set_wait_reason(key, service_state, None)
            return None
        if pause := self._pause_for_results(cache):
            return pause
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

    def _pause_for_results(self, cache: ExperimentCache) -> float:
        """A trial that is being scored wakes us in a moment.

        The algorithm then knows its result, and one call, commit and status serve the trials that follow.
        """
        service_state, now = cache.service_state, self._clock.monotonic()
        if service_state.put_off_since is None:
            service_state.put_off_since = now
        left = service_state.put_off_since + _RESULT_PATIENCE_SECONDS - now
        if cache.concluding and left > 0:
            return left
        service_state.put_off_since = None
        return 0

    def _set_wait_reason(
        self, key: ExperimentKey, service_state: ServiceState, wait_reason: WaitReason | None
    ) -> None:
        if service_state.suggestion_wait != wait_reason:
            service_state.suggestion_wait = wait_reason
            self._wake(key)

    async def _growing(self, key: ExperimentKey, cache: ExperimentCache) -> Experiment | None:
        """The experiment with its admitted template, if a trial is to be created right now."""
        experiment = await self._documents.experiment(key)
        if experiment is None or not cache.addresses or experiment.metadata.deletion_timestamp:
            return None
        if experiment.revision != cache.revision:
            return None
        free = room(experiment, cache.ledger, self._clock.now())
        if not (free.wished or (free.suggested and not cache.service_state.exhausted)):
            return None
        status = experiment_rules.with_settings(experiment.status, cache.service_state.settings)
        return cache.admitted(experiment.with_status(status))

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
            await service_calls.validate_algorithm(channel, message)
            if addresses.early_stopping:
                await service_calls.validate_stopping(
                    await cache.channels.to("stopping", addresses.early_stopping), message
                )
            service_state.validated = True

        free = room(experiment, cache.ledger, self._clock.now())
        count = 1 if free.wished else min(free.suggested, _MAX_BATCH)
        if not count:
            return None
        first = experiment_rules.next_index(experiment.status, cache.ledger)
        request = api.GetSuggestionsRequest(
            experiment=message,
            current_request_number=count,
            total_request_number=experiment_rules.suggestion_count(experiment.status, cache.ledger) + count,
            accepts_fewer=True,
        )
        if free.wished:
            await self._create_wished(experiment, cache, free.wished, channel, request)
            return None
        reply = await service_calls.ask(cache.to_suggestion.suggestions, channel, request, service_state)
        service_calls.check_honoured(experiment, reply)

        async with cache.lock:
            service_state.settings |= {each.name: each.value for each in reply.algorithm.algorithm_settings}
            for index, suggested in enumerate(reply.parameter_assignments[:count], first):
                current = await self._growing(key, cache)
                if current is None:
                    return None
                if not room(current, cache.ledger, self._clock.now()).suggested:
                    self._wake(key)
                    return None
                # A creation that seemed to fail has gone through. Noting that trial has woken us again.
                if experiment_rules.next_index(current.status, cache.ledger) > index:
                    return None
                values = {each.name: each.value for each in suggested.assignments}
                await self._create(current, cache, index, values, suggested.labels, name=suggested.trial_name)
        if len(reply.parameter_assignments) >= count:
            return None
        if reply.shortfall.exhausted:
            service_state.exhausted = True
            self._wake(key)
            return None
        cause = reply.shortfall.message or "the suggestion service has no more points for now"
        return WaitReason("SuggestionPending", cause)

    async def _create_wished(
        self,
        experiment: Experiment,
        cache: ExperimentCache,
        wished: WishedTrial,
        channel: grpc.aio.Channel,
        request: api.GetSuggestionsRequest,
    ) -> None:
        """A wish that makes no valid trial is refused, and does not fail the experiment."""
        key, ledger, old = ExperimentKey.of(experiment), cache.ledger, None
        try:
            if wished.stated:
                values, labels = (
                    await service_calls.completed(experiment, cache, wished.stated, channel, request),
                    None,
                )
            elif old := await self._documents.trial(TrialKey(key, wished.replaces or wished.repeats or "")):
                values, labels = revisions.present_values(experiment, old), old.spec.labels
            else:
                return
            async with cache.lock:
                current = await self._growing(key, cache)
                if current and room(current, ledger, self._clock.now()).wished == wished:
                    ordinal = experiment_rules.wished_count(current.status, ledger)
                    origin = wishes.origin(wished, old, ordinal, ledger)
                    index = experiment_rules.next_index(current.status, ledger)
                    await self._create(current, cache, index, values, labels or {}, origin=origin)
        except InvalidInput as error:
            cache.refused_wishes[wished.number] = str(error)
        self._wake(key)

    async def _create(
        self,
        experiment: Experiment,
        cache: ExperimentCache,
        index: int,
        values: Mapping[str, str],
        suggested_labels: Mapping[str, str],
        *,
        name: str = "",
        origin: TrialOrigin | None = None,
    ) -> None:
        name = name or experiment_rules.trial_name(experiment, index)
        if name in cache.ledger:
            raise InvalidInput(f"the suggestion service gave a second trial the name {name}")
        spec = render_trial_spec(experiment, name, values)
        suggested_fields = {
            "labels": dict(suggested_labels) or None,
            "wish": origin,
            "early_stopping_rules": None if origin and origin.repeats else cache.service_state.rules or None,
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
