"""The real reconcilers, run through arbitrary histories.

Calls overtake each other, fail and lose their replies; the controller crashes before or after any of them;
workloads end, vanish and are interrupted; time passes; and the user edits, wishes, stops and deletes.
`invariants.py` says what must hold throughout.

Hypothesis chooses the course of a history, and a seeded generator the thousands of small choices within it.
"""

import asyncio
import functools
import itertools
import math
import tempfile
from collections import Counter
from contextlib import AsyncExitStack
from datetime import timedelta
from pathlib import Path
from random import Random

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from tests.controller.invariants import Invariants
from tests.controller.simulation import WAKE, InlineLoop, simulation
from tests.support import manifests
from tests.support.memory.clock import EPOCH
from tunery.controller.backend import ExperimentKey, Phase, TrialKey
from tunery.errors import Conflict, Refused, TemporaryError
from tunery.metrics.source import Point
from tunery.spec.model.wishes import Wish
from tunery.timestamps import format_time

LOSSES = ["3", "1", "7", "7", "nan", "-inf"]
ENDINGS = [Phase.SUCCEEDED, Phase.SUCCEEDED, Phase.FAILED, Phase.INTERRUPTED, Phase.ABSENT]
EDITS = [
    *({"parallel_trial_count": count} for count in (1, 3)),
    *({"max_trial_count": count} for count in (2, 5, 7)),
    *({"desired_state": state} for state in (None, None, "Paused", "Stopped")),
]
DISRUPTIONS = ["crash", "outage", "outage", "conflict", "delay", "workload", "user", "wish"]
MIXES = [DISRUPTIONS, ["crash", "wish"], ["outage"], ["workload", "delay"]]
OPTIONS = {
    "maxFailedTrialCount": [None, None, 0, 2],
    "maxTrialRetries": [0, 1],
    "maxDuration": [None, None, "10m"],
    "maxTrialDuration": [None, "3m"],
    "earlyStopping": [None, {"algorithmName": "medianstop"}],
    "metricsCollectorSpec": [None, None, {"collector": {"kind": "Push"}}],
}
GRID = ["a", "b", "c", "d"]
LONGEST_BACKOFF = 10
MOST_STEPS = 5000
MOST_WISHES = 6


def experiment(random, *, grid):
    kind, space = ("categorical", {"list": GRID}) if grid else ("double", {"min": "0", "max": "1"})
    manifest = manifests.with_template(
        {"command": ["train", "${trialParameters.x}"]},
        objective={"type": "minimize", "objectiveMetricName": "loss", "goal": random.choice([None, None, 1])},
        algorithm={"algorithmName": "grid" if grid else "random"},
        parameters=[{"name": "x", "parameterType": kind, "feasibleSpace": space}],
        maxTrialCount=5,
        parallelTrialCount=3,
        **{name: random.choice(values) for name, values in OPTIONS.items()},
    )
    return manifests.experiment(manifest)


def on_the_loop(method):
    @functools.wraps(method)
    def run(self, **arguments):
        self.is_sound = False
        try:
            self.runner.run(method(self, **arguments))
        except Exception as error:
            error.add_note(
                "\n  ".join([f"The last steps, with the seed {self.seed}:", *self.world.history[-40:]])
            )
            raise
        self.is_sound = True

    return run


