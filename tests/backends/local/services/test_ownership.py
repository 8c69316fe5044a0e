"""Homes that share a database: originals, copies and moved ones."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.databases import SERVERS, new_database
from tests.support.db_manager_client import losses, managing
from tests.support.projects import Project
from tunery.backends.local.client.commands import LocalClient
from tunery.backends.local.client.reader import LocalReader
from tunery.backends.local.services.ownership import Claim, Ownership, claim_of, is_in_place
from tunery.backends.local.store.database import trials_that_may_use
from tunery.backends.local.store.home import Home
from tunery.backends.local.store.state import StateFile
from tunery.db_manager.maintenance import prune
from tunery.db_manager.owners import Owner
from tunery.db_manager.url import DatabaseUrl
from tunery.errors import InvalidInput, NotFound, Refused, TemporaryError

STORED = Path(__file__).parents[1] / "stored/0.1.0/home"
OWNER = Owner("gpu-1", "/a/.tunery", "demo", device=1, inode=10, prefixes=[])


@pytest.mark.parametrize(
    ("differs", "claim"),
    [
        ({}, Claim.OWNER),
        ({"home": "/renamed"}, Claim.OWNER),
        ({"host": "another-nfs-client", "device": 2}, Claim.OWNER),
        ({"inode": 11}, Claim.SUCCESSOR),
        ({"home": "/other-disk", "device": 2}, Claim.SUCCESSOR),
        ({"home": "/copy-of-a-moved-one", "inode": 11}, Claim.COPY),
        ({"host": "laptop", "inode": 11}, Claim.COPY),
    ],
)
def test_a_folder_is_told_from_its_copies(differs, claim):
    here = OWNER._replace(**differs)
    assert claim_of(here, OWNER, owner_is_still_there=False) is claim
    assert claim_of(here, OWNER, owner_is_still_there=True) is Claim.COPY


def old_home(path, db=None):
    """One of Tunery 0.1, which recorded no owner."""
    home = Home(shutil.copytree(STORED, path / ".tunery"))
    with closing(StateFile(home.folder("finished").state)) as state:
        state.put_placement(state.placement()._replace(workdir=str(path), db=db))
        return home, state.trial_names()[0]


async def writes_to(home, url):
    folder = home.folder("finished")
    with closing(StateFile(folder.state)) as state:
        return (await Ownership(folder, state, url, print).db_manager_variables())["TUNERY_DB"]


async def values(home, trial, db=None):
    return [point.value async for point in LocalReader(home, db).points(trial)]


@pytest.mark.parametrize("kind", ["sqlite", *SERVERS])
async def test_an_original_keeps_the_database_and_its_copy_takes_the_points_home(tmp_path, kind):
    url = new_database(kind, tmp_path).url
    original, trial = old_home(tmp_path / "original", str(DatabaseUrl.parse(url)))
    async with managing(url) as manager:
        await manager.report(trial, losses([7, 8]))
    copy = Home(shutil.copytree(original.path, tmp_path / "copy"))

    assert await writes_to(copy, url) == f"sqlite://{copy.default_db}"
    assert await writes_to(original, url) == url
    assert await values(copy, trial, url) == await values(original, trial, url) == ["7", "8"]

    pruned = await prune(DatabaseUrl.parse(url), b"none", 0, delete=True)
    assert (pruned.leftovers, [home.partition(":")[2] for home in pruned.homes]) == ([], [str(original.path)])
    with pytest.raises(InvalidInput, match="--lost-home: elsewhere owns nothing"):
        await prune(DatabaseUrl.parse(url), b"none", 0, delete=True, lost_homes=["elsewhere"])
    lost = {"delete": True, "lost_homes": pruned.homes, "exists": is_in_place}
    assert (await prune(DatabaseUrl.parse(url), b"none", 0, **lost)).leftovers == []
    shutil.rmtree(original.path)
    pruned = await prune(DatabaseUrl.parse(url), b"none", 0, **lost)
    assert ([each.trial for each in pruned.leftovers], pruned.homes) == ([trial], [])
    assert await values(copy, trial) == ["7", "8"]


async def test_another_database_under_the_same_name_is_refused(tmp_path):
    database = new_database("sqlite", tmp_path)
    home, trial = old_home(tmp_path, database.url)
    await writes_to(home, database.url)
    database.path.unlink()
    async with managing(database.url) as manager:
        await manager.report(trial, losses([1]))
        for use in (values(home, trial), LocalClient(home).delete("finished")):
            with pytest.raises(Refused, match="another database than the one it was run with"):
                await use
        with pytest.raises(TemporaryError, match="another database"):
            await writes_to(home, database.url)
        assert await manager.values(trial) == ["1"]
    assert not (await LocalReader(home).experiment("finished")).metadata.deletion_timestamp


async def test_reading_names_a_missing_database_and_makes_none(tmp_path):
    home, trial = old_home(tmp_path)
    home.default_db.unlink()
    with pytest.raises(NotFound, match=f"there is no database at {home.default_db}"):
        await values(home, trial)
    assert not list(home.path.glob("metrics.db*"))


async def test_pruning_a_homes_own_database_keeps_its_trials(tmp_path):
    home, _ = old_home(tmp_path)
    url = DatabaseUrl("sqlite", str(home.default_db))
    async with managing(str(url)) as manager:
        await manager.report("gone", losses([1]))
    pruned = await prune(url, b"none", 0, delete=False, local_trials=trials_that_may_use(url))
    assert [each.trial for each in pruned.leftovers] == ["gone"]


def test_copies_are_run_and_deleted_without_harm_and_the_moved_original_deletes_its_own(project):
    database = project.folder / "shared.db"
    project.env["TUNERY_DB"] = f"sqlite://{database}"

    def rows(table="observation_logs"):
        with closing(sqlite3.connect(database)) as connection:
            return connection.execute(f"SELECT * FROM {table}").fetchall()

    project.write(maxTrialCount=1).run()
    before = rows(), rows("tunery_streams")
    resumed = Project(project.folder / "resumed")
    resumed.env = project.env
    shutil.copytree(project.home, resumed.home)
    shutil.copytree(project.home, project.folder / "deleted")
    project.home.rename(project.folder / "moved")

    project.tunery("delete", "demo", "--home", "deleted")
    assert resumed.write(maxTrialCount=2).run()["status"]["trialsSucceeded"] == 2
    assert (rows(), rows("tunery_streams")) == before
    assert len(before[0]) == 1
    project.tunery("delete", "demo", "--home", "moved")
    assert (rows(), len(rows("tunery_streams"))) == ([], 1)
