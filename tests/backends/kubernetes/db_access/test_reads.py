"""What a user reads at the DB manager's HTTP port. tests/cluster/test_teams.py goes through a real proxy."""

import json
from contextlib import aclosing
from types import SimpleNamespace

import pytest
from aiohttp.test_utils import TestClient, TestServer

from tests.support.db_manager_client import NOON, losses, managing
from tunery.backends.kubernetes.db_access.reads import reads_app
from tunery.backends.kubernetes.objects.ports import TRIAL_UID_HEADER
from tunery.db_manager.admission import Admission
from tunery.db_manager.databases import open_database
from tunery.db_manager.monitor import Monitor
from tunery.db_manager.servicers import ObservationsServicer
from tunery.db_manager.store import Store
from tunery.db_manager.url import DatabaseUrl

TRIAL = "/namespaces/team/trials/t"
UID = {TRIAL_UID_HEADER: "uid-1"}


class Owners:
    async def in_namespace(self, namespace, name):
        return SimpleNamespace(uid="uid-1") if (namespace, name) == ("team", "t") else None


@pytest.fixture
async def user(tmp_path):
    url = f"sqlite:///{tmp_path}/points.db"
    async with managing(url) as manager:
        await manager.report("t", [(NOON, "acc", "0.5", 0), *losses([3, "nan", 1]), (NOON, "acc", "1", 500)])
    async with (
        aclosing(open_database(DatabaseUrl.parse(url))) as database,
        aclosing(Monitor(database, initialize=False)) as monitor,
        aclosing(Store(database, monitor)) as store,
    ):
        await monitor.check(strict=True)
        application = reads_app(ObservationsServicer(store, Admission()), Owners(), lambda: None)
        async with TestClient(TestServer(application)) as client:
            yield client


async def test_points_come_with_their_steps_and_a_last_line_that_says_they_are_whole(user):
    answer = await user.get(f"{TRIAL}/points", headers=UID)
    page, end = map(json.loads, (await answer.text()).splitlines())
    assert [step for _, _, _, step, *_ in page] == [0, None, None, None, 500]
    assert end is None


@pytest.mark.parametrize(("metric", "curve"), [("acc", [[0, 0.5], [500, 1]]), ("loss", [[1, 3], [3, 1]])])
async def test_a_curve_numbers_points_without_a_step_by_their_order(user, metric, curve):
    answer = await user.get(f"{TRIAL}/curve", params={"metric": metric, "points": 10}, headers=UID)
    assert await answer.json() == curve


@pytest.mark.parametrize("headers", [{}, {TRIAL_UID_HEADER: "uid-2"}])
@pytest.mark.parametrize("what", ["points", "curve", "output"])
async def test_nothing_is_read_without_the_trials_uid(user, what, headers):
    assert (await user.get(f"{TRIAL}/{what}", headers=headers)).status == 403
