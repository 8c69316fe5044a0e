"""PostgreSQL, through asyncpg."""

import itertools
import re
import ssl
from collections.abc import Sequence
from functools import lru_cache
from operator import itemgetter
from typing import cast

import asyncpg

from tunery.db_manager.databases.interface import INDEX, INDEXED, BadFile, Rows, TableInUse, filled_columns
from tunery.db_manager.databases.remote import (
    ABANDONED_SECONDS,
    LOCK_WAIT_SECONDS,
    Fault,
    RemoteDatabase,
    RemoteSession,
)

# For one transaction, since behind a pooler the next may be on another server's connection.
_BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '{}s'"
_LOCK = int.from_bytes(b"tunery")

_ARRAY_TYPES = {"step": "float8", "origin": "int2"}

# By SQLSTATE or by its class.
_FAULTS = {
    **dict.fromkeys(("08", "53300", "57P01", "57P02", "57P03", "57P05", "25P03"), Fault.CONNECTION),
    # 0A000: a prepared statement has outlived the column type that it was made for.
    **dict.fromkeys(("40001", "40P01", "0A000"), Fault.CONTENTION),
    **dict.fromkeys(("22", "23514"), Fault.DATA),
    **dict.fromkeys(("2200H", "22003"), Fault.IDS_USED_UP),
}


@lru_cache(maxsize=256)
def _numbered(statement: str) -> str:
    numbers = itertools.count(1)
    return re.sub(r"\?", lambda _: f"${next(numbers)}", statement)


class _Session(RemoteSession):
    TABLES = (
        """CREATE TABLE IF NOT EXISTS observation_logs (
            trial_name VARCHAR(255) NOT NULL, id BIGSERIAL PRIMARY KEY, time TIMESTAMP(6),
            metric_name VARCHAR(255) NOT NULL, value TEXT NOT NULL,
            step DOUBLE PRECISION, origin SMALLINT)""",
        """CREATE TABLE IF NOT EXISTS tunery_trials (
            trial_name TEXT PRIMARY KEY, touched_at BIGINT NOT NULL, attempt BIGINT NOT NULL DEFAULT 0,
            after_id BIGINT NOT NULL DEFAULT 0, purged INT NOT NULL DEFAULT 0)""",
        """CREATE TABLE IF NOT EXISTS tunery_streams (
            trial_name TEXT, attempt BIGINT, source TEXT, stands_at TEXT NOT NULL,
            PRIMARY KEY (trial_name, attempt, source))""",
    )
    LIST_TABLES = (
        "SELECT relname FROM pg_class "
        "WHERE relname IN ('observation_logs', 'tunery_migrations') AND pg_table_is_visible(oid)"
    )
    LIST_COLUMNS = "SELECT attname FROM pg_attribute WHERE attrelid = to_regclass('observation_logs')"

    def __init__(self, connection: "asyncpg.Connection[asyncpg.Record]", *, is_pooled: bool) -> None:
        self._connection = connection
        self.is_pooled = is_pooled

    async def begin(self) -> None:
        await self.execute(_BEGIN.format(ABANDONED_SECONDS))

    async def try_lock(self) -> bool:
        if not self.is_pooled:
            return bool((await self.fetch(f"SELECT pg_try_advisory_lock({_LOCK})"))[0][0])
        await self.execute(_BEGIN.format(0))
        [(is_held,)] = await self.fetch(f"SELECT pg_try_advisory_xact_lock({_LOCK})")
        # Another statement drops that one's snapshot, for which a concurrent index build would wait.
        await self.execute("SELECT 1" if is_held else "ROLLBACK")
        return bool(is_held)

    def abort(self) -> None:
        self._connection.terminate()

    async def quit(self) -> None:
        await self._connection.close()

    async def fetch(self, statement: str, *values: object) -> Rows:
        return cast(Rows, await self._connection.fetch(_numbered(statement), *values))

    async def execute(self, statement: str, *values: object) -> int:
        count = (await self._connection.execute(_numbered(statement), *values)).rpartition(" ")[2]
        return int(count) if count.isdigit() else 0

    async def execute_many(self, statement: str, rows: Rows) -> None:
        await self._connection.executemany(_numbered(statement), rows)

    async def insert_points(self, rows: Rows) -> None:
        names = filled_columns(rows)
        columns = ", ".join(names)
        arrays = ", ".join(f"?::{_ARRAY_TYPES.get(name, 'text')}[]" for name in names)
        await self.execute(
            f"""INSERT INTO observation_logs ({columns}) SELECT {columns.replace("time", "time::timestamp")}
            FROM unnest({arrays}) WITH ORDINALITY AS given ({columns}, position) ORDER BY position""",
            *(list(map(itemgetter(at), rows)) for at in names.values()),
        )

    async def create_index(self) -> None:
        found = await self.fetch("SELECT indisvalid FROM pg_index WHERE indexrelid = to_regclass(?)", INDEX)
        if found and found[0][0]:
            return
        if not self.is_pooled:
            await self.execute("SET statement_timeout = 0")
        if found:
            await self.execute(f"DROP INDEX CONCURRENTLY {INDEX}")
        await self.execute(f"CREATE INDEX CONCURRENTLY {INDEX} ON {INDEXED}")

    async def add_columns(self, clauses: Sequence[str]) -> None:
        # Statements sent together are one transaction.
        limit = f"SET LOCAL lock_timeout = '{LOCK_WAIT_SECONDS * 1000:.0f}ms'"
        try:
            await self.execute(f"{limit}; ALTER TABLE observation_logs {', '.join(clauses)}")
        except asyncpg.LockNotAvailableError:
            raise TableInUse from None

    async def widen_ids(self) -> bool:
        [(narrow, sequence)] = await self.fetch(
            """SELECT atttypid <> 'bigint'::regtype, pg_get_serial_sequence('observation_logs', 'id')
            FROM pg_attribute WHERE attrelid = 'observation_logs'::regclass AND attname = 'id'"""
        )
        # Statements sent together are one transaction. The sequence has a type of its own.
        column = "ALTER TABLE observation_logs ALTER id TYPE bigint;" if narrow else ""
        await self.execute(f"SET LOCAL statement_timeout = 0; {column} ALTER SEQUENCE {sequence} AS bigint")
        return bool(narrow)


