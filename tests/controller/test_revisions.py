"""A revision reaches the controller at any moment, and the controller crashes at any later one."""

import asyncio
import random
from dataclasses import replace

import pytest

from tests.controller.simulation import InlineLoop, simulation
from tests.support import manifests
from tunery.backends.resubmission import edited
from tunery.controller.backend import ExperimentKey, Phase
from tunery.controller.rules.experiment_rules import is_finished
from tunery.metrics.source import Point
from tunery.spec.submission import Revise


def grid(program, values, wish=None):
    parameter = {"name": "x", "parameterType": "discrete", "feasibleSpace": {"list": values}}
    manifest = manifests.with_template(
        {"command": [program, "${trialParameters.x}"]},
        algorithm={"algorithmName": "grid"},
        parameters=[parameter],
        parallelTrialCount=2,
        maxTrialCount=9,
    )
    return replace(manifests.load(manifest).choose(), revise=wish)


def command(trial):
    return trial.spec.run_spec["spec"]["template"]["spec"]["containers"][0]["command"]


async def advance(world, key, rng, steps):
    """The old program's losses are the lower ones."""
    for _ in range(steps):
        live = [run for run in world.workloads.runs if run.is_live]
        if live and rng.random() < 0.1:
            run = rng.choice(live)
            program, x = command(world.documents.stored_trials[run.key])
            run.points.append(Point(world.clock.now(), "loss", str(int(x) + 100 * (program == "new"))))
            run.phase, run.exit_code = Phase.SUCCEEDED, 0
        elif world.calls:
            await world.step(rng.choice(world.calls))
        elif is_finished(world.documents.stored_experiments[key]):
            return
        else:
            await world.pass_time(1)


async def search(folder, seed, answer):
    rng = random.Random(seed)
    async with simulation(folder, like_a_cluster=bool(seed % 2), queued=False) as world:
        key = ExperimentKey.of(world.documents.submit(grid("old", [2, 3, 4]).experiment))
        await world.restart()
        await advance(world, key, rng, seed * 15)
        stored = world.documents.stored_experiments[key]
        world.documents.edit(key, **dict(edited(stored, grid("new", [1, 2, 3], Revise(answer))).spec))
        await advance(world, key, rng, rng.randrange(60))
        if seed % 3:
            await world.restart()
        await advance(world, key, rng, 5000)
        return world.documents.stored_experiments[key], list(world.documents.stored_trials.values())


@pytest.mark.parametrize("answer", ["Compete", "Exclude"])
@pytest.mark.parametrize("seed", range(14))
def test_each_cell_counts_once_and_each_trial_records_the_revision_that_it_ran(tmp_path, seed, answer):
    with asyncio.Runner(loop_factory=InlineLoop) as runner:
        experiment, trials = runner.run(search(tmp_path, seed, answer))

    counted = [each for each in trials if each.competes]
    best = min(counted, key=lambda each: float(each.metrics["loss"]))
    assert is_finished(experiment)
    assert all(command(each)[0] == ["old", "new"][each.revision - 1] for each in trials)
    assert sorted(x for each in counted if (x := each.parameters["x"]) != "4") == ["1", "2", "3"]
    assert answer == "Compete" or {each.revision for each in counted} == {2}
    assert experiment.status.current_optimal_trial.best_trial_name == best.name
    assert sum(each.kind == "Revision" for each in experiment.status.changes or ()) <= 1
