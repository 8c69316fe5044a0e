"""Databases that someone else has filled: Katib, an interrupted replica, or another version of Tunery."""

import asyncio
import shutil
import subprocess
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, closing
from pathlib import Path

import pytest

from tests.support.databases import SERVERS, new_database, shared_server
from tests.support.db_manager_client import NOON, fails, losses, managing, reported
from tests.support.processes import TUNERY
from tests.support.waiting import eventually
from tunery.db_manager import maintenance, monitor, schema
from tunery.db_manager.databases import open_database
from tunery.db_manager.databases.interface import INDEX
from tunery.db_manager.schema import LATEST, add_columns
from tunery.db_manager.url import DatabaseUrl
from tunery.errors import Refused

INSERT = "INSERT INTO observation_logs (trial_name, time, metric_name, value) VALUES"
OLD_POINTS = [("0001-01-01T00:00:00Z", "loss", "0"), (NOON, "loss", "1"), (NOON, "Loss", "2")]


def fill_as_katib(database):
    postgresql = database.server.kind == "postgresql"
    key, time = ("SERIAL", "TIMESTAMP(6)") if postgresql else ("INT AUTO_INCREMENT", "DATETIME(6)")
    database.sql(
        f"""CREATE TABLE observation_logs (trial_name VARCHAR(255) NOT NULL, id {key} PRIMARY KEY,
        time {time}, metric_name VARCHAR(255) NOT NULL, value TEXT NOT NULL)""",
        f"""{INSERT} ('old', '2020-01-31 12:00:00', 'loss', '1'), ('old', '2020-01-31 12:00:00', 'Loss', '2'),
        ('old', '0001-01-01 00:00:00', 'loss', '0'), ('OLD', '2020-01-31 12:00:00', 'loss', '3'),
        ('old ', '2020-01-31 12:00:00', 'loss', '4')""",
    )
    return database


@pytest.fixture
def katibs(remote):
    return fill_as_katib(remote)


def versions(database):
    return [version for (version,) in database.sql("SELECT version FROM tunery_migrations ORDER BY 1")]


async def migrated(database):
    # Tunery 0.1 refuses a database that records a higher version.
    await eventually(lambda: versions(database) == [1, 2], "the migrations")
    database.sql("SELECT step, origin FROM observation_logs")
    if database.url.startswith("postgresql"):
        assert database.sql(f"SELECT indisvalid FROM pg_index WHERE indexrelid = '{INDEX}'::regclass") == [
            (True,)
        ]
    elif database.url.startswith("mysql"):
        assert database.sql(f"SHOW INDEX FROM observation_logs WHERE Key_name = '{INDEX}'")


async def test_katibs_rows_are_served_exactly_and_katib_can_still_use_its_table(katibs):
    async with managing(katibs.url) as manager:
        assert await manager.get("old") == OLD_POINTS
        await migrated(katibs)
        assert await manager.values("old", metric_name="loss") == ["0", "1"]
        await manager.delete("OLD")
        await manager.purge("old ")
        await manager.report("old", [("0001-01-01T00:00:00Z", "😀", "5")])
        katibs.sql(f"{INSERT} ('old', '2021-01-01 00:00:00', 'loss', '6')")
        assert await manager.values("old") == ["0", "5", "1", "2", "6"]
    zero = "SELECT value FROM observation_logs WHERE time = '0001-01-01 00:00:00' ORDER BY id"
    assert katibs.sql(zero) == [("0",), ("5",)]


async def test_replicas_that_start_at_once_migrate_once(katibs):
    for database in (katibs, katibs.server.new_database()):
        async with AsyncExitStack() as stack:
            await asyncio.gather(*(stack.enter_async_context(managing(database.url)) for _ in range(3)))
            await migrated(database)


async def test_processes_that_create_one_sqlite_file_at_once_all_succeed(tmp_path):
    database = new_database("sqlite", tmp_path / "new" / "folder")
    command = [*TUNERY, "db", "migrate", "--db", database.url]
    processes = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(4)]
    assert [process.wait() for process in processes] == [0] * 4
    for number in range(20):  # Threads start much closer together than processes do.
        url = DatabaseUrl.parse(f"sqlite://{tmp_path}/{number}.db")
        assert {after for _, after in await asyncio.gather(*map(maintenance.migrate, [url] * 4))} == {LATEST}


@pytest.mark.parametrize(
    "undo",
    [
        ["DELETE FROM tunery_migrations WHERE version = 2"],
        ["ALTER TABLE observation_logs DROP COLUMN origin"],
        ["DELETE FROM tunery_migrations", "DROP TABLE tunery_streams"],
    ],
)
async def test_a_migration_that_stopped_half_way_is_finished(database, undo):
    await maintenance.migrate(DatabaseUrl.parse(database.url))
    database.sql(*undo)
    async with managing(database.url) as manager:
        assert await manager.open("t") == ""
        await migrated(database)


