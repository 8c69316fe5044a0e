"""Histories that the stateful test has found, and would not find again in every run."""

import asyncio
import functools

from tests.controller.simulation import InlineLoop, simulation
from tests.support import manifests
from tunery.controller.backend import ExperimentKey
from tunery.errors import TemporaryError

OUTAGE = TemporaryError("it is unavailable")


def simulated(test):
    @functools.wraps(test)
    def run(tmp_path):
        with asyncio.Runner(loop_factory=InlineLoop) as runner:
            runner.run(test(tmp_path))

    return run


async def submit(world, **spec):
    manifest = manifests.with_template(
        {"command": ["train", "${trialParameters.x}"]}, algorithm={"algorithmName": "random"}, **spec
    )
    key = ExperimentKey.of(world.documents.submit(manifests.experiment(manifest)))
    await world.restart()
    return key


@simulated
async def test_a_trial_whose_creation_seemed_to_fail_may_turn_up_during_the_retry(tmp_path):
    async with simulation(tmp_path, like_a_cluster=True, queued=False) as world:
        key = await submit(world)
        creation = await world.step_until("documents.create_trial")
        await world.step(creation)
        late_wake = world.calls[-1]
        await world.fail(creation, OUTAGE)
        await world.pass_time(1)
        retry = await world.step_until("GetSuggestions", but=[late_wake])
        await world.step_until(but=[retry])
        await world.step_until()

        status = world.documents.stored_experiments[key].status
        assert (status.state, status.trials_running) == ("Running", 2)


@simulated
async def test_unfinished_trials_are_resumed_although_the_first_reading_of_them_fails(tmp_path):
    async with simulation(tmp_path, like_a_cluster=False, queued=False) as world:
        key = await submit(world)
        await world.step_until("workloads.start")
        await world.restart()
        await world.fail(await world.step_until("documents.trials"), OUTAGE)
        for _ in range(2):
            await world.pass_time(1)
        await world.step_until()

        assert world.documents.stored_experiments[key].status.trials_running == 2
