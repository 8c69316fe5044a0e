"""The pure decisions, driven through arbitrary histories: workloads end, vanish and are interrupted, budgets
are edited, trials are stopped early, and the controller dies between any two of its steps.

What it expects is worked out from the workloads, without the ledger or the rules.
"""

from collections import Counter

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from tests.controller import documents
from tests.controller.documents import NOW
from tunery.controller.backend import Phase, Workload
from tunery.controller.rules import experiment_rules, trial_rules
from tunery.controller.rules.ledger import Ledger
from tunery.controller.rules.trial_rules import Step
from tunery.spec.model.status import Observation, ObservedMetric

ANY = st.integers(0, 100)
FINITE = ["3", "1", "7"]
VALUES = [*FINITE, "nan", "-inf", "unavailable"]


class Search(RuleBasedStateMachine):
    @initialize(
        goal=st.sampled_from([None, 1.0]),
        failures=st.sampled_from([2, None, 0, 3]),
        retries=st.integers(0, 1),
    )
    def begin(self, goal, failures, retries):
        self.experiment = documents.experiment(
            goal=goal, max_trial_count=4, max_failed_trial_count=failures, max_trial_retries=retries
        )
        self.trials, self.workloads, self.values = [], {}, {}
        self.starts, self.outcomes, self.stopped_early = Counter(), {}, set()
        self.ledger = Ledger()

    def update(self, **change):
        self.experiment = self.experiment.model_copy(update=change)

    def save(self, index, status):
        self.trials[index] = self.trials[index].model_copy(update={"status": status})
        self.ledger.record(self.trials[index])

    @rule(
        change=st.sampled_from(
            [{"parallel_trial_count": n} for n in (1, 3)]
            + [{"max_trial_count": n} for n in (2, 8)]
            + [{"desired_state": each} for each in (None, "Paused", "Stopped")]
        )
    )
    def edit(self, change):
        self.update(spec=self.experiment.spec.model_copy(update=change))

    @rule()
    def restart_the_controller(self):
        before, self.ledger = self.ledger, Ledger(reversed(self.trials))
        tally = experiment_rules.tallied
        assert tally(self.experiment, before, None, NOW) == tally(self.experiment, self.ledger, None, NOW)

    @rule()
    def reconcile_the_experiment(self):
        if self.experiment.status.outcome:
            self.update(status=experiment_rules.reconsider(self.experiment, self.ledger, NOW))
        if self.experiment.status.outcome:
            return
        self.update(status=experiment_rules.begin(self.experiment, 0, NOW))
        verdict = experiment_rules.verdict(self.experiment, self.ledger, NOW)
        assert (verdict and verdict.outcome) == self.expected_ending()
        if verdict:
            self.update(status=experiment_rules.end(self.experiment, verdict, NOW))
            return
        spec = self.experiment.spec
        for _ in range(experiment_rules.room(spec, self.ledger)):
            self.trials.append(
                documents.trial(experiment_rules.next_index(self.experiment.status, self.ledger))
            )
            self.ledger.record(self.trials[-1])
            assert len(self.trials) <= spec.max_trial_count
            assert sum(not trial.status.outcome for trial in self.trials) <= spec.parallel_trial_count
            assert spec.desired_state is None

    def results(self):
        return sorted(
            (float(value), index, trial.name)
            for index, trial in enumerate(self.trials)
            if trial.status.outcome in ("Succeeded", "EarlyStopped")
            and (value := self.values.get((index, trial.status.attempt))) in FINITE
        )

    def expected_ending(self):
        spec, results = self.experiment.spec, self.results()
        outcomes = Counter(trial.status.outcome for trial in self.trials if trial.status.outcome)
        failures, limit = outcomes["Failed"] + outcomes["MetricsUnavailable"], spec.max_failed_trial_count
        if results and spec.objective.goal is not None and results[0][0] <= spec.objective.goal:
            return "Succeeded"
        if limit is not None and failures >= max(limit, 1):
            return "Failed"
        if outcomes.total() >= spec.max_trial_count or spec.desired_state == "Stopped":
            return "Succeeded" if results else "Failed"
        return None

    def expected_outcome(self, index):
        status = self.trials[index].status
        attempt = index, status.attempt
        phase, value = self.workloads.get(attempt, Phase.ABSENT), self.values.get(attempt, "unavailable")
        if index in self.stopped_early:
            return "EarlyStopped"
        if phase is Phase.SUCCEEDED and not status.stop:
            return "MetricsUnavailable" if value == "unavailable" else "Succeeded"
        if phase is Phase.FAILED and not status.stop:
            failures = sum(self.workloads[index, each] is Phase.FAILED for each in range(status.attempt + 1))
            assert self.experiment.status.outcome or failures == self.experiment.spec.max_trial_retries + 1
            return "Failed"
        assert status.stop or phase is Phase.ABSENT
        return "Killed"

    @precondition(lambda self: self.trials)
    @rule(pick=ANY, steps=st.integers(1, 3))
    def advance_a_trial(self, pick, steps):
        unfinished = [index for index, trial in enumerate(self.trials) if not trial.status.outcome] or [0]
        for _ in range(steps):
            self.take_one_step(unfinished[pick % len(unfinished)])

    def take_one_step(self, index):
        """Each call makes one write or one signal, so a crash may come between any two."""
        trial = self.trials[index]
        status, attempt = trial.status, (index, trial.status.attempt)
        if status.outcome:
            return
        workload = Workload(self.workloads.get(attempt, Phase.ABSENT), status.attempt, message="it ended")
        stop = trial_rules.reason_to_stop(self.experiment, status, workload, NOW)
        step = trial_rules.next_step(self.experiment, status, workload)
        observed = trial_rules.observed(status, workload, NOW)
        if stop and not status.stop:
            assert self.experiment.status.outcome
            assert workload.phase not in (Phase.SUCCEEDED, Phase.FAILED)
            self.save(index, status.model_copy(update={"stop": stop}))
        elif step is Step.RUN_AGAIN:
            self.save(index, trial_rules.run_again(status, workload, NOW))
        elif step is Step.START:
            assert not self.experiment.status.outcome
            self.starts[attempt] += 1
            self.workloads[attempt] = Phase.RUNNING
        elif observed != status:
            self.save(index, observed)
        elif step is Step.STOP:
            self.workloads[attempt] = Phase.FAILED
        elif step is Step.CONCLUDE:
            value = self.values.get(attempt, "unavailable")
            finite = value if value in FINITE else "unavailable"
            metrics = [ObservedMetric(name="loss", min=finite, max=finite, latest=value)]
            observation = Observation(metrics=metrics) if trial_rules.is_scored(status, workload) else None
            self.save(
                index,
                trial_rules.concluded(trial, workload, observation, trial_rules.MissingObjectiveHints(), NOW),
            )
            assert self.trials[index].status.outcome == self.expected_outcome(index)

    def running(self):
        return [attempt for attempt, phase in self.workloads.items() if phase is Phase.RUNNING]

    @precondition(lambda self: self.running())
    @rule(
        pick=ANY,
        phase=st.sampled_from([Phase.SUCCEEDED, Phase.FAILED, Phase.INTERRUPTED, Phase.ABSENT]),
        value=st.sampled_from(VALUES),
    )
    def end_a_workload(self, pick, phase, value):
        attempt = self.running()[pick % len(self.running())]
        # One that is deleted before its start was ever recorded cannot be told from one never started.
        if phase is not Phase.ABSENT or self.trials[attempt[0]].status.launched:
            self.workloads[attempt], self.values[attempt] = phase, value

    @rule(pick=ANY, phase=st.sampled_from([Phase.SUCCEEDED, Phase.FAILED]), value=st.sampled_from(VALUES))
    def work_undisturbed(self, pick, phase, value):
        """Single steps alone would seldom get as far as a limit."""
        self.reconcile_the_experiment()
        for index in [*range(len(self.trials))] * 2:
            self.take_one_step(index)
        if self.running():
            self.end_a_workload(pick, phase, value)

    @precondition(lambda self: self.running())
    @rule(pick=ANY, value=st.sampled_from(FINITE))
    def stop_a_trial_early(self, pick, value):
        index, _ = attempt = self.running()[pick % len(self.running())]
        if not (status := self.trials[index].status).stop:
            self.save(index, status.model_copy(update={"stop": trial_rules.stopped_early("it is behind")}))
            self.stopped_early.add(index)
            self.values[attempt] = value

    @invariant()
    def nothing_runs_twice_and_outcomes_are_final(self):
        assert set(self.starts.values()) <= {1}
        for trial in self.trials:
            assert (trial.status.retries or 0) <= self.experiment.spec.max_trial_retries
            if trial.status.outcome or trial.name in self.outcomes:
                assert self.outcomes.setdefault(trial.name, trial.status.outcome) == trial.status.outcome
        assert len({index for index, _ in self.running()}) == len(self.running())
        assert not any(self.trials[index].status.outcome for index, _ in self.running())

    @invariant()
    def the_best_is_the_earliest_lowest_finite_result(self):
        best = self.ledger.best
        assert (best and (*best.losses, best.number, best.name)) == min(self.results(), default=None)

    def teardown(self):
        """From any state, an experiment that is not paused comes to its end, with nothing left running."""
        if not hasattr(self, "experiment"):
            return
        self.edit({"desired_state": None})
        for _ in range(30):
            self.work_undisturbed(0, Phase.SUCCEEDED, "3")
        assert self.experiment.status.outcome
        assert self.expected_ending()
        assert (self.ledger.active, self.running()) == (0, [])


TestSearch = Search.TestCase
TestSearch.settings = settings(max_examples=200, stateful_step_count=60)
