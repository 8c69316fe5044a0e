import asyncio
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from tests.support.cluster_manifests import experiment
from tests.support.databases import new_database
from tests.support.db_manager_client import managing
from tests.support.kubernetes_objects import experiment_and_trial
from tunery.controller.backend import Backend
from tunery.controller.remote import points
from tunery.controller.remote.collection import Collection
from tunery.controller.remote.points import PointStore
from tunery.errors import TemporaryError
from tunery.spec.model.status import Progress, TrialStatus
from tunery.spec.model.trial import EarlyStoppingRule
from tunery_proto import observations_pb2 as pb


def losses(second, **by_step):
    return [
        (f"2020-01-31T12:00:0{second}Z", "loss", str(value), int(step[1:])) for step, value in by_step.items()
    ]


async def test_early_stopping_sees_one_curve_without_the_steps_that_were_repeated(tmp_path):
    trial = experiment_and_trial(experiment())[1]
    trial = trial.model_copy(update={"status": TrialStatus(attempt=1, progress=Progress())})
    rules = [EarlyStoppingRule(name="loss", value="0.5", comparison="greater", start_step=4)]
    async with managing(new_database("sqlite", tmp_path).url) as manager:

        async def address():
            return manager.address

        backend = Backend(None, None, SimpleNamespace(db_manager=address))
        store = PointStore(backend)
        collection = Collection(store, trial.name, backend.clock)

        async def is_stopped():
            return bool(await collection.cause_to_stop(trial, rules, only_reported=False))

        await manager.append(trial.name, "", "a", losses(0, s1=0.9, s2=0.8, s3=0.1))
        await collection.start(trial)
        assert not await is_stopped()
        await manager.append(trial.name, "", "a", losses(1, s3=0.7), attempt=1)
        assert not await is_stopped()
        await manager.append(trial.name, "a", "b", losses(2, s4=0.6), attempt=1)
        assert await is_stopped()
        await store.close()


async def test_scoring_has_a_time_limit_for_each_page_and_none_for_all(monkeypatch):
    trial = experiment_and_trial(experiment())[1]
    name, stalls = trial.spec.objective.objective_metric_name, False

    class Pages:
        def __init__(self, _request):
            """It takes no timeout."""

        async def __aiter__(self):
            for value in "321":
                yield pb.ReadPointsReply(points=[{"metric": {"name": name, "value": value}}])
            if stalls:
                await asyncio.Future()

        def cancel(self):
            pass

    store = PointStore(Backend(None, None, None))
    first_page = AsyncMock(return_value=pb.ReadPointsReply())
    store.stub = AsyncMock(return_value=SimpleNamespace(ReadFirstPage=first_page, ReadPoints=Pages))

    assert (await store.scored(trial))[0].result.evaluations == 3
    stalls = True
    monkeypatch.setattr(points, "CALL_TIMEOUT", 0)
    with pytest.raises(TemporaryError, match="has sent no points"):
        await store.scored(trial)
