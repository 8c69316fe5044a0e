"""Settles, before an experiment's DB manager starts, whose the points in its database are.

A copy of a home has the trial names of its original, also for trials to come. So it never writes to a
database that the two would share: it takes its points into its own `metrics.db`.
"""

import os
from collections.abc import Callable
from contextlib import aclosing, closing, suppress
from enum import Enum, auto
from functools import partial
from pathlib import Path

from tunery.backends.local.store.database import ExperimentDatabase
from tunery.backends.local.store.home import ExperimentFolder, Home
from tunery.backends.local.store.state import StateFile
from tunery.db_manager import owners, schema
from tunery.db_manager.databases import open_database
from tunery.db_manager.databases.interface import Database, Session
from tunery.db_manager.environment import skips_initialization
from tunery.db_manager.owners import Owner
from tunery.db_manager.reading import PointReader, reading
from tunery.db_manager.removal import remove_some
from tunery.db_manager.scan import Selection, current_attempt
from tunery.db_manager.url import DatabaseUrl
from tunery.db_manager.writes import StreamKey, Write, apply_writes
from tunery.errors import PermanentError, TemporaryError, TuneryError
from tunery.host_lock import host_name
from tunery.spec.model.trial import Trial


class Claim(Enum):
    OWNER = auto()
    SUCCESSOR = auto()
    """It is where the owner was, or was perhaps moved from another file system. A copy would look the same,
    so it owns the points only once it has been run."""
    COPY = auto()


def claim_of(here: Owner, owner: Owner, *, owner_is_still_there: bool) -> Claim:
    if owner_is_still_there:
        return Claim.COPY
    same_host, same_home = here.host == owner.host, here.home == owner.home
    same_disk = same_host and here.device == owner.device
    if here.inode == owner.inode and (same_home or same_disk):
        return Claim.OWNER
    return Claim.SUCCESSOR if same_host and (same_home or not same_disk) else Claim.COPY


def is_in_place(owner: Owner) -> bool:
    return os.path.exists(_folder_of(owner).state)


def _folder_of(owner: Owner) -> ExperimentFolder:
    return Home(Path(owner.home)).folder(owner.experiment)


