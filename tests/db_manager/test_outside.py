"""Poolers, clusters and clients that differ from the plain case."""

import asyncio
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.databases import shared_server
from tests.support.db_manager_client import losses, managing
from tests.support.outside import program
from tests.support.processes import free_port
from tests.support.waiting import eventually, wait_until
from tunery.db_manager.databases import mysql
from tunery_proto import observations_pb2 as own


@contextmanager
def pgbouncer(database):
    """In transaction mode, with fewer servers than callers. Yields its URL."""
    folder, port = Path(tempfile.mkdtemp(prefix="tunery-pgbouncer-")), free_port()
    folder.chmod(0o755)
    (folder / "ini").write_text(
        f"[databases]\n* = host=127.0.0.1 port={database.server.port} user=postgres\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
        "pool_mode = transaction\ndefault_pool_size = 3\nserver_round_robin = 1\n"
    )
    user = ["--user", pwd.getpwnam("nobody").pw_name] if os.geteuid() == 0 else []
    with subprocess.Popen([program("pgbouncer"), "--quiet", *user, folder / "ini"]) as process:
        try:
            with socket.socket() as probe:
                wait_until(lambda: probe.connect_ex(("127.0.0.1", port)) == 0, "PgBouncer to listen")
            yield f"postgresql://postgres@127.0.0.1:{port}/{database.name}"
        finally:
            process.kill()
            shutil.rmtree(folder)


async def test_behind_pgbouncer_in_transaction_mode_every_call_works_and_no_lock_stays():
    database = shared_server("postgresql").new_database()

    async def write_and_read(manager, trial):
        await manager.append(trial, "", "1", losses([1, 2]))
        return await manager.values(trial)

    with pgbouncer(database) as url:
        for start in ("first", "second"):
            async with managing(url) as manager:
                values = await asyncio.gather(*(write_and_read(manager, f"{start}-{n}") for n in range(30)))
                assert values == [["1", "2"]] * 30

                async def migrated():
                    held = database.sql("SELECT 1 FROM pg_locks WHERE locktype = 'advisory'")
                    return database.sql("SELECT MAX(version) FROM tunery_migrations") == [(2,)] and not held

                await eventually(migrated, "the index to be built, and the lock to be let go")


async def test_where_get_lock_is_refused_the_tables_are_made_without_it(monkeypatch):
    # What a Galera cluster answers.
    monkeypatch.setattr(mysql._Session, "TRY_LOCK", "SIGNAL SQLSTATE '42000' SET MYSQL_ERRNO = 1235")
    async with managing(shared_server("mariadb").new_database().url) as manager:
        await manager.append("t", "", "1", losses([1]))
        assert await manager.values("t") == ["1"]


async def test_a_time_may_have_a_comma(sqlite):
    async with managing(sqlite.url) as manager:
        await manager.report("t", losses([1], "2020-01-31T16:05:54,123456789+00:00"))
        assert await manager.get("t") == [("2020-01-31T16:05:54.123456Z", "loss", "1")]


async def test_the_end_of_a_trials_output_is_kept_as_text_until_the_trial_is_purged(database):
    async with managing(database.url) as manager:

        async def kept():
            reply = await manager.own.ReadOutput(own.ReadOutputRequest(trial_name="t"))
            return reply.output if reply.HasField("output") else None

        assert await kept() is None
        await manager.own.SaveOutput(
            own.SaveOutputRequest(trial_name="t", output=b"\xff" * 70_000 + b"\0end")
        )
        assert await kept() == "\N{REPLACEMENT CHARACTER}" * 19_999 + "end"
        await manager.report("t", losses([1]))
        assert await manager.values("t") == ["1"]
        await manager.purge("t")
        assert await kept() is None
