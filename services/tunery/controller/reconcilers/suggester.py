"""Asks an experiment's suggestion service for points, and records them as trials.

It runs beside the experiment's reconciler, so that a slow algorithm holds up nothing but the next trials.
"""

import asyncio
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress

import grpc

from tunery.controller.backend import Backend, ExperimentKey, Hold, TrialKey, hold_for
from tunery.controller.cache import Advice, Dossier, Dossiers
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
from tunery.timestamps import now_text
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
        self, backend: Backend, dossiers: Dossiers, wake: Callable[[ExperimentKey | TrialKey], None]
    ) -> None:
        self._documents = backend.documents
        self._dossiers = dossiers
        self._wake = wake

    async def reconcile(self, key: ExperimentKey) -> float | None:
        dossier = self._dossiers.get(key)
        if dossier is None:
            return None
        advice = dossier.advice
        experiment = await self._growing(key, dossier)
        if experiment is None or advice.exhausted or advice.failure:
            self._hold(key, advice, None)
            return None
        slow = Hold("SuggestionSlow", "the suggestion service is still working on the next trials")
        timer = asyncio.get_running_loop().call_later(
            _SLOW_SECONDS, lambda: self._hold(key, advice, advice.suggestion_hold or slow)
        )
        try:
            hold = await self._grow(key, experiment, dossier, advice)
        except InvalidInput as error:
            advice.failure = Verdict("Failed", "ExperimentInvalid", str(error))
            self._wake(key)
            return None
        except Conflict:
            raise
        except Exception as error:
            self._hold(key, advice, hold_for(error))
            raise
        finally:
            timer.cancel()
        self._hold(key, advice, hold)
        return _ASK_AGAIN_SECONDS if hold else None

    def _hold(self, key: ExperimentKey, advice: Advice, hold: Hold | None) -> None:
        if advice.suggestion_hold != hold:
            advice.suggestion_hold = hold
            self._wake(key)

    async def _growing(self, key: ExperimentKey, dossier: Dossier) -> Experiment | None:
        """The experiment with its admitted template, if it has room for a trial right now."""
        experiment = await self._documents.experiment(key)
        if experiment is None or not dossier.addresses or experiment.metadata.deletion_timestamp:
            return None
        spec, ledger = experiment.spec, dossier.ledger
        if not experiment_rules.room(spec, ledger) or experiment_rules.verdict(
            experiment, ledger, now_text()
        ):
            return None
        return experiment.model_copy(
            update={
                "spec": spec.model_copy(update={"trial_template": dossier.template}),
                "status": experiment_rules.with_settings(experiment.status, dossier.advice.settings),
            }
        )

    async def _grow(
        self, key: ExperimentKey, experiment: Experiment, dossier: Dossier, advice: Advice
    ) -> Hold | None:
        addresses = dossier.addresses
        if not addresses or not addresses.suggestion:
            return None
        channel = await dossier.channels.to("suggestion", addresses.suggestion)
        message = wire.experiment_message(experiment)
        if not advice.validated:
            await _validate_algorithm(channel, message)
            if addresses.early_stopping:
                await _validate_stopping(
                    await dossier.channels.to("stopping", addresses.early_stopping), message
                )
            advice.validated = True

        count = min(experiment_rules.room(experiment.spec, dossier.ledger), _MAX_BATCH)
        first = experiment_rules.next_index(experiment.status, dossier.ledger)
        request = api.GetSuggestionsRequest(
            experiment=message,
            current_request_number=count,
            total_request_number=first + count,
            accepts_fewer=True,
        )
        reply = await _ask(dossier.to_suggestion, channel, request, advice)
        _check_honoured(experiment, reply)

        async with dossier.lock:
            advice.settings |= {each.name: each.value for each in reply.algorithm.algorithm_settings}
            for index, suggested in enumerate(reply.parameter_assignments[:count], first):
                current = await self._growing(key, dossier)
                if current is None:
                    return None
                await self._create(current, dossier, index, suggested)
        if len(reply.parameter_assignments) >= count:
            return None
        if reply.shortfall.exhausted:
            advice.exhausted = True
            self._wake(key)
            return None
        cause = reply.shortfall.message or "the suggestion service has no more points for now"
        return Hold("SuggestionPending", cause)

    async def _create(
        self, experiment: Experiment, dossier: Dossier, index: int, suggested: Suggested
    ) -> None:
        name = suggested.trial_name or experiment_rules.trial_name(experiment, index)
        if name in dossier.ledger:
            raise InvalidInput(f"the suggestion service gave a second trial the name {name}")
        spec = render_trial_spec(experiment, name, {each.name: each.value for each in suggested.assignments})
        advised = {
            "labels": dict(suggested.labels) or None,
            "early_stopping_rules": dossier.advice.rules or None,
        }
        labels = {EXPERIMENT_LABEL: experiment.metadata.name, INDEX_LABEL: str(index)}
        trial = Trial(
            metadata=Metadata(
                name=name, namespace=experiment.metadata.namespace, labels=experiment.metadata.labels | labels
            ),
            spec=spec.model_copy(update=advised),
            status=trial_rules.created(now_text()),
        )
        trial = await self._documents.create_trial(experiment, trial)
        # Its reconciler may have been quicker, and then knows better.
        if name not in dossier.ledger:
            dossier.record(trial)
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
    transport: HistoryTransport, channel: grpc.aio.Channel, request: api.GetSuggestionsRequest, advice: Advice
) -> api.GetSuggestionsReply:
    """Each call that runs out of time doubles the next one's, so that a slow algorithm does get through."""
    timeout = CALL_TIMEOUT * 2 ** min(advice.timeouts, _MAX_TIMEOUT_DOUBLINGS)
    try:
        with _calling():
            return await transport.suggestions(channel, request, timeout)
    except TemporaryError as error:
        cause = error.__cause__
        if isinstance(cause, grpc.RpcError) and cause.code() is grpc.StatusCode.DEADLINE_EXCEEDED:
            advice.timeouts += 1
        raise
