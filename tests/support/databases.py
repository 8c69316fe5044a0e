"""Fixtures for empty databases, and for a DB manager. Import those that you need into the test's module."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from tests.support.database_servers import MariaDb, MySql, PostgreSql
from tests.support.processes import serving
from tests.support.teardown import TEARDOWN

SERVERS = {server.kind: server for server in (MySql, MariaDb, PostgreSql)}


@dataclass(frozen=True)
class SqliteDatabase:
    path: Path

    @property
    def url(self):
        return f"sqlite://{self.path}"

    def sql(self, *statements):
        with closing(sqlite3.connect(self.path, isolation_level=None, timeout=60)) as connection:
            return [connection.execute(statement).fetchall() for statement in statements][-1]


@cache
def shared_server(kind):
    """Started on first use, and kept until the last test. A test that kills it starts it again."""
    return TEARDOWN.enter_context(SERVERS[kind]())


def new_database(kind, folder):
    """An empty database, with `url` and `sql(...)`."""
    return SqliteDatabase(folder / "metrics.db") if kind == "sqlite" else shared_server(kind).new_database()


@pytest.fixture
def mysql_url():
    return shared_server("mysql").new_database().url


@pytest.fixture
def mariadb_url():
    return shared_server("mariadb").new_database().url


@pytest.fixture
def postgresql_url():
    return shared_server("postgresql").new_database().url


@pytest.fixture(scope="module")
def db_manager_address(tmp_path_factory):
    """A DB manager process on SQLite."""
    with serving("db-manager", "--db", new_database("sqlite", tmp_path_factory.mktemp("db")).url) as served:
        yield served.address