class PostgreSql(RemoteDatabase):
    ERRORS = (OSError, asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError)
    _is_pooled: bool | None = None

    async def _open(self, password: bytes, tls: ssl.SSLContext | None) -> RemoteSession:
        url = self.url
        try:
            text = password.decode()
        except UnicodeDecodeError:
            raise BadFile("PostgreSQL's password must be UTF-8", reason="DatabaseUnusable") from None
        # Given a context, asyncpg insists on TLS.
        optional = url.ssl_mode == "prefer" and not url.options.keys() & {"sslrootcert", "sslcert"}
        try:
            connection = await asyncpg.connect(
                host=url.host,
                port=url.port,
                user=url.user,
                password=text,
                database=url.database,
                ssl="prefer" if optional else tls or False,
                server_settings={"application_name": "tunery", "DateStyle": "ISO"},
                # A pooler would send a prepared statement's next use to a server that does not know it.
                statement_cache_size=100 if self._is_pooled is False else 0,
            )
        except ConnectionError as error:
            if not optional and "rejected SSL upgrade" in str(error):
                raise ssl.SSLError(0, "the server does not offer TLS") from None
            raise
        try:
            # A pooler makes up the process id that it tells its client.
            is_pooled = await connection.fetchval("SELECT pg_backend_pid()") != connection.get_server_pid()
            await connection.set_type_codec("timestamp", schema="pg_catalog", encoder=str, decoder=str)
        except BaseException:
            connection.terminate()
            raise
        was_pooled, self._is_pooled = self._is_pooled, is_pooled
        if is_pooled != (was_pooled is not False):
            connection.terminate()
            return await self._open(password, tls)
        return _Session(connection, is_pooled=is_pooled)

    def _diagnose(self, error: BaseException) -> tuple[Fault, str]:
        if not isinstance(error, asyncpg.PostgresError):
            return Fault.CONNECTION, str(error)
        state = error.sqlstate or ""
        # The details that follow the first line can quote whole rows.
        return _FAULTS.get(state) or _FAULTS.get(state[:2], Fault.OTHER), str(error).partition("\n")[0]
