"""MySQL and MariaDB, through aiomysql."""

import asyncio
import re
import ssl
import warnings
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from operator import itemgetter
from typing import Any

import aiomysql
from pymysql.constants import CLIENT, FIELD_TYPE
from pymysql.err import MySQLError

from tunery.db_manager.databases.interface import (
    INDEX,
    INDEXED,
    Condition,
    Database,
    Rows,
    Session,
    TableInUse,
    one_of,
)
from tunery.db_manager.databases.remote import (
    ABANDONED_SECONDS,
    LOCK_WAIT_SECONDS,
    Fault,
    RemoteDatabase,
    RemoteSession,
)

# MySQL takes longer for each row of a larger statement. Old servers also refuse one of more than 4 MiB.
_STATEMENT_CHARACTERS = 100_000
_PLAIN = re.compile(r"[A-Za-z0-9_ .,:/@+-]*+")

_DECODERS = dict.fromkeys((FIELD_TYPE.TINY, FIELD_TYPE.LONG, FIELD_TYPE.LONGLONG, FIELD_TYPE.SHORT), int) | {
    FIELD_TYPE.DOUBLE: float
}

_SETTINGS = (
    # Otherwise the server may cut or garble a value and call that success.
    f"SET SESSION sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', wait_timeout = {ABANDONED_SECONDS}",
    # The default level also locks gaps between rows, and so other trials.
    "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
)

_LOCK_WAIT_TIMEOUT, _INTERRUPTED = 1205, 1317
_NO_TLS = 2026
_FAULTS = {
    # Too many connections (twice), shutting down, killed, silent too long; then the client's own codes.
    **dict.fromkeys((1040, 1203, 1053, 1927, 4031, 0, 2003, 2006, 2013, 2014, 2055), Fault.CONNECTION),
    _NO_TLS: Fault.TLS,
    1213: Fault.CONTENTION,
    # Characters that the column lacks, a value too long, a time out of range, a failed check.
    **dict.fromkeys((1267, 1270, 1271, 1300, 1366, 3854, 3988, 1406, 1292, 3819, 4025), Fault.DATA),
    # MySQL repeats the highest id or cannot read the counter; MariaDB finds it out of range.
    **dict.fromkeys((1062, 1467, 167), Fault.IDS_USED_UP),
}

# MySQL 8 says this of SHOW PROCESSLIST too, which stays, and aiomysql would print it.
warnings.filterwarnings("ignore", "'INFORMATION_SCHEMA.PROCESSLIST' is deprecated")

_LOCK_REFUSED = (1105, 1235)


class _Connection(aiomysql.Connection):  # type: ignore[misc]
    """aiomysql logs in unencrypted when the server offers no TLS, whatever it was asked for."""

    tls_required = False

    async def _request_authentication(self) -> None:
        if not self.server_capabilities & CLIENT.SSL:
            if self.tls_required:
                raise MySQLError(_NO_TLS, "the server does not offer TLS")
            self.client_flag &= ~CLIENT.SSL
        await super()._request_authentication()