class Search(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.runner = asyncio.Runner(loop_factory=InlineLoop)
        self.stack = AsyncExitStack()
        self.serials = itertools.count()
        self.disturbed = Counter()
        self.slow = {}
        """Since when each delayed call is held. It stays for that second, and some steps more."""
        self.is_sound = False
        """False after a failed step, whose error a second one in `teardown` would hide."""

    @initialize(seed=st.integers(0, 2**32))
    @on_the_loop
    async def submit(self, seed):
        self.seed, self.random = seed, (random := Random(seed))
        folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        self.world = world = await self.stack.enter_async_context(
            simulation(folder, like_a_cluster=random.random() < 0.7, queued=random.random() < 0.3)
        )
        self.grid = grid = random.random() < 0.25
        self.key = ExperimentKey.of(world.documents.submit(experiment(random, grid=grid)))
        world.observer = self.checks = Invariants(world, self.key, grid_size=len(GRID) if grid else math.inf)
        await world.restart()

    @rule(disruptions=st.sampled_from(MIXES))
    @on_the_loop
    async def work_through(self, disruptions):
        await self.go_on(disruptions)

    @rule(seconds=st.sampled_from([1, 11, 200]))
    @on_the_loop
    async def pass_time(self, seconds):
        await self.world.pass_time(seconds)

    @rule(ending=st.sampled_from([None, *ENDINGS]))
    @on_the_loop
    async def have_a_workload_write_or_end(self, ending):
        if runs := self.live_runs():
            await self.move(self.random.choice(runs), ending)

    @rule()
    @on_the_loop
    async def have_a_queue_take_a_workload_back(self):
        """For longer than `maxTrialDuration`, none of which counts as its age."""
        if runs := [run for run in self.live_runs() if run.phase is Phase.RUNNING]:
            (run := self.random.choice(runs)).phase = Phase.PENDING
            await self.come_to_rest()
            if run.is_live:
                await self.world.pass_time(200)
                run.started_at, run.phase = run.started_at + 200, Phase.RUNNING
                await self.come_to_rest()

    @rule(change=st.sampled_from(EDITS))
    @on_the_loop
    async def edit(self, change):
        self.apply_edit(change)

    def apply_edit(self, change):
        if self.checks.experiment:
            self.world.documents.edit(self.key, **change)

    @rule()
    @on_the_loop
    async def wish(self):
        self.make_wish()

    def make_wish(self):
        if not self.checks.experiment or len(self.checks.wishes.made) >= MOST_WISHES:
            return
        random = self.random
        wishes = [Wish(enqueue={"x": random.choice(GRID) if self.grid else "0.5"}), Wish(rerun_failed=True)]
        if names := [each.name for each in self.checks.trials][-3:]:
            name = random.choice(names)
            wishes += [Wish(rerun=[name]), Wish(kill=name), Wish(exclude=name), Wish(include=name)]
        if ended := [each.name for each in self.checks.trials if each.status.outcome]:
            wishes += [Wish(rerun=ended[-2:]), Wish(confirm={"trials": ended[:1], "repeats": 2})] * 2
        self.checks.wishes.make(random.choice(wishes), with_kubectl=random.random() < 0.3)

    @rule()
    @on_the_loop
    async def catch_up(self):
        await self.come_to_rest()

    def teardown(self):
        with self.runner:
            try:
                if self.is_sound:
                    self.finish()
            finally:
                self.runner.run(self.stack.aclose())

    @on_the_loop
    async def finish(self):
        """From any state, an experiment that is not paused comes to its end; and any can be deleted."""
        for _ in range(2):
            await self.go_on(DISRUPTIONS)
        if self.checks.experiment and self.random.random() < 0.6:
            if self.checks.experiment.spec.desired_state == "Paused":
                self.apply_edit({"desired_state": None})
            await self.come_to_rest(ending=Phase.SUCCEEDED)
            assert self.checks.experiment is None or self.checks.experiment.status.outcome
            if self.random.random() < 0.3:
                self.apply_edit({"max_trial_count": 9, "desired_state": None})
                await self.come_to_rest()
        self.world.documents.delete(self.key)
        for _ in range(2):
            await self.go_on(DISRUPTIONS)
        await self.come_to_rest()
        assert self.checks.experiment is None

    async def go_on(self, disruptions):
        """A few seconds go by, in which the controller works and the workloads get further."""
        for _ in range(3):
            await self.world.pass_time(1)
            await self.work(disruptions)
            for run in self.live_runs():
                if self.random.random() < 0.5:
                    await self.move(run, self.random.choice([None] * len(ENDINGS) + ENDINGS))

    async def work(self, disruptions=()):
        """Take steps in any order while there are some. A rare call is disturbed as often as a common one."""
        for _ in range(MOST_STEPS):
            now = self.world.clock.monotonic()
            odds = 0.05 if any(call not in self.slow for call in self.world.calls) else 1
            self.slow = {
                call: at for call, at in self.slow.items() if at == now or self.random.random() > odds
            }
            if not (calls := [call for call in self.world.calls if call not in self.slow]):
                return
            call = self.random.choice(calls)
            place = call.name, call.performed
            if disruptions and self.random.random() < 0.4 / (1 + self.disturbed[place]) ** 2:
                self.disturbed[place] += 1
                await self.disturb(call, self.random.choice(disruptions))
            else:
                await self.world.step(call)
        raise AssertionError("the controller keeps making calls while no time passes")

    async def disturb(self, call, disruption):
        now = self.world.clock.monotonic()
        # A write to a file either fails or is known to have succeeded.
        is_certain = call.name.startswith("documents.") and not self.world.documents.like_a_cluster
        if disruption == "workload":
            for run in self.live_runs():
                await self.move(run, self.random.choice([None, *ENDINGS]))
        elif disruption == "user":
            self.edit_or_delete()
        elif disruption == "wish":
            self.make_wish()
        elif disruption == "delay" or call.name == WAKE:
            self.slow[call] = now
        elif disruption == "crash" or (call.performed and is_certain):
            await self.world.restart()
        elif disruption == "conflict" and call.name == "workloads.start" and not call.performed:
            self.checks.refused.add(call.arguments[1].name)
            await self.world.fail(call, Refused("another workload has its name"))
        elif disruption == "conflict" and not (call.performed or call.is_remote):
            await self.world.fail(call, Conflict("someone else has changed it"))
        else:
            if call.is_remote and self.key in self.world.services.running:
                self.world.services.restart(self.key)
            # What holds up the API's replies holds up its watches too.
            self.slow |= {each: now for each in self.world.calls if each.name == WAKE}
            await self.world.fail(call, TemporaryError("it is unavailable"))

    async def come_to_rest(self, ending=None):
        """A backoff takes two timers, so it is at rest once nothing has changed for longer than that."""
        self.slow, before, quiet = {}, None, 0
        for _ in range(100):
            await self.work()
            for run in self.live_runs():
                if run.signalled or ending:
                    await self.move(run, Phase.FAILED if run.signalled else ending)
            state = self.checks.experiment, self.checks.trials, len(self.live_runs())
            before, quiet = state, quiet + 1 if state == before else 0
            if quiet == 2:
                return await self.checks.check_at_rest()
            await self.world.pass_time(LONGEST_BACKOFF)
        raise AssertionError("the controller never comes to rest")

    def live_runs(self):
        return [run for run in self.world.workloads.runs if run.is_live]

    async def move(self, run, ending):
        """Have a workload write a point, or end in this phase."""
        self.world.history.append(f"{run.key.name} {ending.name if ending else 'writes'}")
        if ending is not Phase.ABSENT:
            for _ in range(self.random.choice([0, 1, 3]) if ending else 1):
                await self.write(run)
            run.phase = ending or Phase.RUNNING
        # One that is deleted before its start was ever recorded cannot be told from one never started.
        elif self.world.documents.stored_trials[run.key].status.launched:
            run.present = False
            self.checks.deleted_runs.add(run)
        if ending and self.world.documents.like_a_cluster:
            self.world.announce(run.key)

    async def write(self, run):
        time = format_time(EPOCH + timedelta(seconds=next(self.serials)))
        run.points.append(point := Point(time, "loss", self.random.choice(LOSSES)))
        if run.pushes:
            await self.world.services.push(run.key.name, point)

    def edit_or_delete(self):
        documents, experiment, choice = self.world.documents, self.checks.experiment, self.random.random()
        if experiment is None:
            return
        # The name of a trial that is gone before its experiment has counted it can be given out again.
        count = experiment.status.suggestion_count + (experiment.status.wished_count or 0)
        counted = [each for each in self.checks.trials if each.index < count]
        if counted and choice < 0.05:
            documents.delete(self.key)
        elif counted and choice < 0.3 and documents.like_a_cluster:
            documents.delete(TrialKey.of(self.random.choice(counted)))
        else:
            self.apply_edit(self.random.choice(EDITS))


TestSearch = Search.TestCase
TestSearch.settings = settings(max_examples=20, stateful_step_count=10)


def test_histories_of_many_different_experiments_keep_the_invariants():
    """Hypothesis varies a few experiments many times over, which leaves too many combinations untried."""
    for seed in range(40):
        search = Search()
        try:
            search.submit(seed=seed)
            for _ in range(3):
                search.work_through(disruptions=search.random.choice(MIXES))
        finally:
            search.teardown()
