"""The curves that reach an algorithm, through the real controller, transport and suggestion service."""

import pytest

from tests.controller.simulation import simulation
from tests.controller.test_outages import simulated
from tests.support import manifests
from tunery.controller.backend import Phase
from tunery.metrics.source import Point
from tunery_algorithms.samplers.bayesian import BayesianOptimization

AUTO = {"earlyStopping": {"algorithmName": "auto"}}


async def curves_seen(folder, **spec):
    """Of two trials one ends, and then one more after a crash. What the algorithm is shown each time."""
    seen = []

    def candidates(self, *_):
        seen.append(sorted(each.trial.curve for each in self.history))
        return ()

    async def settle():
        for _ in range(3):
            await world.step_until()
            await world.pass_time(1)
        await world.step_until()

    def train(run, *losses, ends):
        run.points += [Point("2030-01-01T00:00:00Z", "loss", str(loss)) for loss in losses]
        if ends:
            run.phase, run.exit_code = Phase.SUCCEEDED, 0

    space = [{"name": "x", "parameterType": "double", "feasibleSpace": {"min": 0, "max": 1}}]
    template = {"command": ["train", "${trialParameters.x}"]}
    spec |= {"algorithm": {"algorithmName": "bayesianoptimization"}, "maxTrialCount": 9}
    manifest = manifests.with_template(template, parameters=space, parallelTrialCount=2, **spec)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(BayesianOptimization, "candidates", candidates)
        async with simulation(folder, like_a_cluster=True, queued=False) as world:
            world.documents.submit(manifests.experiment(manifest))
            await world.restart()
            await settle()
            first, second = world.workloads.runs
            train(second, 5, 4.5, ends=False)
            await settle()
            train(first, 4, 3, 3.5, 2, 1, 1.5, 0.5, ends=True)
            await settle()
            await world.restart()
            await settle()
            train(second, 4.25, ends=True)
            await settle()
    return seen[2:]


@simulated
async def test_the_curves_of_running_and_ended_trials_are_sent_also_after_a_crash(tmp_path):
    ended = (4, 3, 3, 2, 1)
    assert await curves_seen(tmp_path, **AUTO) == [[ended, (5, 4.5)], [(), ended, (5, 4.5, 4.25)]]


@simulated
async def test_no_curve_is_sent_to_an_algorithm_that_wants_none(tmp_path):
    assert await curves_seen(tmp_path) == [[(), ()], [(), (), ()]]
