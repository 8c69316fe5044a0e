"""One experiment's state file."""

import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from tunery.errors import Damaged, Refused, TemporaryError
from tunery.hints import command
from tunery.host_lock import HostLock
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.trial import EXPERIMENT_LABEL, Trial
from tunery.timestamps import now_text

FORMAT_VERSION = 2

# A document and its status are kept apart, because another process may edit the one while the controller
# writes the other.
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE experiment (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    document TEXT NOT NULL, status TEXT NOT NULL, placement TEXT NOT NULL
);
CREATE TABLE trials (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, document TEXT NOT NULL, status TEXT NOT NULL
);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_PAGE = 500
_BUSY_SECONDS = 15
_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)

D = TypeVar("D", Experiment, Trial)


class NoRoom(TemporaryError):
    """The disk takes no more. Where SQLite cannot make its index file, it calls that an I/O error."""

    reason = "StateUnavailable"


class Placement(NamedTuple):
    """Where an experiment runs and keeps its points."""

    workdir: str
    db: str | None
    """The database's URL without its password; None for the home's own."""
    db_has_password: bool = False
    db_id: str | None = None
    former_db: str | None = None
    """The database that this experiment, a copy, has left to its original."""

    def encoded(self) -> str:
        """Without the empty fields that Tunery 0.1 lacks, since it may still be running the experiment."""
        return json.dumps({key: value for key, value in self._asdict().items() if value or key == "db"})


def _encoded(document: Experiment | Trial) -> tuple[str, str]:
    return (
        document.model_dump_json(by_alias=True, exclude_none=True, exclude={"status"}),
        _encoded_status(document),
    )


def _encoded_status(document: Experiment | Trial) -> str:
    return document.status.model_dump_json(by_alias=True, exclude_none=True)


