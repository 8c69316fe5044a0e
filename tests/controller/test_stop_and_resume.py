"""Under every algorithm, a search that is stopped and resumed at any moment runs what it would have run."""

from random import Random

import pytest

from tests.controller.searches import algorithm, simulated_search, whole
from tunery.controller.rules.timing import seconds_left
from tunery.errors import TemporaryError
from tunery.spec.model.trial import PARENT_LABEL
from tunery_algorithms.registry import built_in_names

ARCHITECTURES = {
    "parameters": [],
    "nasConfig": {
        "graphConfig": {"numLayers": 3, "inputSizes": [8], "outputSizes": [2]},
        "operations": [{"operationType": "convolution", "parameters": [whole("filter_size", 4)]}],
    },
}
SETTINGS = {
    "hyperband": {"resource_name": "y", "r_l": 4, "eta": 2},
    "pbt": {"suggestion_trial_dir": "/checkpoint", "n_population": 5, "truncation_threshold": 0.2},
    "enas": {"controller_hidden_size": 2, "controller_train_steps": 1},
}
SPECS = {"grid": {"parameters": [whole("x", 7)]}, "enas": ARCHITECTURES, "darts": ARCHITECTURES}


def course(trials):
    places = {each.name: each.index for each in trials}
    parents = (places.get((each.spec.labels or {}).get(PARENT_LABEL)) for each in trials)
    return [(each.parameters, each.metrics, parent) for each, parent in zip(trials, parents, strict=True)]


@pytest.mark.parametrize("name", built_in_names())
@simulated_search
async def test_no_point_member_or_promotion_is_lost(search, name):
    seed = {} if name == "darts" else {"random_state": 1}
    spec = {
        "algorithm": algorithm(name, **seed, **SETTINGS.get(name, {})),
        "parameters": [whole("x", 1000), whole("y", 4)],
        "maxTrialCount": 12 if name in ("hyperband", "pbt") else 8,
        **SPECS.get(name, {}),
    }
    await search.submit("plain", **spec)
    expected, ending = course(await search.finish()), search.reason
    if name == "hyperband":
        assert len({point["x"] for point, *_ in expected}) < len(expected), "nothing is promoted"

    await search.submit("stopped", **spec)
    world, random = search.world, Random(name)

    async def stop_and_resume(steps):
        for _ in range(steps):
            if world.calls:
                await world.step(world.calls[0])
        search.edit(desired_state="Stopped")
        await search.settle()
        if random.random() < 0.3:
            await world.restart()
        search.edit(desired_state=None)

    await stop_and_resume(random.randrange(40))
    await stop_and_resume(1000)
    while await search.end_a_trial():
        await stop_and_resume(random.randrange(40))

    assert (course(search.trials), search.reason) == (expected, ending)
    assert any(each.status.attempt for each in search.trials)


@simulated_search
async def test_a_longer_time_limit_runs_the_trials_that_the_first_one_cut_short(search):
    await search.submit(
        algorithm=algorithm("grid"), parameters=[whole("x", 4)], maxTrialCount=4, maxDuration="1m"
    )
    await search.end_a_trial()
    await search.settle()
    await search.world.pass_time(60)
    await search.settle()
    assert (search.reason, search.experiment.status.trials_interrupted) == ("ExperimentMaxDurationReached", 3)

    search.edit(max_duration="2m", parallel_trial_count=1)
    await search.settle()
    await search.world.pass_time(1)
    await search.settle()
    assert [each.status.state for each in search.trials] == ["Succeeded", "Running", "Killed", "Killed"]
    assert [each.status.state for each in await search.finish()] == ["Succeeded"] * 4


@simulated_search
async def test_the_time_limit_counts_neither_waiting_nor_the_time_without_a_controller(search):
    world, ensure = search.world, search.world.services.ensure

    async def unavailable(experiment):
        raise TemporaryError("its pod cannot be scheduled")

    world.services.ensure = unavailable
    await search.submit(maxDuration="1m")
    await search.settle()
    await world.pass_time(600)
    world.services.ensure = ensure
    await world.pass_time(10)
    await search.settle()
    await world.pass_time(20)
    assert seconds_left(search.experiment, world.clock.now()) == 40

    await world.kill()
    world.last_active = world.clock.now()
    await world.pass_time(600)
    await world.restart()
    await search.settle()
    assert seconds_left(search.experiment, world.clock.now()) == 40
    assert search.experiment.status.trials_running == 2

    world.last_active = "2999-01-01T00:00:00Z"
    await world.restart()
    await search.settle()
    assert seconds_left(search.experiment, world.clock.now()) == 40