async def test_calls_work_while_the_index_is_built_and_a_killed_build_is_redone():
    database = fill_as_katib(shared_server("postgresql").new_database())
    building = "FROM pg_stat_activity WHERE query LIKE 'CREATE INDEX%' AND wait_event_type = 'Lock'"
    async with aclosing(open_database(DatabaseUrl.parse(database.url))) as opened:
        await add_columns(opened)
    slow = await database.server.connect(database.name)
    await slow.execute(f"BEGIN; {INSERT} ('slow', now(), 'loss', '1')")
    async with managing(database.url) as manager:
        await eventually(lambda: database.sql(f"SELECT 1 {building}"), "the build to wait for the writer")
        await manager.open("t")
        await manager.append("t", "", "a", losses([1]))
        assert await manager.get("old") == OLD_POINTS
        database.sql(f"SELECT pg_terminate_backend(pid, 60000) {building}")
    await slow.close()
    assert versions(database) == [1]
    async with managing(database.url):
        await migrated(database)


async def test_a_database_from_a_newer_version_is_refused_untouched(database):
    database.sql("CREATE TABLE tunery_migrations (version INT)", "INSERT INTO tunery_migrations VALUES (99)")
    before = getattr(database, "path", None) and database.path.read_bytes()
    with pytest.raises(Refused, match="schema version 99, from a newer Tunery"):
        await maintenance.migrate(DatabaseUrl.parse(database.url))
    with pytest.raises(Exception, match="observation_logs"):
        database.sql("SELECT * FROM observation_logs")
    assert versions(database) == [99]
    assert not before or database.path.read_bytes() == before


async def test_a_running_manager_stops_serving_when_a_newer_one_migrates(sqlite):
    async with managing(sqlite.url) as manager:
        sqlite.sql("INSERT INTO tunery_migrations VALUES (99)")
        await eventually(manager.unready, "the manager to notice")
        assert "newer Tunery" in await manager.why_unavailable()


async def test_without_initialization_nothing_is_created_and_katibs_calls_work(remote):
    async with managing(remote.url, initialize=False, ready=False) as manager:
        assert "no table observation_logs: run `tunery db migrate`" in await manager.why_unavailable()
        fill_as_katib(remote)
        await eventually(manager.serving, "the table to be found")
        await manager.report("t", losses([1]))
        await manager.delete("OLD")
        assert await manager.get("old") + await manager.read("t") == OLD_POINTS + losses([1])
        with fails("UNAVAILABLE", "tunery db migrate"):
            await manager.open("t")
        with fails("UNAVAILABLE", "tunery db migrate"):
            await manager.report("t", [(NOON, "loss", "2", 0)])
        with pytest.raises(Exception, match="tunery_migrations"):
            versions(remote)


async def at_version_2(database):
    await maintenance.migrate(DatabaseUrl.parse(database.url))
    database.sql(*(f"ALTER TABLE observation_logs DROP COLUMN {name}" for name in ("step", "origin")))


async def only_plain_points_are_taken(manager, why):
    assert await manager.unready()
    await manager.report("t", losses([1]))
    for points in ([(NOON, "loss", "2", 0)], reported([2])):
        with fails("UNAVAILABLE", "lacks the columns for steps", why):
            await manager.report("t", points)
    with fails("UNAVAILABLE", why):
        await manager.append("t", "", "a", losses([2]))
    assert await manager.read("t") == losses([1])


async def test_a_database_that_is_not_migrated_takes_no_point_that_it_cannot_hold_whole(database):
    await at_version_2(database)
    async with managing(database.url, initialize=False, ready=False) as manager:
        await only_plain_points_are_taken(manager, "tunery db migrate")
        async with managing(database.url) as other:
            await other.append("new", "", "a", [*losses(["printed"]), (NOON, "loss", "2", 7, True)])
        assert await manager.read("new") == [(NOON, "loss", "2", 7)]


async def test_a_user_who_may_not_add_the_columns_is_told_who_can(mariadb):
    await at_version_2(mariadb)
    user = f"writer_{mariadb.name}"
    mariadb.sql(f"CREATE USER {user}", f"GRANT SELECT, INSERT, UPDATE, DELETE ON {mariadb.name}.* TO {user}")
    async with managing(mariadb.url_as(user), ready=False) as manager:
        await only_plain_points_are_taken(manager, "as a user who may")


