"""One module for each kind of database. A driver is imported only when its URL is used."""

from tunery.db_manager.databases.interface import Database
from tunery.db_manager.url import DatabaseUrl


def open_database(url: DatabaseUrl, *, read_only: bool = False) -> Database:
    """Connects on first use. The caller closes it. With `read_only`, no SQLite file is created."""
    if url.kind == "mysql":
        from tunery.db_manager.databases.mysql import MySql

        return MySql(url)
    if url.kind == "postgresql":
        from tunery.db_manager.databases.postgresql import PostgreSql

        return PostgreSql(url)
    from tunery.db_manager.databases.sqlite import Sqlite

    return Sqlite(url, read_only=read_only)