class _Session(RemoteSession):
    # Names in our own tables are binary, since no text collation is exact on both MySQL and MariaDB.
    TABLES = (
        """CREATE TABLE IF NOT EXISTS observation_logs (
            trial_name VARCHAR(255) NOT NULL, id BIGINT AUTO_INCREMENT PRIMARY KEY, time DATETIME(6),
            metric_name VARCHAR(255) NOT NULL, value TEXT NOT NULL, step DOUBLE PRECISION, origin SMALLINT
        ) ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin""",
        """CREATE TABLE IF NOT EXISTS tunery_trials (
            trial_name VARBINARY(1020) PRIMARY KEY, touched_at BIGINT NOT NULL,
            attempt BIGINT NOT NULL DEFAULT 0, after_id BIGINT NOT NULL DEFAULT 0,
            purged INT NOT NULL DEFAULT 0
        ) ENGINE = InnoDB ROW_FORMAT = DYNAMIC""",
        """CREATE TABLE IF NOT EXISTS tunery_streams (
            trial_name VARBINARY(1020), attempt BIGINT, source VARBINARY(1020), stands_at BLOB NOT NULL,
            PRIMARY KEY (trial_name, attempt, source)
        ) ENGINE = InnoDB ROW_FORMAT = DYNAMIC""",
    )
    LIST_TABLES = "SHOW TABLES"
    LIST_COLUMNS = "SHOW COLUMNS FROM observation_logs"
    LOCK_TRIAL = (
        "INSERT INTO tunery_trials (trial_name, touched_at) VALUES (?, ?) "
        "ON DUPLICATE KEY UPDATE touched_at = VALUES(touched_at)"
    )
    SAVE_STREAM = (
        "INSERT INTO tunery_streams (trial_name, attempt, source, stands_at) VALUES (?, ?, ?, ?) "
        "ON DUPLICATE KEY UPDATE stands_at = VALUES(stands_at)"
    )
    TRY_LOCK = "SELECT GET_LOCK(LEFT(CONCAT('tunery:', DATABASE()), 64), 0)"

    def __init__(self, connection: _Connection, database: Database) -> None:
        self._connection = connection
        self._database = database
        self._deferred: list[str] = []
        """Statements whose answer is unused are sent with the next: a group costs two round trips, not five.

        The server runs none after one that fails.
        """

    def abort(self) -> None:
        self._connection.close()

    async def quit(self) -> None:
        await self._connection.ensure_closed()

    async def try_lock(self) -> bool:
        try:
            return bool((await self.fetch(self.TRY_LOCK))[0][0])
        except MySQLError as error:
            # Galera clusters refuse it. Each step can be run twice, and the loser of a race tries again.
            if error.args[0] in _LOCK_REFUSED:
                return True
            raise

    async def begin(self) -> None:
        self._deferred.append("BEGIN")

    async def fetch(self, statement: str, *values: object) -> Rows:
        statements = self._after_deferred(statement, values)
        cursor = await self._connection.cursor()
        await cursor.execute(";".join(statements))
        for _ in statements[1:]:
            await cursor.nextset()
        rows: Rows = await cursor.fetchall()
        if rows and bytes in map(type, rows[0]):
            return [[each.decode() if isinstance(each, bytes) else each for each in row] for row in rows]
        return rows

    async def execute(self, statement: str, *values: object) -> int:
        return await self._send(self._after_deferred(statement, values))

    async def execute_many(self, statement: str, rows: Rows) -> None:
        """As multi-row statements."""
        if not rows:
            return
        head, tail = statement[: statement.index("(?")], statement[statement.index("?)") + 2 :]
        texts = self._as_literals(rows)
        ends = list(accumulate(map(len, texts)))
        start, room = 0, _STATEMENT_CHARACTERS - sum(map(len, self._deferred))
        while start < len(texts):
            end = bisect_right(ends, (ends[start - 1] if start else 0) + room, start) + 1
            self._deferred.append(f"{head}({'),('.join(texts[start:end])}){tail}")
            if end <= len(texts):
                await self._send(self._deferred)
                self._deferred = []
            start, room = end, _STATEMENT_CHARACTERS

    async def delete_points(self, where: Condition, limit: int) -> int:
        return await self.execute(f"DELETE FROM observation_logs WHERE {where[0]} LIMIT {limit}", *where[1])

    async def create_index(self) -> None:
        if not await self.fetch("SHOW INDEX FROM observation_logs WHERE Key_name = ?", INDEX):
            # While the build waits for a long transaction, every other statement queues behind it.
            await self.execute("SET SESSION lock_wait_timeout = 10")
            await self.execute(f"CREATE INDEX {INDEX} ON {INDEXED} ALGORITHM = INPLACE LOCK = NONE")

    async def add_columns(self, clauses: Sequence[str]) -> None:
        await self.execute("SET SESSION lock_wait_timeout = 1")
        [(thread,)] = await self.fetch("SELECT CONNECTION_ID()")
        ended = asyncio.Event()
        watching = asyncio.create_task(self._interrupt_lock_wait(thread, ended))
        try:
            await self.execute(f"ALTER TABLE observation_logs {', '.join(clauses)}")
        except MySQLError as error:
            if error.args[0] in (_LOCK_WAIT_TIMEOUT, _INTERRUPTED):
                raise TableInUse from None
            raise
        finally:
            ended.set()
            await asyncio.gather(watching, return_exceptions=True)

    async def widen_ids(self) -> bool:
        column = await self.fetch("SHOW COLUMNS FROM observation_logs WHERE Field = 'id'")
        narrow = not column[0][1].startswith("bigint")
        if narrow:
            await self.execute("ALTER TABLE observation_logs MODIFY id BIGINT NOT NULL AUTO_INCREMENT")
        return narrow

    def exactly(self, column: str) -> str:
        # Katib's columns ignore case and accents, and on some servers trailing spaces.
        return f"CAST(CONVERT({column} USING utf8mb4) AS BINARY)"

    def named(self, column: str, names: Sequence[str]) -> Condition:
        loose, strict = one_of(column, names)[0], one_of(self.exactly(column), names)[0]
        return f"{loose} AND {strict}", [*names, *names]

    def after(self, time: str, row_id: int) -> list[Condition]:
        return [("(time > ? OR (time = ? AND id > ?))", (time, time, row_id))]

    async def _interrupt_lock_wait(self, thread: int, ended: asyncio.Event) -> None:
        """From another connection, since MySQL's own limit cannot be set below a second."""

        async def interrupt(other: Session) -> None:
            states = {row[0]: row[6] for row in await other.fetch("SHOW PROCESSLIST")}
            if states.get(thread) == "Waiting for table metadata lock":
                await other.execute(f"KILL QUERY {thread}")

        while not ended.is_set():
            try:
                await asyncio.wait_for(ended.wait(), LOCK_WAIT_SECONDS)
            except TimeoutError:
                await self._database.read(interrupt)

    def _as_literals(self, rows: Rows) -> list[str]:
        """Each row's values, with commas between them."""
        literal = _Literals(self._connection).__getitem__
        columns: list[Iterable[str]] = []
        places = []
        for place in range(len(rows[0])):
            column = list(map(itemgetter(place), rows))
            is_plain = _needs_no_escaping(column)
            columns.append(column if is_plain else map(literal, column))
            places.append("'%s'" if is_plain else "%s")
        return list(map(",".join(places).__mod__, zip(*columns, strict=True)))

    def _after_deferred(self, statement: str, values: Sequence[object]) -> list[str]:
        deferred, self._deferred = self._deferred, []
        if _needs_no_escaping(values):
            return [*deferred, statement.replace("?", "'%s'") % tuple(values)]
        return [*deferred, statement.replace("?", "%s") % tuple(map(self._connection.escape, values))]

    async def _send(self, statements: list[str]) -> int:
        # A cursor would spend a round trip on fetching MySQL's warning about VALUES(), which MariaDB needs.
        changed: int = await self._connection.query(";".join(statements))
        for _ in statements[1:]:
            changed = await self._connection.next_result()
        return changed


