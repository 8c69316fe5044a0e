"""Takes a trial one step further each time it is woken."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress

from tunery.controller.backend import (
    Backend,
    ExperimentKey,
    Phase,
    TrialKey,
    WaitReason,
    Workload,
    wait_reason_for,
)
from tunery.controller.cache import ExperimentCache, ExperimentCaches
from tunery.controller.remote.collection import Collection
from tunery.controller.remote.points import PointStore
from tunery.controller.rules import (
    conclusion,
    conditions,
    experiment_rules,
    resumption,
    revisions,
    trial_rules,
    wishes,
)
from tunery.controller.rules.room import room
from tunery.controller.rules.trial_rules import Step
from tunery.errors import (
    CheckpointMissing,
    Conflict,
    InvalidInput,
    PermanentError,
    TemporaryError,
    TuneryError,
)
from tunery.metrics.source import CollectionIssues
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.status import Stop, TrialStatus
from tunery.spec.model.trial import Trial
from tunery.spec.search.definition import wants_curves
from tunery.timestamps import seconds_between

log = logging.getLogger(__name__)


def _lacks_a_correction(experiment: Experiment, cache: ExperimentCache, trial: Trial) -> bool:
    admitted = cache.admitted(experiment)
    return admitted is not None and revisions.lacks_a_correction(admitted, trial)


class TrialReconciler:
    def __init__(
        self,
        backend: Backend,
        caches: ExperimentCaches,
        points: PointStore,
        wake: Callable[[ExperimentKey], None],
    ) -> None:
        self._backend = backend
        self._documents = backend.documents
        self._clock = backend.clock
        self._workloads = backend.workloads
        self._caches = caches
        self._points = points
        self._wake = wake
        self._collections: dict[TrialKey, Collection] = {}

    async def reconcile(self, key: TrialKey) -> float | None:
        try:
            return await self._reconcile(key)
        except Conflict:
            raise
        except Exception as error:
            with suppress(TuneryError):
                trial = await self._documents.trial(key)
                if trial and (trial.metadata.deletion_timestamp or not trial.status.outcome):
                    await self._set_wait_reason(trial, wait_reason_for(error))
            raise

    async def _reconcile(self, key: TrialKey) -> float | None:
        experiment = await self._documents.experiment(key.experiment)
        cache = await self._caches.of(experiment) if experiment else None
        trial = await self._documents.trial(key)
        if trial is None:
            self._forget(key)
            return None
        if trial.metadata.deletion_timestamp:
            return await self._delete(trial)
        if experiment is None or cache is None or experiment.metadata.deletion_timestamp:
            return None
        if experiment.revision != cache.revision:
            raise Conflict("the experiment has been revised")
        self._record(trial)
        trial = await self._save(trial, revisions.marked(experiment, trial))
        if key.name in cache.unmarked:
            cache.unmarked.remove(key.name)
            self._wake(key.experiment)
        wish = wishes.marks(experiment).get(key.name)
        replaced_by = cache.ledger.unmarked().get(key.name)
        trial = await self._save(
            trial, trial_rules.marked(trial.status, wish, replaced_by, self._clock.now())
        )
        is_killed = bool(wish and wish.kill)
        if not (self._backend.starts_trials or is_killed):
            return None
        if not trial.status.outcome:
            trial = await self._advance(experiment, cache, trial, is_killed=is_killed)
        if not trial.status.outcome:
            return self._backend.poll_seconds
        self._collections.pop(key, None)
        await self._workloads.release(trial)
        if trial.status.is_interrupted and await self._resume(cache, trial):
            return 0
        return None

    async def _resume(self, cache: ExperimentCache, trial: Trial) -> bool:
        """Give an interrupted trial another attempt, if its experiment goes on and has room for it."""
        async with cache.lock:
            experiment = await self._documents.experiment(TrialKey.of(trial).experiment)
            if experiment is None or experiment.metadata.deletion_timestamp or not cache.addresses:
                return False
            is_next = trial.name in room(experiment, cache.ledger, self._clock.now()).resumed
            if not is_next or trial.name in wishes.marks(experiment):
                return False
            await self._save(trial, trial_rules.resumed(trial.status, self._clock.now()))
        return True

    async def _advance(
        self, experiment: Experiment, cache: ExperimentCache, trial: Trial, *, is_killed: bool
    ) -> Trial:
        key = TrialKey.of(trial)
        if key not in self._collections:
            self._collections[key] = Collection(self._points, trial.name, self._clock)
        collection = self._collections[key]

        workload = await self._workloads.inspect(trial)
        now = self._clock.now()
        is_over = not trial.spec.wish and experiment_rules.runs_only_wishes(experiment, cache.ledger, now)
        if stop := trial_rules.reason_to_stop(
            experiment, trial.status, workload, now, is_killed=is_killed, search_is_over=is_over
        ):
            trial = await self._decide_to_stop(trial, stop)
        if trial_rules.next_step(experiment, trial.status, workload) is Step.RUN_AGAIN:
            trial = await self._run_again(trial, workload, collection)
            workload = await self._workloads.inspect(trial)
        if (
            workload.can_be_replaced
            and not trial.status.stop
            and _lacks_a_correction(experiment, cache, trial)
        ):
            trial = await self._save(trial, trial_rules.corrected(trial.status, now))
            workload = await self._workloads.inspect(trial)
        if trial_rules.next_step(experiment, trial.status, workload) is Step.START and (
            trial.revision != experiment.revision
            or (trial.status.attempt and _lacks_a_correction(experiment, cache, trial))
        ):
            if (admitted := cache.admitted(experiment)) is None:
                return trial
            trial = await self._renew(admitted, trial)
        if trial_rules.next_step(experiment, trial.status, workload) is Step.START:
            trial = await self._start(experiment, trial, collection)
            if cache.ledger.count("Created") > 1:
                await asyncio.sleep(0)  # The trials that were created with it start first.
            workload = await self._workloads.inspect(trial)
            status = trial_rules.observed(trial.status, workload, self._clock.now())
            if workload.phase is Phase.RUNNING and not status.stop:
                # It has had no time to write anything, so the first reading is left to the next look.
                return await self._save(
                    trial, conditions.waiting_for(status, workload.wait_reason, self._clock.now())
                )
            if workload.phase is Phase.SUCCEEDED and status.attempt == trial.status.attempt:
                return await self._conclude(experiment, cache, trial, status, workload)
        trial = await self._save(trial, trial_rules.observed(trial.status, workload, self._clock.now()))

        step = trial_rules.next_step(experiment, trial.status, workload)
        if step is Step.CONCLUDE:
            return await self._conclude(experiment, cache, trial, trial.status, workload)
        if step is Step.STOP:
            await self._stop(trial)
        issues = await collection.ship(workload, trial)
        status = trial_rules.with_collection_issues(trial.status, issues, self._clock.now())

        cause = None
        if step is Step.FOLLOW and workload.phase is Phase.RUNNING:
            await collection.probe(trial)
            if experiment.spec.early_stopping:
                await collection.look_for_points(trial)
            # A curve that mixes two series, or lacks a value, is no ground for stopping.
            is_ambiguous = trial.spec.objective.objective_metric_name in dict(issues.series)
            is_incomplete = not set(issues.unreadable).isdisjoint(trial.spec.objective.judged_metric_names)
            only_reported = is_ambiguous or cache.ledger.has_reported_result
            if wants_curves(experiment.spec) and not is_incomplete:
                cache.record_curve(trial, await collection.curve(trial, only_reported=only_reported))
            if (rules := cache.service_state.rules) and not is_incomplete and not trial.repeats:
                cause = await collection.cause_to_stop(trial, rules, only_reported=only_reported)
        # Only after every call that can fail, or an outage would clear and set the condition by turns.
        trial = await self._save(
            trial, conditions.waiting_for(status, workload.wait_reason, self._clock.now())
        )
        # It may have ended while its points were read, and then there is nothing left to save.
        if cause and (await self._workloads.inspect(trial)).phase is Phase.RUNNING:
            stop = trial_rules.stopped_early(cause, stops_itself=await collection.stops_itself())
            trial = await self._decide_to_stop(trial, stop)
            await self._stop(trial)
        return trial

    async def _stop(self, trial: Trial) -> None:
        is_request = trial.status.stop and trial.status.stop.is_request
        await (self._workloads.ask_to_stop if is_request else self._workloads.stop)(trial)

    async def _run_again(self, trial: Trial, workload: Workload, collection: Collection) -> Trial:
        status = resumption.without_lost_work(trial.status, workload)
        if status.progress:
            # Once the next attempt has begun, this one's last points would be refused.
            await collection.ship(workload, trial)
            reach = await self._points.reach(trial.name)
            progress = resumption.after_interruption(
                status.progress, status.attempt, reach, workload.checkpoint
            )
            if stop := resumption.reason_to_give_up(progress, workload):
                return await self._decide_to_stop(trial, stop)
            status = status.model_copy(update={"progress": progress})
        return await self._save(trial, trial_rules.run_again(status, workload, self._clock.now()))

    async def _renew(self, experiment: Experiment, trial: Trial) -> Trial:
        """A trial runs under the revision that it records."""
        spec = None
        with suppress(InvalidInput):
            spec = revisions.renewed_spec(experiment, trial)
        if spec:
            trial = await self._documents.save_trial_spec(trial.model_copy(update={"spec": spec}))
            self._record(trial)
        else:
            trial = await self._decide_to_stop(trial, revisions.SUPERSEDED)
        return await self._save(trial, revisions.marked(experiment, trial))

    async def _start(self, experiment: Experiment, trial: Trial, collection: Collection) -> Trial:
        trial = await self._save(trial, resumption.begun(experiment, trial.status))
        await collection.start(trial)
        try:
            await self._workloads.start(experiment, trial)
        except PermanentError as error:
            reason = error.reason if isinstance(error, CheckpointMissing) else "TrialFailed"
            stop = Stop(outcome="Failed", reason=reason, message=f"it could not be started: {error}")
            return await self._decide_to_stop(trial, stop)
        return trial

    async def _decide_to_stop(self, trial: Trial, stop: Stop) -> Trial:
        return await self._save(trial, trial_rules.stopping(trial.status, stop))

    async def _conclude(
        self,
        experiment: Experiment,
        cache: ExperimentCache,
        trial: Trial,
        status: TrialStatus,
        workload: Workload,
    ) -> Trial:
        """`status` may be ahead of the stored one."""
        cache.concluding += 1
        try:
            issues = await self._collections[TrialKey.of(trial)].ship(workload, trial)
            status = trial_rules.with_collection_issues(status, issues, self._clock.now())
            return await self._record_outcome(experiment, trial, status, workload, issues)
        finally:
            cache.concluding -= 1

    async def _record_outcome(
        self,
        experiment: Experiment,
        trial: Trial,
        status: TrialStatus,
        workload: Workload,
        issues: CollectionIssues,
    ) -> Trial:
        measured = None
        if trial_rules.is_scored(status, workload):
            collection = self._collections[TrialKey.of(trial)]
            scored, reported = await collection.scored(trial)
            names = []
            if conclusion.lacks_an_objective(trial.spec.objective, scored.result):
                names = [*scored.summary.totals(), *workload.names_seen]
                for attempt_source in workload.sources:
                    names += await attempt_source.source.names_seen()
            has_curve = scored.result.evaluations > 1 and wants_curves(experiment.spec)
            curve = await collection.curve(trial, only_reported=False) if has_curve else ()
            late = collection.points_arrived_late
            measured = conclusion.Measured(scored, issues, reported, list(dict.fromkeys(names)), late, curve)
            status = revisions.with_changed_inputs(status, workload.changed_inputs, self._clock.now())
        ended = trial.model_copy(update={"status": await self._left_to_resume(trial, status, workload)})
        now = self._clock.now()
        concluded = conclusion.concluded(experiment, ended, workload, measured, now)
        trial = await self._save(trial, trial_rules.after_outage(status, concluded, issues, now))
        if trial.status.outcome:
            log.info("trial ended", extra={"trial": trial.name, "outcome": trial.status.outcome})
        return trial

    async def _left_to_resume(self, trial: Trial, status: TrialStatus, workload: Workload) -> TrialStatus:
        """A trial that is killed may be resumed later. That is the user's doing, and so it is no stall."""
        status = resumption.without_lost_work(status, workload)
        if not (status.progress and status.stop and status.stop.outcome == "Killed"):
            return status
        reach = await self._points.reach(trial.name)
        progress = resumption.after_interruption(status.progress, status.attempt, reach, workload.checkpoint)
        return status.model_copy(update={"progress": progress.model_copy(update={"stalls": 0})})

    async def _delete(self, trial: Trial) -> float | None:
        if not trial.status.outcome:
            workload = await self._workloads.inspect(trial)
            if workload.phase in (Phase.PENDING, Phase.RUNNING):
                await self._workloads.stop(trial)
                await self._set_wait_reason(trial, workload.wait_reason)
                return self._backend.poll_seconds
        try:
            if self._backend.owns_points(trial):
                await self._points.purge(trial.name)
        except TemporaryError:
            queue = self._backend.purges
            waited = seconds_between(trial.metadata.deletion_timestamp or "", self._clock.now())
            if queue is None or waited < queue.patience_seconds:
                raise
            await queue.add(trial.name)
            self._points.give_up_purging(trial.name)
        await self._workloads.remove(trial)
        await self._documents.forget_trial(trial)
        self._forget(TrialKey.of(trial))
        return None

    async def _set_wait_reason(self, trial: Trial, wait_reason: WaitReason | None) -> None:
        await self._save(trial, conditions.waiting_for(trial.status, wait_reason, self._clock.now()))

    async def _save(self, trial: Trial, status: TrialStatus) -> Trial:
        if status is not trial.status and status != trial.status:
            trial = await self._documents.save_trial_status(trial.model_copy(update={"status": status}))
            self._record(trial)
        return trial

    def _record(self, trial: Trial) -> None:
        key = TrialKey.of(trial).experiment
        cache = self._caches.get(key)
        if cache and cache.record(trial):
            self._wake(key)

    def _forget(self, key: TrialKey) -> None:
        self._collections.pop(key, None)
        if cache := self._caches.get(key.experiment):
            cache.remove(key.name)
            self._wake(key.experiment)
