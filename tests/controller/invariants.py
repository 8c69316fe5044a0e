"""What must hold in a simulation of one experiment, worked out from its workloads without the rules.

The controller may crash after any call, so most of this is checked at each one. A decision is judged when its
call is made, since the user may change things before the call takes effect.
"""

import math
from collections import Counter

from tests.controller.wish_invariants import WishInvariants, counts, is_interrupted, is_unfinished
from tests.support.memory.services import STOPPING_BAR
from tunery.controller.backend import Phase, TrialKey
from tunery.controller.rules.experiment_rules import is_finished
from tunery.spec.model import durations

_WRITES_OF_TRIALS = ("documents.create_trial", "documents.save_trial_status", "documents.forget_trial")


def _losses(run):
    return [float(point.value) for point in run.points] if run else []


def _is_behind(run):
    return bool(losses := _losses(run)) and not (math.isfinite(losses[0]) and losses[0] <= STOPPING_BAR)


class Invariants:
    def __init__(self, simulation, key, *, grid_size):
        self._simulation, self._key, self._grid_size = simulation, key, grid_size
        self._documents, self._workloads = simulation.documents, simulation.workloads
        self.deleted_runs = set()
        """The workloads that someone else deleted."""
        self.refused = set()
        """The names of the trials whose start was refused for good."""
        self._names = {}
        """Of every trial there has been, by its index."""
        self._forgotten = set()
        self._overtaken = set()
        """The trials that were unfinished when the experiment had ended, or may have run only wishes."""
        self._last_phase = {}
        self._final = {}
        self._suggested = set()
        self.wishes = WishInvariants(self._documents, key)

    @property
    def experiment(self):
        return self._documents.stored_experiments.get(self._key)

    @property
    def trials(self):
        return list(self._documents.stored_trials.values())

    @property
    def _is_informed(self):
        """Whether the controller has had the reply to all that it did to trials."""
        return not any(call.name in _WRITES_OF_TRIALS for call in self._simulation.unanswered)

    async def called(self, call):
        match call.name, call.arguments:
            case "documents.create_trial", (_, trial):
                self._may_create(trial)
            case "documents.save_trial_status", (trial,):
                await self._may_save(trial)
            case "documents.save_experiment_status", (experiment,):
                if experiment.status.outcome and not self.experiment.status.outcome and self._is_informed:
                    self._may_end(experiment)
            case "workloads.start", (experiment, trial):
                stored = self._documents.stored_trials.get(TrialKey.of(trial))
                assert stored, "a workload starts before its trial is recorded"
                assert stored.status.attempt == trial.status.attempt, (
                    "an attempt starts before it is recorded"
                )
                assert not (experiment.status.outcome)
                assert not (stored.status.outcome)
                assert not (stored.status.stop)
            case "workloads.stop", (trial,):
                stored = self._documents.stored_trials[TrialKey.of(trial)]
                is_decided = stored.status.stop or stored.metadata.deletion_timestamp
                assert is_decided, "a workload is signalled before the decision is recorded"
            case "workloads.release", (trial,):
                stored = self._documents.stored_trials[TrialKey.of(trial)]
                assert stored.status.outcome, "a workload is removed before the outcome is recorded"
            case "workloads.remove", (trial,):
                assert not any(run.is_live for run in self._runs(trial)), "it is removed while it runs"
            case "documents.forget_trial", (trial,):
                assert not any(run.present for run in self._runs(trial)), "its workload is left behind"
                assert not await self._rows(trial.name), "its points are left behind"
            case "documents.forget_experiment", _:
                assert not (self.trials and self._is_informed), "its trials are left behind"
                assert not self._simulation.services.running, "its services are left behind"

    async def performed(self, call):
        if call.error:
            return
        match call.name, call.arguments:
            case "workloads.inspect", (trial,):
                self._last_phase[trial.name] = call.result.phase
            case "workloads.start", (_, trial):
                runs = self._runs(trial)
                assert len({run.attempt for run in runs}) == len(runs), "an attempt runs twice"
                assert sum(run.is_live for run in runs) <= 1, "two attempts run at once"
            case "documents.create_trial", (_, trial):
                assert self._names.setdefault(trial.index, trial.name) == trial.name, "a trial is doubled"
                assert trial.name not in self._forgotten, "the name of a deleted trial is used again"
                self.wishes.trial_created(call.result)
                if not call.result.spec.wish:
                    self._suggested.add(trial.name)
            case "documents.save_experiment_status", (experiment,):
                self.wishes.status_saved(experiment.status)
            case "documents.forget_trial", (trial,):
                self._forgotten.add(trial.name)
            case "documents.save_trial_status", (trial,):
                ending = trial.status.outcome, trial.status.observation
                was_cut_short = trial.status.stop and trial.status.stop.reason == "TrialKilled"
                if (trial.status.outcome and not was_cut_short) or trial.name in self._final:
                    assert self._final.setdefault(trial.name, ending) == ending, "an outcome changes"
            case "AppendPoints" | "AppendColumns" | "AppendAndRead", (request,):
                for append in getattr(request, "appends", [request]):
                    rows = await self._rows(append.stream.trial_name)
                    assert len(set(rows)) == len(rows), "a point is stored twice"
        if self.experiment and (self.experiment.status.outcome or self.wishes.need_trials()):
            self._overtaken.update(trial.name for trial in self.trials if not trial.status.outcome)

    def _runs(self, trial):
        return [run for run in self._workloads.runs if run.key.name == trial.name]

    async def _rows(self, trial_name):
        """The points of all attempts. No two that a workload writes have the same time."""
        query = "SELECT time, value FROM observation_logs WHERE trial_name = ? ORDER BY id"
        return await self._simulation.services.database.read(lambda session: session.fetch(query, trial_name))

    def _may_create(self, trial):
        spec, others = self.experiment.spec, [each for each in self.trials if each.name != trial.name]
        spent = sum(not (each.spec.wish or is_interrupted(each)) for each in others)
        assert trial.spec.wish or spent < spec.max_trial_count, "the budget is exceeded"
        assert sum(not each.status.outcome for each in others) < spec.parallel_trial_count, "too many at once"
        assert spec.desired_state in (None, "WishesOnly" if trial.spec.wish else None)
        assert not (self.experiment.status.outcome)
        assert not (self.experiment.metadata.deletion_timestamp)

    async def _may_save(self, trial):
        stored = self._documents.stored_trials[TrialKey.of(trial)]
        status, before = trial.status, stored.status
        if is_interrupted(stored) and not status.outcome:
            assert status.attempt == before.attempt + 1
            assert not any(run.is_live for run in self._runs(trial))
            self._may_create(trial)
            return
        if is_interrupted(stored) and status.stop != before.stop:
            self._may_stop(trial, None)
            return
        run = self._workloads.run_of(trial)
        assert run or not status.launched, "a start is recorded before it has happened"
        assert status.stop == before.stop or not before.stop, "a decision to stop is changed"
        assert (status.retries or 0) <= (self.experiment.spec.max_trial_retries if self.experiment else 0)
        if status.attempt != before.attempt:
            last = self._runs(trial)[-1]
            assert (last.attempt, last.signalled) == (status.attempt - 1, False), "a stop is retried"
            assert last.phase in (Phase.FAILED, Phase.INTERRUPTED)
        if status.stop and not before.stop:
            self._may_stop(trial, run)
        if status.outcome and not before.outcome:
            assert not (run and run.is_live), "an outcome is recorded while the workload runs"
            assert status.outcome == self._expected_outcome(trial, run)
            await self._has_all_points(trial, run)

    def _may_stop(self, trial, run):
        if trial.status.stop.reason == "TrialKilledByUser":
            assert any(wish.kill == trial.name for wish in self.wishes.made.values())
            return
        assert self._last_phase[trial.name] not in (Phase.SUCCEEDED, Phase.FAILED), "it loses its own result"
        match trial.status.stop.reason:
            case "TrialKilled":
                assert trial.name in self._overtaken
            case "TrialEarlyStopped":
                assert _is_behind(run)
            case "TrialTimedOut":
                assert self._age(run) >= durations.seconds(self.experiment.spec.max_trial_duration)
            case _:
                assert trial.name in self.refused

    def _age(self, run):
        return self._simulation.clock.monotonic() - run.started_at

    def _expected_outcome(self, trial, run):
        if trial.status.stop:
            return trial.status.stop.outcome
        assert run, "a trial ends that never started"
        assert not run.signalled, "a stop is taken for the workload's own end"
        if run in self.deleted_runs:
            return "Killed"
        if run.phase is Phase.SUCCEEDED:
            return "Succeeded" if run.points else "MetricsUnavailable"
        assert run.phase is Phase.FAILED
        failures = sum(each.phase is Phase.FAILED for each in self._runs(trial))
        assert trial.name in self._overtaken or failures == self.experiment.spec.max_trial_retries + 1
        return "Failed"

    async def _has_all_points(self, trial, run):
        if run in self.deleted_runs:
            return
        written = [point.value for point in run.points] if run else []
        assert await self._simulation.services.values(trial.name) == written, (
            "it ends on a part of its points"
        )
        if trial.status.outcome in ("Succeeded", "EarlyStopped"):
            metric = trial.status.observation.metrics[0]
            finite = [value for value in written if math.isfinite(float(value))]
            assert (metric.min, metric.latest) == (min(finite, key=float, default="unavailable"), written[-1])
        elif trial.status.outcome != "MetricsUnavailable":
            assert trial.status.observation is None

    def _results(self):
        """Of each trial with a finite result, best first: whether it diverged, its loss, index and name."""
        results = []
        for trial in self.trials:
            if trial.status.outcome in ("Succeeded", "EarlyStopped") and counts(trial):
                run = self._workloads.run_of(trial)
                # What a deleted workload had not handed over is lost.
                stored = trial.status.observation.metrics[0]
                ends = [float(each.replace("unavailable", "nan")) for each in (stored.min, stored.latest)]
                losses = ends if run in self.deleted_runs else _losses(run)
                if finite := [loss for loss in losses if math.isfinite(loss)]:
                    results.append((not math.isfinite(losses[-1]), min(finite), trial.index, trial.name))
        return sorted(results)

    def _expected_ending(self, spec, *, out_of_time_or_points=False):
        if spec.desired_state != "Stopped" and self.wishes.need_trials():
            return None
        return self._end_of_search(spec, out_of_time_or_points=out_of_time_or_points)

    def _end_of_search(self, spec, *, out_of_time_or_points=False):
        results = self._results()
        outcomes = Counter(trial.status.outcome for trial in self.trials if counts(trial))
        failures, limit = outcomes["Failed"] + outcomes["MetricsUnavailable"], spec.max_failed_trial_count
        if results and spec.objective.goal is not None and results[0][:2] <= (False, spec.objective.goal):
            return "Succeeded"
        if limit is not None and failures >= max(limit, 1):
            return "Failed"
        is_hopeless = limit is None and not any(trial.has_result for trial in self.trials)
        if is_hopeless and outcomes["MetricsUnavailable"] >= max(5, 2 * spec.parallel_trial_count):
            return "Failed"
        if (
            sum(not (each.spec.wish or is_unfinished(each)) for each in self.trials) >= spec.max_trial_count
            or spec.desired_state in ("Stopped", "WishesOnly")
            or out_of_time_or_points
        ):
            return "Succeeded" if results else "Failed"
        return None

    def _may_be_out_of_time_or_points(self, spec):
        if spec.max_duration and self._simulation.clock.monotonic() >= durations.seconds(spec.max_duration):
            return True
        return self._has_tried_the_grid() and not any(map(is_unfinished, self.trials))

    def _has_tried_the_grid(self):
        tried = {trial.parameters["x"] for trial in self.trials}
        return len(tried) + len(self._forgotten) >= self._grid_size

    def _may_end(self, experiment):
        spec = experiment.spec
        expected = self._expected_ending(spec, out_of_time_or_points=self._may_be_out_of_time_or_points(spec))
        assert experiment.status.outcome == expected, experiment.status.conditions[-1].message

    async def check_at_rest(self):
        """The controller has had time to catch up, with nothing in its way."""
        experiment, trials = self.experiment, self.trials
        if experiment is None:
            return await self._nothing_is_left()
        spec, status = experiment.spec, experiment.status
        assert not any(each.metadata.deletion_timestamp for each in (experiment, *trials))
        self._status_is_current(status)
        self.wishes.check_at_rest()
        assert status.suggestion_count == len(self._suggested), "a wished trial shifts the sequence"
        active = [trial for trial in trials if not trial.status.outcome]
        for trial in active:
            run = self._workloads.run_of(trial)
            assert run, "a trial is not started"
            assert run.is_live, "a trial is not concluded"
            assert not trial.status.true_condition("Waiting")
        if self._documents.like_a_cluster:
            assert {run.key.name for run in self._workloads.runs if run.present} == {t.name for t in active}
        if status.outcome:
            assert is_finished(experiment)
            assert spec.desired_state == "Stopped" or not self.wishes.need_trials(), "a wish is left undone"
            assert not active
            assert not (self._simulation.services.running)
            could_go_on = not (self._forgotten or self._may_be_out_of_time_or_points(spec))
            assert self._expected_ending(spec) or not could_go_on, f"it stays ended: {status.conditions[-1]}"
            return None
        assert self._expected_ending(spec) is None, "it does not end"
        if len(active) < spec.parallel_trial_count:
            self._has_nothing_to_start(spec)
        if spec.early_stopping:
            assert not any(
                _is_behind(run) for run in self._workloads.runs if run.is_live and not run.signalled
            )
        return None

    def _has_nothing_to_start(self, spec):
        if spec.desired_state == "Paused":
            return
        interrupted = [each for each in self.trials if is_interrupted(each)]
        assert not any(each.spec.wish for each in interrupted), "a wished trial is not resumed"
        used = sum(not (each.spec.wish or is_interrupted(each)) for each in self.trials)
        is_late = spec.max_duration and self._may_be_out_of_time_or_points(spec)
        if used < spec.max_trial_count and not (self._end_of_search(spec) or is_late):
            assert not interrupted, "an interrupted trial is not resumed"
            assert self._has_tried_the_grid(), "it idles"

    def _status_is_current(self, status):
        states = Counter(trial.status.state for trial in self.trials)
        assert states == Counter(
            Created=status.trials_pending,
            Running=status.trials_running,
            Succeeded=status.trials_succeeded,
            Failed=status.trials_failed,
            Killed=status.trials_killed,
            EarlyStopped=status.trials_early_stopped,
            MetricsUnavailable=status.trial_metrics_unavailable,
        )
        best = status.current_optimal_trial and status.current_optimal_trial.best_trial_name
        names = [name for *_, name in self._results()]
        confirmed = status.confirmation and status.confirmation.winner
        assert best == (confirmed or next(iter(names), None))
        assert not confirmed or confirmed in names

    async def _nothing_is_left(self):
        assert not (self.trials)
        assert not (self._simulation.services.running)
        assert not any(run.present for run in self._workloads.runs)
        for name in self._names.values():
            assert not await self._rows(name)
