"""Prints a MySQL database that this version has filled, as a statement a line, for later versions to open.

Usage: python -m tests.db_manager.stored_dump > tests/db_manager/stored/schema-N.mysql.sql
"""

import asyncio
from contextlib import closing

from tests.support.database_servers import MySql
from tests.support.db_manager_client import NOON, losses, managing
from tunery.db_manager import maintenance
from tunery.db_manager.url import DatabaseUrl


async def fill(url):
    await maintenance.migrate(DatabaseUrl.parse(url))
    async with managing(url) as manager:
        early, late = ("0001-01-01T00:00:00Z", "loss", "0"), ("2020-01-31T12:00:00.5Z", "😀", "text")
        await manager.report("plain", [early, (NOON, "loss", "1"), (NOON, "Loss", "2"), late], "sender", 7)
        await manager.append("retried", "", "a", losses(["first"]))
        await manager.append("retried", "", "b", losses(["second"]), attempt=1)
        await manager.purge("purged")


def statements(database):
    with closing(database.server.connect()) as connection:
        for (table,) in database.sql("SHOW TABLES"):
            yield " ".join(database.sql(f"SHOW CREATE TABLE {table}")[0][1].split())
            for row in database.sql(f"SELECT * FROM {table}"):
                yield f"INSERT INTO {table} VALUES ({', '.join(map(connection.escape, row))})"


if __name__ == "__main__":
    with MySql() as server:
        made = server.new_database()
        asyncio.run(fill(made.url))
        print(*(f"{statement};" for statement in statements(made)), sep="\n")