class StateFile:
    def __init__(self, path: Path, *, create: bool = False, only_read: bool = False) -> None:
        """`create` is for the holder of the experiment's lock. Without it, an old format stays as it is.

        With `only_read` it opens on a full disk too.
        """
        self._path = path
        self._uri = f"{path.as_uri()}?mode={'rwc' if create else 'rw'}"
        self._only_read = only_read
        self._trials_are_durable = False
        self.host_lock = HostLock(path.parents[2])
        self.damage: Damaged | None = None
        """What was last found wrong with the file, for a caller whose reads are retried."""
        with self._guarded():
            self._db = self._connect()
        try:
            self._prepare(create=create)
        except BaseException:
            self.close()
            raise

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self._uri, uri=True, isolation_level=None, timeout=_BUSY_SECONDS)

    def _prepare(self, *, create: bool) -> None:
        with self._guarded():
            self._version: int = self._query("PRAGMA user_version")[0][0]
            if self._version > FORMAT_VERSION:
                raise Refused(f"{self._path} was written by a newer Tunery: upgrade to open it")
            if create and not self._version:
                self._db.execute("PRAGMA journal_mode = WAL")
                self._db.executescript(_SCHEMA)
                self._version = FORMAT_VERSION
            self._query("PRAGMA synchronous = NORMAL")
        if create:
            self.migrate()

    def migrate(self) -> None:
        """For the holder of the experiment's lock, before it starts a trial."""
        from tunery.backends.local.store.migrations import to_format_2

        if self._query("PRAGMA user_version")[0][0] == 1:
            with self._durable(), self._guarded(), self._db:
                self._db.execute("BEGIN IMMEDIATE")
                replaced = to_format_2(self._db, self._path.parent)
                self._db.execute("PRAGMA user_version = 2")
            for path in replaced:
                path.unlink(missing_ok=True)
        self._version = FORMAT_VERSION

    def close(self) -> None:
        self._db.close()
        self.host_lock.close()

    def changes_by_others(self) -> int:
        """A number that differs once another process has written."""
        return int(self._query("PRAGMA data_version")[0][0])

    def experiment(self) -> Experiment | None:
        rows = self._query("SELECT document, status FROM experiment") if self._version else []
        return self._decoded(Experiment, *rows[0]) if rows else None

    def placement(self) -> Placement:
        try:
            return Placement(**json.loads(self._query("SELECT placement FROM experiment")[0][0]))
        except (ValueError, TypeError, IndexError):
            raise self.damaged("it does not say where the experiment runs") from None

    def check(self) -> None:
        """Raises Damaged if a row is not JSON. It reads the whole file."""
        self.placement()
        select = "SELECT name FROM trials WHERE NOT (json_valid(document) AND json_valid(status)) LIMIT 1"
        if rows := self._query(select):
            raise self.damaged(f"the row of the trial {rows[0][0]} is not JSON")

    def damaged(self, cause: str) -> Damaged:
        self.damage = Damaged(
            f"{self._path} is damaged: {cause}. Put back a copy of it, or remove the experiment, with its "
            f"trials' files, by {command('delete', self._path.parent.name)}"
        )
        return self.damage

    def edit_experiment(
        self, change: Callable[[Experiment], Experiment], placement: Placement | None = None
    ) -> Experiment:
        """Read, change and store it in one transaction, so that no edit undoes another.

        The edit goes into the record of changes now, since no controller may be there to notice it.
        """
        from tunery.controller.rules.changes import with_edits_recorded

        def recorded(experiment: Experiment) -> Experiment:
            # Release 0.1.0, which may still be running it, would drop the record.
            status = with_edits_recorded(experiment, now_text()) if self._version > 1 else experiment.status
            return experiment.model_copy(update={"status": status})

        with self._durable(), self._guarded(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            if (stored := self.experiment()) is None:
                raise self.damaged("it holds no experiment")
            changed = recorded(change(recorded(stored)))
            self._put_experiment(changed, placement or self.placement())
            if changed.status != stored.status:
                self.put_experiment_status(changed)
        return changed

    def put_experiment(self, experiment: Experiment, placement: Placement) -> None:
        """Store a new experiment."""
        with self._durable():
            self._put_experiment(experiment, placement)

    def _put_experiment(self, experiment: Experiment, placement: Placement) -> None:
        self._query(
            "INSERT INTO experiment VALUES (1, ?, ?, ?) "
            "ON CONFLICT (id) DO UPDATE SET document = excluded.document, placement = excluded.placement",
            (*_encoded(experiment), placement.encoded()),
        )

    def put_placement(self, placement: Placement) -> None:
        with self._durable():
            self._query("UPDATE experiment SET placement = ?", (placement.encoded(),))

    def rename(self, name: str) -> None:
        """Give the experiment another name. Its trials keep theirs, under which their points are stored."""
        change = "UPDATE {} SET document = json_set(document, ?, ?)"
        self._query("BEGIN IMMEDIATE")
        self._query(change.format("experiment"), ("$.metadata.name", name))
        self._query(change.format("trials"), (f'$.metadata.labels."{EXPERIMENT_LABEL}"', name))
        self._query("COMMIT")

    def put_experiment_status(self, experiment: Experiment) -> None:
        self._query("UPDATE experiment SET status = ?", (_encoded_status(experiment),))

    def trial(self, name: str) -> Trial | None:
        rows = self._query("SELECT document, status FROM trials WHERE name = ?", (name,))
        return self._decoded(Trial, *rows[0]) if rows else None

    def trials(self) -> Iterator[Trial]:
        """Oldest first, a page at a time."""
        last = 0
        select = "SELECT id, document, status FROM trials WHERE id > ? ORDER BY id LIMIT ?"
        while rows := self._query(select, (last, _PAGE)):
            last = rows[-1][0]
            yield from (self._decoded(Trial, *row[1:]) for row in rows)

    def trial_names(self) -> list[str]:
        return [row[0] for row in self._query("SELECT name FROM trials ORDER BY id")]

    def trial_marks(self) -> set[tuple[str, object, object]]:
        """Of each discarded trial: its name, whether it is excluded, and its rerun."""
        marks = "json_extract(status, '$.excluded'), json_extract(status, '$.replacedBy')"
        return set(self._query(f"SELECT name, {marks} FROM trials WHERE coalesce({marks}) IS NOT NULL"))

    def unfinished_trials(self) -> list[Trial]:
        rows = self._query(
            "SELECT document, status FROM trials WHERE json_extract(status, '$.completionTime') IS NULL"
        )
        return [self._decoded(Trial, *row) for row in rows]

    def add_trial(self, trial: Trial) -> None:
        self._trials_are_durable = False
        insert = "INSERT INTO trials (name, document, status) VALUES (?, ?, ?)"
        self._query(insert, (trial.name, *_encoded(trial)))

    def make_trials_durable(self) -> None:
        """Call before a trial starts. Trials that were added together share one wait for the disk.

        Were its row lost in a power cut, another trial would get its name, and with it its output. A lost
        status is found again in the supervisor's record.
        """
        if not self._trials_are_durable:
            # Unlike an UPDATE, this is written even if it changes nothing. Syncing it syncs all before it.
            with self._durable():
                self._query(f"PRAGMA user_version = {self._version}")
            self._trials_are_durable = True

    def put_trial(self, trial: Trial) -> None:
        self._query(
            "UPDATE trials SET document = ?, status = ? WHERE name = ?", (*_encoded(trial), trial.name)
        )

    def put_trial_status(self, trial: Trial) -> None:
        self._query("UPDATE trials SET status = ? WHERE name = ?", (_encoded_status(trial), trial.name))

    def remove_trial(self, name: str) -> None:
        self._query("DELETE FROM trials WHERE name = ?", (name,))

    def _decoded(self, model: type[D], document: str, status: str) -> D:
        try:
            return model.model_validate_json(f'{document[:-1]},"status":{status}}}')
        except (ValueError, TypeError):
            raise self.damaged(f"a row does not hold a valid {model.__name__}") from None

    def _query(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        try:
            with self._guarded():
                return self._db.execute(sql, values).fetchall()
        except NoRoom:
            if not self._only_read:
                raise
        # In this mode SQLite keeps its index in memory. It shuts out everyone else, so it is for one query.
        self._db.close()
        with self._guarded():
            self._db = self._connect()
            with closing(self._connect()) as alone:
                alone.execute("PRAGMA locking_mode = EXCLUSIVE")
                return alone.execute(sql, values).fetchall()

    @contextmanager
    def _durable(self) -> Iterator[None]:
        self._query("PRAGMA synchronous = FULL")
        try:
            yield
        finally:
            self._query("PRAGMA synchronous = NORMAL")

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            # An error without a code is Python's own, about text that is not UTF-8.
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
            if code == sqlite3.SQLITE_ERROR:
                raise self.damaged(str(error)[:200]) from None
            kind = NoRoom if code in _NO_ROOM else TemporaryError
            cause = (
                "another process, which may be suspended, holds it" if code == sqlite3.SQLITE_BUSY else error
            )
            raise kind(f"cannot use {self._path}: {cause}", reason="StateUnavailable") from None
        except sqlite3.DatabaseError as error:
            raise self.damaged(str(error)) from None
