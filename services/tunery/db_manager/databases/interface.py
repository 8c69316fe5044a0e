"""What a kind of database provides. The rules about points and streams are written once, on top of it."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from operator import countOf, itemgetter
from typing import Any, ClassVar, TypeVar

from tunery.db_manager.url import DatabaseUrl
from tunery.errors import InvalidInput, TemporaryError

T = TypeVar("T")
Rows = Sequence[Sequence[Any]]

Condition = tuple[str, Sequence[object]]
"""Part of a WHERE clause, and the values for its question marks."""

INDEX = "tunery_points_by_trial"
# In reading order. With metric_name in it, filtering and skipping never touch the table.
INDEXED = "observation_logs (trial_name, time, id, metric_name)"

# Both may be NULL, so the statements of Katib and of Tunery 0.1, which name their columns, keep working.
ADDED_COLUMNS = {"step": "DOUBLE PRECISION", "origin": "SMALLINT"}


class Unstorable(InvalidInput):
    """This table cannot hold a value that others could, as a Latin-1 table cannot hold an emoji."""

    reason = "Unstorable"


class BadFile(TemporaryError, InvalidInput):
    """A file that the settings name cannot be used.

    That is bad input at start-up. To a caller later on it is temporary, since the call is not at fault.
    """

    reason = "BadFile"


class TableInUse(TemporaryError):
    reason = "TableInUse"

    def __init__(self) -> None:
        super().__init__("a long transaction, such as a backup, is using observation_logs")


def one_of(column: str, values: Sequence[object]) -> Condition:
    return f"{column} IN ({', '.join('?' * len(values))})", values


def filled_columns(rows: Rows) -> dict[str, int]:
    """The name and place of each column to insert. The table need not have one that holds only NULLs."""
    names = ("trial_name", "time", "metric_name", "value", *ADDED_COLUMNS)
    return {
        name: at
        for at, name in enumerate(names)
        if rows[0][at] is not None or countOf(map(itemgetter(at), rows), None) < len(rows)
    }


class Session(ABC):
    """One connection. Statements mark their values with `?`; times go in and come out as text."""

    TABLES: ClassVar[Sequence[str]]
    """Statements that create whichever tables are missing."""

    LIST_TABLES: ClassVar[str]

    LIST_COLUMNS: ClassVar[str]
    """Gives a row for each column of `observation_logs`, which begins with its name."""

    LOCK_TRIAL: ClassVar[str] = (
        "INSERT INTO tunery_trials (trial_name, touched_at) VALUES (?, ?) ON CONFLICT (trial_name) "
        "DO UPDATE SET touched_at = excluded.touched_at WHERE tunery_trials.touched_at <> excluded.touched_at"
    )
    """Creates or touches the trial's row, and locks it until the transaction ends."""

    SAVE_STREAM: ClassVar[str] = (
        "INSERT INTO tunery_streams (trial_name, attempt, source, stands_at) VALUES (?, ?, ?, ?) "
        "ON CONFLICT (trial_name, attempt, source) DO UPDATE SET stands_at = excluded.stands_at "
        "WHERE tunery_streams.stands_at <> excluded.stands_at"
    )

    @abstractmethod
    async def fetch(self, statement: str, *values: object) -> Rows: ...

    @abstractmethod
    async def execute(self, statement: str, *values: object) -> int:
        """Returns the number of rows changed."""

    @abstractmethod
    async def execute_many(self, statement: str, rows: Rows) -> None:
        """An INSERT in a transaction. It may run, and fail, as late as the next statement or the commit."""

    @abstractmethod
    async def create_index(self) -> None:
        """Build INDEX while others write, unless it is there, and whatever an interrupted build left."""

    @abstractmethod
    async def add_columns(self, clauses: Sequence[str]) -> None:
        """Apply `ADD COLUMN` clauses to `observation_logs`, all or none.

        Writers queue behind a change that waits for its lock, so it soon gives up, and raises TableInUse.
        """

    @abstractmethod
    async def widen_ids(self) -> bool:
        """Make `observation_logs.id` 64 bits wide. False if it was already."""

    async def insert_points(self, rows: Rows) -> None:
        """Insert rows of a trial's name and a point, with ids that rise in their order."""
        columns = filled_columns(rows)
        await self.execute_many(
            f"INSERT INTO observation_logs ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})",
            rows if len(columns) == len(rows[0]) else list(map(itemgetter(*columns.values()), rows)),
        )

    async def delete_points(self, where: Condition, limit: int) -> int:
        chosen = f"SELECT id FROM observation_logs WHERE {where[0]} LIMIT {limit}"
        return await self.execute(f"DELETE FROM observation_logs WHERE id IN ({chosen})", *where[1])

    def exactly(self, column: str) -> str:
        """A text column of Katib's table, as an expression that compares character for character."""
        return column

    def named(self, column: str, names: Sequence[str]) -> Condition:
        """Rows of Katib's table whose column is exactly one of the names, in a form that the index serves."""
        return one_of(column, names)

    def after(self, time: str, row_id: int) -> list[Condition]:
        """The rows that follow this one, as ranges to read in turn, each of which the index can seek to."""
        return [("(time, id) > (?, ?)", (time, row_id))]


Work = Callable[[Session], Awaitable[T]]
"""Awaits nothing but its session. It may be run again after a rollback, so it changes nothing else."""


class Database(ABC):
    """Runs work on connections that it opens as needed, and raises only `tunery.errors`."""

    def __init__(self, url: DatabaseUrl) -> None:
        self.url = url

    @abstractmethod
    async def read(self, work: Work[T]) -> T: ...

    @abstractmethod
    async def write(self, work: Work[T]) -> T:
        """In one transaction, durable on return. Each statement sees all that was committed before it."""

    @abstractmethod
    async def alter(self, work: Work[T]) -> T:
        """With no time limit, once no other process is altering this database."""

    @abstractmethod
    async def aclose(self) -> None: ...
