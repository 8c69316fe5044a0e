"""`tunery serve db-manager` and `tunery db`, and the documented ways to back up."""

import os
import subprocess

import pytest

from tests.support.databases import SqliteDatabase, shared_server
from tests.support.db_manager_client import Client, fails, losses, managing
from tests.support.processes import serving, tunery
from tests.support.waiting import eventually
from tunery.db_manager import maintenance
from tunery.db_manager.url import DatabaseUrl
from tunery.errors import InvalidInput, NotFound, Refused
from tunery.rpc.channel import open_channel


async def test_katibs_variables_configure_the_service_and_no_password_is_logged(mariadb, tmp_path):
    mariadb.sql("CREATE USER katib IDENTIFIED BY 'hunter2@/%41'", f"GRANT ALL ON {mariadb.name}.* TO katib")
    variables = os.environ | {
        "DB_NAME": "mysql",
        "DB_USER": "katib",
        "DB_PASSWORD": "hunter2@/%41",
        "KATIB_MYSQL_DB_HOST": "127.0.0.1",
        "KATIB_MYSQL_DB_PORT": str(mariadb.server.port),
        "KATIB_MYSQL_DB_DATABASE": mariadb.name,
        "SKIP_DB_INITIALIZATION": "true",
        "TUNERY_LOG_LEVEL": "debug",
    }
    log = tmp_path / "log"
    with log.open("w") as output, serving("db-manager", env=variables, stderr=output) as served:
        async with open_channel(served.address) as channel:
            assert "SKIP_DB_INITIALIZATION" in await Client(channel).why_unavailable()
            assert "went from version 0 to" in tunery("db", "migrate", env=variables).stdout
            await eventually(Client(channel).serving, "the tables to be found")
            await Client(channel).report("t", losses([1]))
        served.process.terminate()
        assert served.process.wait() == 0
    assert mariadb.sql("SELECT value FROM observation_logs") == [("1",)]
    assert "hunter2" not in log.read_text()
    assert "Traceback" not in log.read_text()


def test_what_waiting_cannot_fix_ends_the_service_before_it_listens(sqlite, tmp_path):
    (tmp_path / "notes").write_text("This is a text file, and it stays one.\n")
    sqlite.sql("CREATE TABLE tunery_migrations AS SELECT 99 AS version")
    for url, problem in (
        ("mysql://me:hunter2@127.0.0.1", "must end in one database name"),
        (f"sqlite://{tmp_path}/notes", "file is not a database"),
        (f"sqlite://{tmp_path}/notes/metrics.db", "cannot use the SQLite database"),
        (sqlite.url, "from a newer Tunery"),
    ):
        done = tunery("serve", "db-manager", "--listen", "127.0.0.1:0", env=os.environ | {"TUNERY_DB": url})
        assert done.returncode == 2
        assert done.stderr.startswith("error: ")
        assert problem in done.stderr
        assert "hunter2" not in done.stderr


async def prune(database, listing, days=7, delete=True):
    leftovers, _ = await maintenance.prune(DatabaseUrl.parse(database.url), listing, days, delete=delete)
    return {each.trial: each.points for each in leftovers}


async def test_pruning_takes_only_what_is_unlisted_and_idle(manager, database):
    for trial in ("kept", "Kept", "in-a-table", "gone"):
        await manager.report(trial, losses([1, 2], time="0001-01-01T00:00:00Z"))
    await manager.report("recent-point", losses([1], time=""))
    await manager.open("never-wrote")
    await manager.purge(*(tombstones := [f"purged-{number}" for number in range(250)]))
    database.sql("UPDATE tunery_trials SET touched_at = 0")
    await manager.report("recent-write", losses([1]))
    await manager.purge("just-purged")

    listing = b"trial.kubeflow.org/kept\r\n\nteam   in-a-table   Succeeded\n"
    doomed = {"Kept": 2, "gone": 2, "never-wrote": 0} | dict.fromkeys(tombstones, 0)
    assert await prune(database, listing, delete=False) == doomed
    assert await prune(database, listing.decode().encode("utf-16"), delete=False) == doomed
    assert await prune(database, listing) == doomed
    assert await prune(database, listing) == {}
    assert await manager.values("kept") + await manager.values("Kept") == ["1", "2"]
    await manager.report("purged-249", losses([1]))
    with fails("FAILED_PRECONDITION"):
        await manager.report("just-purged", losses([1]))
    assert set(await prune(database, listing, days=0)) == {
        "recent-point",
        "recent-write",
        "just-purged",
        "purged-249",
    }