@asynccontextmanager
async def long_reader(database):
    statements = ("BEGIN", "SELECT * FROM observation_logs LIMIT 1")
    if database.server.kind == "postgresql":
        connection = await database.server.connect(database.name)
        await connection.execute(";".join(statements))
        yield
        await connection.close()
    else:
        with closing(database.server.connect(database.name)) as connection:
            for statement in statements:
                connection.query(statement)
            yield


@pytest.mark.filterwarnings("ignore:.*PROCESSLIST")
async def test_writers_do_not_queue_behind_a_migration_that_waits_for_a_long_reader(
    remote, monkeypatch, caplog
):
    monkeypatch.setattr(schema, "_LOCK_RETRY_SECONDS", 0.1)
    monkeypatch.setattr(monitor, "_MIGRATION_PATIENCE", 0)
    await at_version_2(remote)
    async with AsyncExitStack() as stack:
        async with long_reader(remote):
            manager = await stack.enter_async_context(managing(remote.url, ready=False))
            await eventually(lambda: "waiting to add the columns" in caplog.text, "a try to give up")
            await only_plain_points_are_taken(manager, "under way")
        await eventually(manager.serving, "the columns")
        assert await manager.append("t", "", "a", [(NOON, "loss", "2", 7)]) == (True, "a")


async def test_used_up_ids_are_explained_and_widening_them_needs_no_restart(katibs):
    last = 2**31 - 1
    counter = f"ALTER TABLE observation_logs AUTO_INCREMENT = {last}"
    katibs.sql(
        counter
        if katibs.server.scheme == "mysql"
        else f"ALTER SEQUENCE observation_logs_id_seq RESTART {last}"
    )
    url = DatabaseUrl.parse(katibs.url)
    async with managing(katibs.url) as manager:
        await migrated(katibs)
        await manager.report("t", losses([1]))
        assert await manager.values("t") == ["1"]
        with fails("UNAVAILABLE", "tunery db widen-ids"):
            await manager.report("t", losses([2]))
        assert [await maintenance.widen_ids(url), await maintenance.widen_ids(url)] == [True, False]
        await manager.report("t", losses(range(2, 400)))
        assert await manager.get("t") == losses(range(1, 400))
        await manager.open("t", attempt=1)
        assert await manager.get("t") == []


@pytest.mark.parametrize("kind", SERVERS)
async def test_a_character_that_an_old_table_lacks_fails_only_its_own_call(kind):
    latin = "CHARACTER SET latin1" if kind != "postgresql" else "ENCODING 'LATIN1' TEMPLATE template0"
    remote = fill_as_katib(shared_server(kind).new_database(latin))
    async with managing(remote.url) as manager:

        async def bad():
            with fails("INVALID_ARGUMENT", "metric_logs[5]: cannot store 'loss' = '😀'", "character set"):
                await manager.report("bad", losses([*range(5), "😀", 6]))

        good = [manager.report(f"é{number}", losses(["é"])) for number in range(8)]
        await asyncio.gather(*good[:4], bad(), *good[4:])
        assert [await manager.values(f"é{number}") for number in range(8)] == [["é"]] * 8
        assert await manager.get("bad") == []
        with fails("INVALID_ARGUMENT", "character set"):
            await manager.get("😀")


@pytest.mark.parametrize(
    "fixture", sorted(Path(__file__).with_name("stored").iterdir()), ids=lambda p: p.name
)
async def test_a_database_written_by_an_earlier_version_keeps_its_meaning(tmp_path, fixture):
    """Never rewrite these files. When the schema changes, add one with the same content."""
    if fixture.suffix == ".db":
        database = new_database("sqlite", tmp_path)
        shutil.copy(fixture, database.path)
    else:
        database = new_database("mysql", tmp_path)
        database.sql(*fixture.read_text().splitlines())
    async with managing(database.url) as manager:
        await migrated(database)
        if fixture.suffix == ".sql":
            await manager.report("plain", losses(["repeated"]), "sender", 7)
        assert await manager.get("plain") == [*OLD_POINTS, ("2020-01-31T12:00:00.5Z", "😀", "text")]
        assert await manager.values("retried") == ["second"]
        assert await manager.open("retried", attempt=1) == "b"
        with fails("FAILED_PRECONDITION", "is over"):
            await manager.append("retried", "a", "c", [])
        with fails("FAILED_PRECONDITION", "was deleted"):
            await manager.open("purged")
        if fixture.name.startswith("schema-2"):
            # It is not known which of the old points were reported, so none of them is left out.
            await manager.append("retried", "b", "c", [(NOON, "loss", "third", 3, True)], attempt=1)
            assert await manager.read("retried") == [(NOON, "loss", "second"), (NOON, "loss", "third", 3)]
        else:
            assert await manager.read("curve") == [(NOON, "time", "5", 1.5), (NOON, "loss", "0.5", 0)]
