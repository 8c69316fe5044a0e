"""Adds an SQLite and a MySQL database that this version has filled to `stored/`, for later versions to open.

Usage: python -m tests.db_manager.stored_dump
"""

import asyncio
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.database_servers import MySql
from tests.support.databases import new_database
from tests.support.db_manager_client import NOON, losses, managing
from tunery.db_manager import maintenance
from tunery.db_manager.schema import LATEST
from tunery.db_manager.url import DatabaseUrl


async def fill(url):
    await maintenance.migrate(DatabaseUrl.parse(url))
    async with managing(url) as manager:
        early, late = ("0001-01-01T00:00:00Z", "loss", "0"), ("2020-01-31T12:00:00.5Z", "😀", "text")
        await manager.report("plain", [early, (NOON, "loss", "1"), (NOON, "Loss", "2"), late], "sender", 7)
        await manager.append("retried", "", "a", losses(["first"]))
        await manager.append("retried", "", "b", losses(["second"]), attempt=1)
        await manager.purge("purged")
        await manager.append("curve", "", "a", [(NOON, "loss", "printed", 1), (NOON, "time", "5", 1.5)])
        await manager.report("curve", [(NOON, "loss", "0.5", 0, True)])


def statements(database):
    with closing(database.server.connect()) as connection:
        for (table,) in database.sql("SHOW TABLES"):
            yield " ".join(database.sql(f"SHOW CREATE TABLE {table}")[0][1].split())
            for row in database.sql(f"SELECT * FROM {table}"):
                yield f"INSERT INTO {table} VALUES ({', '.join(map(connection.escape, row))})"


if __name__ == "__main__":
    stem = Path(__file__).with_name("stored") / f"schema-{LATEST}"
    with TemporaryDirectory() as folder:
        made = new_database("sqlite", Path(folder))
        asyncio.run(fill(made.url))
        made.sql("PRAGMA page_size = 512", f"VACUUM INTO '{stem}.db'")
    with MySql() as server, open(f"{stem}.mysql.sql", "x") as dump:
        made = server.new_database()
        asyncio.run(fill(made.url))
        print(*(f"{statement};" for statement in statements(made)), sep="\n", file=dump)