@pytest.mark.parametrize("listing", [b"", b" \n", b'["kept"]', b"\x1f\x8b\x08kept"])
async def test_a_list_that_would_doom_every_trial_by_mistake_is_refused(sqlite, listing):
    with pytest.raises(InvalidInput, match="--keep"):
        await prune(sqlite, listing)


async def test_a_list_that_names_no_stored_trial_is_refused_and_a_csv_file_is_understood(sqlite):
    async with managing(sqlite.url) as manager:
        await manager.report("live", losses([1]))
    with pytest.raises(InvalidInput, match=f"names no trial of {sqlite.url}, such as live"):
        await prune(sqlite, b"trial.kubeflow.org/of-a-cluster\n", days=0)
    assert await prune(sqlite, b'trial,state\n"live",Succeeded\n', days=0) == {}
    assert await prune(sqlite, b"none\n", days=0) == {"live": 1}


async def test_maintenance_does_not_create_or_migrate_a_database_by_the_way(sqlite):
    with pytest.raises(NotFound, match="there is no database"):
        await prune(sqlite, b"kept")
    assert not sqlite.path.exists()
    sqlite.sql("CREATE TABLE other (a)")
    with pytest.raises(NotFound, match="no table observation_logs"):
        await maintenance.widen_ids(DatabaseUrl.parse(sqlite.url))
    sqlite.sql("CREATE TABLE observation_logs (a)")
    with pytest.raises(Refused, match="tunery db migrate"):
        await prune(sqlite, b"kept")


async def test_the_prune_command_deletes_only_when_told_to(sqlite):
    async with managing(sqlite.url) as manager:
        await manager.report("gone", losses([1, 2]))
        command = ("db", "prune", "--db", sqlite.url, "--keep", "-", "--idle-days", "0")
        await manager.report("kept", losses([1]))
        unnamed = tunery("db", "prune", "--keep", "-", "--delete", input="kept\n")
        assert (unnamed.returncode, "name the database with --db" in unnamed.stderr) == (2, True)
        done = tunery(*command, input="kept\n")
        assert (done.stdout, done.stderr) == (
            "gone\t2\n",
            f"With --delete, this would delete trials: 1, points: 2, from {sqlite.url}\n",
        )
        assert await manager.get("gone")
        assert tunery(*command, "--delete", input="kept\n").returncode == 0
        assert not await manager.get("gone")
    assert "already 64 bits wide" in tunery("db", "widen-ids", "--db", sqlite.url).stdout


def back_up_sqlite(source, folder):
    source.sql(f"VACUUM INTO '{folder}/backup.db'")
    return SqliteDatabase(folder / "backup.db")


def back_up_postgresql(source, folder):
    server, dump = source.server, folder / "katib.dump"
    target = server.new_database()
    subprocess.run([server.tool("pg_dump"), "--format=custom", "--file", dump, source.url], check=True)
    subprocess.run([server.tool("pg_restore"), "--no-owner", "--dbname", target.url, dump], check=True)
    return target


@pytest.mark.parametrize("back_up", [back_up_sqlite, back_up_postgresql])
async def test_a_backup_taken_while_serving_holds_points_and_cursors_of_one_moment(sqlite, tmp_path, back_up):
    source = sqlite if back_up is back_up_sqlite else shared_server("postgresql").new_database()
    async with managing(source.url) as manager:
        await manager.report("t", losses([0]))
        await manager.open("t", attempt=1)
        await manager.append("t", "", "a", losses([1]), attempt=1)
        restored = back_up(source, tmp_path)
        await manager.append("t", "a", "b", losses([2]), attempt=1)
    async with managing(restored.url) as manager:
        assert await manager.append("t", "b", "c", losses([3]), attempt=1) == (False, "a")
        await manager.append("t", "a", "c", losses([2, 3]), attempt=1)
        assert await manager.values("t") == ["1", "2", "3"]