def _needs_no_escaping(values: Sequence[Any]) -> bool:
    try:
        return bool(_PLAIN.fullmatch("".join(values)))
    except TypeError:
        return False


class _Literals(dict[Any, str]):
    """Names and steps repeat, so each distinct value is escaped once."""

    def __init__(self, connection: _Connection) -> None:
        self._escape = connection.escape

    def __missing__(self, value: object) -> str:
        literal: str = repr(value) if isinstance(value, float) else self._escape(value)
        self[value] = literal
        return literal


def _require_tls(connection: _Connection) -> None:
    """The refusal before the login rests on a private method of aiomysql, so the outcome is checked too."""
    # Asked of the socket, since whoever is in the middle could answer a query in the server's place.
    if connection._writer.get_extra_info("ssl_object") is None:
        raise MySQLError(_NO_TLS, "the connection is not encrypted")


class MySql(RemoteDatabase):
    ERRORS = (OSError, MySQLError)

    async def _open(self, password: bytes, tls: ssl.SSLContext | None) -> RemoteSession:
        url = self.url
        connection = _Connection(
            host=url.host,
            port=url.port,
            user=url.user,
            password=password.decode("latin-1"),  # which is how aiomysql turns it back into bytes
            db=url.database,
            charset="utf8mb4",
            conv=_DECODERS,
            autocommit=True,
            ssl=tls,
        )
        connection.tls_required = tls_required = url.ssl_mode not in ("disable", "prefer")
        try:
            await connection._connect()
            if tls_required:
                _require_tls(connection)
            for statement in _SETTINGS:
                await connection.query(statement)
        except BaseException:
            connection.close()
            raise
        return _Session(connection, self)

    def _diagnose(self, error: BaseException) -> tuple[Fault, str]:
        code, words = error.args if len(error.args) == 2 else (0, "the connection is closed")
        # Whatever answers on the wrong port sends packets that the driver has no code for.
        return _FAULTS.get(code, Fault.OTHER) if isinstance(code, int) else Fault.OTHER, str(words)
