"""A whole search in the simulation, whose trials end one at a time, in the order of their indices."""

import asyncio
import functools
import zlib

from tests.controller.simulation import InlineLoop, simulation
from tests.support import manifests
from tunery.backends.steering import with_wish
from tunery.controller.backend import ExperimentKey, Phase
from tunery.metrics.source import Point
from tunery.spec.model.wishes import Wish


def whole(name, high):
    return {"name": name, "parameterType": "int", "feasibleSpace": {"min": "1", "max": str(high)}}


def algorithm(name, **settings):
    listed = [{"name": key, "value": str(value)} for key, value in settings.items()]
    return {"algorithmName": name, "algorithmSettings": listed}


def any_loss(trial):
    return zlib.crc32(repr(sorted(trial.parameters.items())).encode()) % 1000


class SimulatedSearch:
    def __init__(self, world):
        self.world = world
        self.loss = any_loss
        """Gives a trial's loss, its list of losses, or None for a crash."""

    async def submit(self, name="demo", **spec):
        spec = {"parameters": [whole("x", 1000)], "algorithm": algorithm("sobol", random_state=1)} | spec
        manifest = manifests.with_template({"command": ["train"], "readsParams": True}, **spec)
        experiment = manifests.experiment(manifest.replace('"demo"', f'"{name}"'))
        self.key = ExperimentKey.of(self.world.documents.submit(experiment))
        await self.world.restart()

    @property
    def experiment(self):
        return self.world.documents.stored_experiments[self.key]

    @property
    def trials(self):
        stored = self.world.documents.stored_trials
        return sorted((stored[key] for key in stored if key.experiment == self.key), key=lambda t: t.index)

    @property
    def best(self):
        return self.experiment.status.current_optimal_trial.best_trial_name

    @property
    def reason(self):
        return self.experiment.status.conditions[-1].reason

    def edit(self, **change):
        self.world.documents.edit(self.key, **change)

    def wish(self, **operation):
        spec = with_wish(self.experiment, Wish(**operation)).spec
        self.edit(wishes=spec.wishes, desired_state=spec.desired_state)

    async def settle(self):
        """Until the controller has nothing to do. Workloads that it signals end."""
        await self.world.step_until()
        while signalled := [run for run in self.world.workloads.runs if run.is_live and run.signalled]:
            for run in signalled:
                run.phase = Phase.FAILED
                self.world.announce(run.key)
            await self.world.step_until()

    async def end_a_trial(self):
        """Whether one was running. The controller has not seen its end yet."""
        await self.settle()
        await self.world.pass_time(1)
        await self.settle()
        for trial in self.trials:
            if (run := self.world.workloads.run_of(trial)) and run.is_live:
                loss = self.loss(trial)
                losses = loss if isinstance(loss, list) else [] if loss is None else [loss]
                run.points += [Point(self.world.clock.now(), "loss", str(each)) for each in losses]
                run.phase = Phase.SUCCEEDED if losses else Phase.FAILED
                self.world.announce(run.key)
                return True
        return False

    async def finish(self):
        while await self.end_a_trial():
            pass
        assert self.experiment.status.outcome
        return self.trials


def simulated_search(test):
    """For a test whose first argument is `search`, which that fixture gives a folder for."""

    async def in_simulation(folder, arguments):
        async with simulation(folder, like_a_cluster=False, queued=False) as world:
            await test(SimulatedSearch(world), **arguments)

    @functools.wraps(test)
    def run(search, **arguments):
        with asyncio.Runner(loop_factory=InlineLoop) as runner:
            runner.run(in_simulation(search, arguments))

    return run
