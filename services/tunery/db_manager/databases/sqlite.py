"""SQLite, in a file that several processes may share."""

import asyncio
import sqlite3
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from itertools import chain
from pathlib import Path
from typing import cast

from tunery.db_manager.databases.interface import (
    INDEX,
    INDEXED,
    BadFile,
    Condition,
    Database,
    Rows,
    Session,
    T,
    Unstorable,
    Work,
    filled_columns,
)
from tunery.db_manager.url import DatabaseUrl
from tunery.errors import NotFound, TemporaryError, TuneryError
from tunery.host_lock import HostLock

_BUSY_SECONDS = 30.0
# Before 3.32, a statement may have only 999 values.
_ROWS_IN_A_STATEMENT = 128


class _Session(Session):
    TABLES = (
        """CREATE TABLE IF NOT EXISTS observation_logs (
            trial_name TEXT NOT NULL, id INTEGER PRIMARY KEY, time TEXT,
            metric_name TEXT NOT NULL, value TEXT NOT NULL, step DOUBLE PRECISION, origin SMALLINT)""",
        """CREATE TABLE IF NOT EXISTS tunery_trials (
            trial_name TEXT PRIMARY KEY, touched_at INTEGER NOT NULL, attempt INTEGER NOT NULL DEFAULT 0,
            after_id INTEGER NOT NULL DEFAULT 0, purged INTEGER NOT NULL DEFAULT 0) WITHOUT ROWID""",
        """CREATE TABLE IF NOT EXISTS tunery_streams (
            trial_name TEXT, attempt INTEGER, source TEXT, stands_at TEXT NOT NULL,
            PRIMARY KEY (trial_name, attempt, source)) WITHOUT ROWID""",
    )
    LIST_TABLES = "SELECT name FROM sqlite_master WHERE type = 'table'"
    LIST_COLUMNS = "SELECT name FROM pragma_table_info('observation_logs')"

    def __init__(self, path: Path, *, read_only: bool) -> None:
        if not read_only:
            path.parent.mkdir(parents=True, exist_ok=True)
        elif not path.exists():
            raise NotFound(f"there is no database at {path}: restore it from a backup")
        # With mode=ro, the files of the write-ahead log would be created too, and then left behind.
        uri = f"{path.absolute().as_uri()}?mode={'rw' if read_only else 'rwc'}"
        with ExitStack() as opened:
            opened.enter_context(closing(HostLock(path.parent)))
            if not read_only:
                # SQLite would let every user read it. If it cannot be created, SQLite says why.
                with suppress(OSError):
                    path.touch(0o600, exist_ok=False)
            self.connection = sqlite3.connect(
                uri, uri=True, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            opened.callback(self.connection.close)
            self.connection.execute(f"PRAGMA query_only = {read_only}")
            self.close = opened.pop_all().close
        self._writable = False

    async def fetch(self, statement: str, *values: object) -> Rows:
        return self.connection.execute(statement, values).fetchall()

    async def execute(self, statement: str, *values: object) -> int:
        return self.connection.execute(statement, values).rowcount

    async def execute_many(self, statement: str, rows: Rows) -> None:
        self.connection.executemany(statement, rows)

    async def insert_points(self, rows: Rows) -> None:
        """A value that all rows have, such as their trial's name, is given once for each statement."""
        shared = len(rows) - len(rows) % _ROWS_IN_A_STATEMENT
        if shared:
            await self._insert_shared(rows[:shared])
        if rows[shared:]:
            await super().insert_points(rows[shared:])

    async def _insert_shared(self, rows: Rows) -> None:
        """Starting a statement costs a third of an insert, so rows share one."""
        size, columns = _ROWS_IN_A_STATEMENT, filled_columns(rows)
        parts, places, given = [], [], 0
        for place in columns.values():
            column = [row[place] for row in rows]
            width = 1 if column.count(column[0]) == len(column) else size
            parts.append([column[start : start + width] for start in range(0, len(rows), size)])
            places.append([f"?{given + 1 + number % width}" for number in range(size)])
            given += width
        values = "),(".join(map(",".join, zip(*places, strict=True)))
        self.connection.executemany(
            f"INSERT INTO observation_logs ({', '.join(columns)}) VALUES ({values})",
            ([*chain(*each)] for each in zip(*parts, strict=True)),
        )

    async def create_index(self) -> None:
        await self.execute(f"CREATE INDEX IF NOT EXISTS {INDEX} ON {INDEXED}")

    async def add_columns(self, clauses: Sequence[str]) -> None:
        for clause in clauses:
            await self.execute(f"ALTER TABLE observation_logs {clause}")

    async def widen_ids(self) -> bool:
        return False

    def after(self, time: str, row_id: int) -> list[Condition]:
        # Given a pair, SQLite seeks by the time alone, and a trial's points may all have the same.
        return [("time = ? AND id > ?", (time, row_id)), ("time > ?", (time,))]

    def begin(self) -> None:
        # The journal mode is stored in the file, so a database that is only looked at must not get it.
        deadline = time.monotonic() + _BUSY_SECONDS
        while not self._writable:
            try:
                self.connection.execute("PRAGMA journal_mode = WAL")
                self.connection.execute("PRAGMA synchronous = FULL")
                self._writable = True
            except sqlite3.OperationalError as error:
                # Of two processes that change the mode at once, one fails without waiting.
                if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        self.connection.execute("BEGIN IMMEDIATE")


class Sqlite(Database):
    def __init__(self, url: DatabaseUrl, *, read_only: bool = False) -> None:
        super().__init__(url)
        self._read_only = read_only
        self._threads = ThreadPoolExecutor(8, "sqlite")
        self._own = threading.local()
        self._sessions: list[_Session] = []

    async def read(self, work: Work[T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, self._run, work, False)

    async def write(self, work: Work[T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, self._run, work, True)

    async def alter(self, work: Work[T]) -> T:
        return await self.write(work)

    async def aclose(self) -> None:
        await asyncio.to_thread(self._threads.shutdown, cancel_futures=True)
        while self._sessions:
            self._sessions.pop().close()

    def _run(self, work: Work[T], writing: bool) -> T:
        try:
            if not hasattr(self._own, "session"):
                self._own.session = _Session(Path(self.url.database), read_only=self._read_only)
                self._sessions.append(self._own.session)
            session: _Session = self._own.session
            with session.connection:
                if writing:
                    session.begin()
                return _finish(work, session)
        except (sqlite3.DatabaseError, OSError) as error:
            raise self._explain(error) from None

    def _explain(self, error: Exception) -> TuneryError:
        if isinstance(error, sqlite3.IntegrityError | sqlite3.DataError):
            return Unstorable("the table does not accept it")
        message = f"cannot use the SQLite database {self.url.database}: {error}"
        if isinstance(error, OSError) or _code(error) in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_NOTADB):
            return BadFile(message, reason="DatabaseUnusable")
        return TemporaryError(message, reason="DatabaseFailed")


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _finish(work: Work[T], session: _Session) -> T:
    """Run the work with no event loop: this session never suspends, so a transaction costs one thread hop."""
    try:
        next(work(session).__await__())
    except StopIteration as end:
        return cast(T, end.value)
    raise RuntimeError("the work awaited something other than its session")