class Ownership:
    def __init__(
        self, folder: ExperimentFolder, state: StateFile, db_url: str, notice: Callable[[str], None]
    ) -> None:
        experiment = state.experiment()
        assert experiment
        self._folder = folder
        self._state = state
        self._db_url = db_url
        self._notice = notice
        self._uid = experiment.metadata.uid or ""
        self._own_url = f"sqlite://{folder.home.default_db}"
        self._settled: str | None = None
        self._owned: DatabaseUrl | None = None

    async def db_manager_variables(self) -> dict[str, str]:
        """With the database that the experiment may write to. Every error is temporary, so that it waits."""
        if self._settled is None:
            try:
                self._settled = await self._settle()
            except PermanentError as error:
                raise TemporaryError(str(error), reason=error.reason) from None
        return {"TUNERY_DB": self._settled}

    async def release(self) -> None:
        """Call once the experiment is deleted. A record that stays only keeps `db prune` from its names."""
        if self._owned:
            with suppress(TuneryError):
                async with aclosing(open_database(self._owned)) as database:
                    await database.write(partial(owners.forget_owner, uid=self._uid))

    async def _settle(self) -> str:
        experiment, placement = self._state.experiment(), self._state.placement()
        deleting = not experiment or bool(experiment.metadata.deletion_timestamp)
        if placement.db is None:
            # The file goes with its home. If it cannot be used, the DB manager says why.
            if not deleting:
                with suppress(TuneryError):
                    await self._identify_own()
            return self._own_url

        shared = ExperimentDatabase(self._folder.name, self._db_url, placement.db_id)
        if deleting:
            claim = await self._claim_for_deletion(shared)
        else:
            claim = await self._claim_for_run(shared)
        if claim is Claim.OWNER:
            self._owned = shared.url
            return self._db_url
        if deleting:
            self._notice(f"the points of {shared.name} stay in {shared.url}, since another home owns them")
        else:
            await self._take_points_home(shared)
        return self._own_url

    async def _identify_own(self) -> None:
        async with aclosing(open_database(DatabaseUrl.parse(self._own_url))) as database:
            await _prepare(database)
            found = await database.read(owners.database_id) or await database.write(owners.lock_and_identify)
        if self._state.placement().db_id not in (None, found):
            self._notice(f"{self._folder.home.default_db} was replaced: earlier trials have no points in it")
        self._remember_id(found)

    async def _claim_for_deletion(self, shared: ExperimentDatabase) -> Claim:
        async with reading(shared.url) as reader:
            shared.check_id(await reader.database_id())
            find = partial(owners.owner_of, uid=self._uid)
            owner = await reader.database.read(find) if reader.schema.is_tracked else None
        return self._claim(self._here(), owner, shared)

    async def _claim_for_run(self, shared: ExperimentDatabase) -> Claim:
        if shared.id:
            async with reading(shared.url) as reader:
                shared.check_id(await reader.database_id())
        here = self._here()
        async with aclosing(open_database(shared.url)) as database:
            await _prepare(database)
            owner = await database.read(partial(owners.owner_of, uid=self._uid))
            if self._claim(here, owner, shared) is Claim.COPY:
                return Claim.COPY

            async def record(session: Session) -> str:
                found = await owners.lock_and_identify(session)
                if await owners.owner_of(session, self._uid) not in (owner, here):
                    raise TemporaryError(f"a copy of {shared.name} has just been started in another home")
                await owners.save_owner(session, self._uid, here)
                return found

            self._remember_id(await database.write(record))
        return Claim.OWNER

    def _claim(self, here: Owner, owner: Owner | None, shared: ExperimentDatabase) -> Claim:
        if owner:
            return claim_of(here, owner, owner_is_still_there=self._is_also_in(_folder_of(owner)))
        if shared.id:
            return Claim.COPY  # Its owner has deleted it.
        # Tunery 0.1 recorded no owner, but a copy still names the folder that its original was run in.
        usual = Home(Path(self._state.placement().workdir) / ".tunery").folder(self._folder.name)
        return Claim.COPY if self._is_also_in(usual) else Claim.OWNER

    def _is_also_in(self, other: ExperimentFolder) -> bool:
        try:
            if other.path.samefile(self._folder.path):
                return False
            with closing(StateFile(other.state)) as state:
                stored = state.experiment()
        except (FileNotFoundError, NotADirectoryError):
            return False
        except (OSError, TuneryError):
            return True  # What cannot be read may well be the original.
        return stored is not None and stored.metadata.uid == self._uid

    def _here(self) -> Owner:
        folder, status = self._folder, self._folder.path.stat()
        # An experiment that was set aside has trials under its former name.
        names = [f"{folder.name}-", *self._state.trial_names()]
        prefixes = sorted({name[: name.rfind("-") + 1] or name for name in names})
        home = os.path.realpath(folder.home.path)
        return Owner(host_name(), home, folder.name, status.st_dev, status.st_ino, prefixes)

    def _remember_id(self, found: str) -> None:
        if (placement := self._state.placement()).db_id != found:
            self._state.put_placement(placement._replace(db_id=found))

    async def _take_points_home(self, shared: ExperimentDatabase) -> None:
        """The placement changes last, so that a copying which is cut short is done again."""
        own = open_database(DatabaseUrl.parse(self._own_url))
        async with aclosing(own), reading(shared.url) as reader:
            await schema.migrate(own)
            for trial in self._state.trials():
                await _copy_points(trial, reader, own)
            found = await own.write(owners.lock_and_identify)
        before = self._state.placement()
        self._state.put_placement(
            before._replace(db=None, db_has_password=False, db_id=found, former_db=before.db)
        )
        self._notice(
            f"{shared.name} is a copy, and its original owns the points in {shared.url}; "
            f"this one now keeps its own in {self._folder.home.default_db}"
        )


async def _prepare(database: Database) -> None:
    """Only the tables: the DB manager does what can take long."""
    found = await database.read(schema.inspect_schema)
    if found.is_tracked:
        return
    if skips_initialization(os.environ):
        message = f"the database {database.url} lacks Tunery's tables: run `tunery db migrate`"
        raise TemporaryError(message, reason="SchemaMissing")
    await (schema.create_tables if found.has_points_table else schema.migrate)(database)


async def _copy_points(trial: Trial, source: PointReader, target: Database) -> None:
    name, attempt = trial.name, trial.status.attempt
    while not await target.write(partial(remove_some, trials=[name], purge=False, tracked=True)):
        pass
    if not trial.status.outcome:
        # The original may have gone on with it. What was in its output is read from this home's copy of that.
        stored_attempt, _ = await source.database.read(partial(current_attempt, trial=name))
        if trial.spec.metrics_collector.is_read_by_tunery or stored_attempt != attempt:
            return
    await target.write(partial(apply_writes, writes=[Write(name, stream=StreamKey(name, attempt, "start"))]))
    async for rows in source.pages(Selection(name)):
        points = [(time, metric, value, step, origin) for time, metric, value, _, step, origin in rows]
        await target.write(partial(apply_writes, writes=[Write(name, points)]))
