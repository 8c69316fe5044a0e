"""Brings an experiment's status and services up to date each time it is woken."""

import logging
from collections.abc import Callable
from contextlib import suppress

from tunery.controller.backend import Backend, ExperimentKey, TrialKey, WaitReason, wait_reason_for
from tunery.controller.cache import ExperimentCache, ExperimentCaches, ServiceState
from tunery.controller.reconcilers.warm_start import warm_started_status
from tunery.controller.reconcilers.wishes import steered_status
from tunery.controller.rules import changes, conditions, experiment_rules, revisions, timing, wishes
from tunery.controller.rules.counts import with_trial_counts
from tunery.controller.rules.experiment_rules import Verdict
from tunery.controller.rules.room import room
from tunery.errors import Conflict, InvalidInput, TuneryError
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.status import ExperimentStatus

log = logging.getLogger(__name__)

_DELETED_AT_ONCE = 200


class ExperimentReconciler:
    """The only writer of an experiment's status."""

    def __init__(
        self,
        backend: Backend,
        caches: ExperimentCaches,
        wake_trial: Callable[[TrialKey], None],
        ask_services: Callable[[ExperimentKey], None],
    ) -> None:
        self._backend = backend
        self._documents = backend.documents
        self._clock = backend.clock
        self._caches = caches
        self._wake_trial = wake_trial
        self._ask_services = ask_services

    async def reconcile(self, key: ExperimentKey) -> float | None:
        experiment = await self._documents.experiment(key)
        if experiment is None:
            await self._caches.drop(key)
            return None
        cache = await self._caches.of(experiment)
        if not cache.unmarked_woken:
            cache.unmarked_woken = True
            for name in list(cache.unmarked):
                self._wake_trial(TrialKey(key, name))
        if not cache.trials_woken and self._backend.starts_trials:
            cache.trials_woken = True
            self._wake_active_trials(key, cache)
        async with cache.lock:
            try:
                return await self._reconcile(key, cache)
            except Conflict:
                raise
            except Exception as error:
                cache.addresses = None
                with suppress(TuneryError):
                    if experiment := await self._documents.experiment(key):
                        status = await self._with_trial_counts(experiment, cache)
                        await self._save_waiting(experiment, status, wait_reason_for(error))
                raise

    async def _reconcile(self, key: ExperimentKey, cache: ExperimentCache) -> float | None:
        experiment = await self._documents.experiment(key)
        if experiment is None or experiment.metadata.uid != cache.uid:
            return None
        if experiment.metadata.deletion_timestamp:
            await self._delete(experiment, cache)
            return None
        if experiment.revision != cache.revision:
            raise Conflict("the experiment has been revised")
        if cache.unmarked:
            return None  # Nothing is decided on results that no longer count. The last such trial wakes us.
        experiment = await self._save(experiment, await self._steered(experiment, cache))
        cache.outage_recorded = True
        for name in (*wishes.marks(experiment), *cache.ledger.unmarked()):
            self._wake_trial(TrialKey(key, name))
        if not self._backend.starts_trials:
            return None
        if not experiment.status.outcome:
            experiment = await self._advance(experiment, cache)
        if experiment.status.outcome:
            await self._stop_remaining_trials(experiment, cache)
            return None
        left = timing.seconds_left(experiment, self._clock.now())
        # Wished trials run on past the limit.
        return None if left is None else max(left, 1)

    async def _steered(self, experiment: Experiment, cache: ExperimentCache) -> ExperimentStatus:
        """One write holds a wish's progress and all that follows from it, so a crash cannot part them."""
        now, before = self._clock.now(), experiment.status.wishes
        if not cache.outage_recorded:
            experiment = experiment.with_status(
                timing.after_outage(experiment.status, self._backend.last_active, now)
            )
        if (status := revisions.recorded(experiment, now)) != experiment.status:
            experiment = experiment.with_status(status)
            experiment = experiment.with_status(await self._with_trial_counts(experiment, cache))
        experiment = experiment.with_status(changes.with_edits_recorded(experiment, now))
        experiment = experiment.with_status(await steered_status(experiment, cache, self._documents, now))
        if steered := experiment.status.wishes != before:
            experiment = experiment.with_status(await self._with_trial_counts(experiment, cache))
        if experiment.status.outcome:
            return experiment_rules.reconsidered(experiment, cache.ledger, now, steered=steered)
        return experiment.status

    async def _advance(self, experiment: Experiment, cache: ExperimentCache) -> Experiment:
        status = experiment_rules.begin(experiment, self._clock.fresh_seed(), self._clock.now())
        experiment = await self._save(experiment, status)
        service_state, ledger = cache.service_state, cache.ledger
        try:
            if cache.template is None or cache.written_template != experiment.spec.trial_template:
                cache.template = (await self._backend.workloads.admit(experiment)).spec.trial_template
                cache.written_template = experiment.spec.trial_template
            experiment = await self._save(
                experiment, await warm_started_status(experiment, self._documents, self._clock.now())
            )
            verdict = service_state.failure or experiment_rules.verdict(
                experiment, ledger, self._clock.now(), exhausted=service_state.exhausted
            )
            cache.addresses = None if verdict else await self._backend.services.ensure(experiment)
        except InvalidInput as error:
            verdict = Verdict("Failed", "ExperimentInvalid", str(error))

        status = experiment_rules.with_settings(
            await self._with_trial_counts(experiment, cache), service_state.settings
        )
        if verdict:
            log.info(
                "experiment ended", extra={"experiment": experiment.metadata.name, "why": verdict.message}
            )
            status = experiment_rules.end(
                experiment.model_copy(update={"status": status}), verdict, self._clock.now()
            )
            return await self._save(experiment, status)
        wait_reason = service_state.suggestion_wait or ledger.wait_reason() or service_state.stopping_wait
        wait_reason = experiment_rules.pause(experiment.spec, ledger) or wait_reason
        status = status.model_copy(update={"services": cache.addresses})
        experiment = await self._save_waiting(experiment, status, wait_reason)
        key = ExperimentKey.of(experiment)
        for name in room(experiment, ledger, self._clock.now()).resumed:
            self._wake_trial(TrialKey(key, name))
        self._ask_services(key)
        return experiment

    async def _stop_remaining_trials(self, experiment: Experiment, cache: ExperimentCache) -> None:
        """A trial stops itself when it sees that its experiment has ended."""
        cache.addresses, cache.template, cache.service_state = None, None, ServiceState()
        status = await self._with_trial_counts(experiment, cache)
        status = conditions.waiting_for(status, cache.ledger.wait_reason(), self._clock.now())
        experiment = await self._save(experiment, status.model_copy(update={"services": None}))
        self._wake_active_trials(ExperimentKey.of(experiment), cache)
        await cache.channels.close()
        await self._backend.services.release(experiment)

    async def _delete(self, experiment: Experiment, cache: ExperimentCache) -> None:
        key, ledger = ExperimentKey.of(experiment), cache.ledger
        cache.addresses = None
        for name in dict.fromkeys([*ledger.active_names(), *ledger.oldest(_DELETED_AT_ONCE)]):
            trial = await self._documents.trial(TrialKey(key, name))
            if trial and not trial.metadata.deletion_timestamp:
                await self._documents.delete_trial(trial)
            if name not in cache.deleting:
                cache.deleting.add(name)
                self._wake_trial(TrialKey(key, name))
        if len(ledger):
            await self._save(
                experiment, conditions.waiting_for(experiment.status, ledger.wait_reason(), self._clock.now())
            )
            return
        await self._backend.services.release(experiment)
        await self._documents.forget_experiment(experiment)
        await self._caches.drop(key)

    def _wake_active_trials(self, key: ExperimentKey, cache: ExperimentCache) -> None:
        for name in cache.ledger.active_names():
            self._wake_trial(TrialKey(key, name))

    async def _with_trial_counts(self, experiment: Experiment, cache: ExperimentCache) -> ExperimentStatus:
        rank, confirmation = cache.ledger.best, cache.ledger.confirmation(experiment.spec.objective.type)
        name = (confirmation and confirmation.winner) or (rank and rank.name)
        best = await self._documents.trial(TrialKey(ExperimentKey.of(experiment), name)) if name else None
        experiment = experiment.with_status(
            experiment.status.model_copy(update={"confirmation": confirmation})
        )
        status = with_trial_counts(experiment, cache.ledger, best, self._clock.now())
        # Not at an earlier save, whose status may still hold the outcome that an edit has undone.
        return status.model_copy(update={"observed_generation": experiment.metadata.generation})

    async def _save_waiting(
        self, experiment: Experiment, status: ExperimentStatus, wait_reason: WaitReason | None
    ) -> Experiment:
        now = self._clock.now()
        status = conditions.waiting_for(status, wait_reason, now)
        if not status.outcome:
            status = timing.with_idle_time(experiment.with_status(status), now)
        return await self._save(experiment, status)

    async def _save(self, experiment: Experiment, status: ExperimentStatus) -> Experiment:
        if status == experiment.status:
            return experiment
        return await self._documents.save_experiment_status(experiment.model_copy(update={"status": status}))
