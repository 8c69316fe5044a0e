"""What the controller saves where trials end together."""

from tests.controller.simulation import simulation
from tests.controller.test_outages import simulated, submit
from tunery.controller.backend import Phase
from tunery.metrics.source import Point


def succeed(world, run):
    objective = world.documents.stored_trials[run.key].spec.objective
    run.points.append(Point("2030-01-01T00:00:00Z", objective.objective_metric_name, "1"))
    run.phase, run.exit_code = Phase.SUCCEEDED, 0
    world.announce(run.key)


async def one_scored_and_one_held(world):
    x = {"name": "x", "parameterType": "double", "feasibleSpace": {"min": "0", "max": "1"}}
    await submit(world, parameters=[x], maxTrialCount=9, parallelTrialCount=2)
    await world.step_until()
    first, second = world.workloads.runs
    succeed(world, first)
    held = await world.step_until("AppendAndRead")
    succeed(world, second)
    await world.step_until(but=[held])
    assert len(world.documents.stored_trials) == 2
    return held


@simulated
async def test_the_next_suggestion_waits_for_a_trial_that_is_being_scored(tmp_path):
    async with simulation(tmp_path, like_a_cluster=False, queued=False) as world:
        await one_scored_and_one_held(world)

        await world.step_until()

        assert len(world.documents.stored_trials) == 4


@simulated
async def test_it_does_not_wait_for_one_whose_scoring_takes_long(tmp_path):
    async with simulation(tmp_path, like_a_cluster=False, queued=False) as world:
        held = await one_scored_and_one_held(world)

        await world.pass_time(0.2)
        await world.step_until(but=[held])

        assert len(world.documents.stored_trials) == 3


@simulated
async def test_a_trial_that_has_ended_at_its_first_look_is_not_run_again_after_a_crash(tmp_path):
    async with simulation(tmp_path, like_a_cluster=False, queued=False) as world:
        await submit(world)
        await world.step(await world.step_until("workloads.start"))
        [run] = world.workloads.runs
        succeed(world, run)

        await world.step_until("AppendAndRead")
        assert world.documents.stored_trials[run.key].status.state == "Created"
        await world.restart()
        await world.step_until()

        status = world.documents.stored_trials[run.key].status
        assert (status.state, status.launched, bool(status.start_time)) == ("Succeeded", True, True)
        assert [each.key for each in world.workloads.runs].count(run.key) == 1
