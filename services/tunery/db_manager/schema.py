"""Versioned migrations. None changes Katib's columns or blocks writers for long.

MySQL cannot roll a schema change back, so each step can be run again from any point inside it.

A DB manager refuses a database whose `tunery_migrations` holds a version above its own. Version 3 only adds
columns that older ones can ignore, so it is not recorded there, and they keep serving during an upgrade.
"""

import asyncio
import itertools
import logging
from dataclasses import dataclass

from tunery.db_manager.databases.interface import ADDED_COLUMNS, Database, Session, TableInUse, Work
from tunery.errors import Refused

log = logging.getLogger(__name__)


async def _create_tables(session: Session) -> None:
    for statement in session.TABLES:
        await session.execute(statement)


async def _create_index(session: Session) -> None:
    await session.create_index()


_STEPS: dict[int, Work[None]] = {1: _create_tables, 2: _create_index}

TRACKED = 1
"""From this version on there are tables of trials and streams."""
LATEST = 3

_LOCK_RETRY_SECONDS = 2.0


@dataclass(frozen=True)
class Schema:
    version: int
    """0 for a database that is empty, or as Katib made it."""
    has_points_table: bool
    has_steps: bool
    """The columns of version 3 are there. They are added before the index of version 2, which is slow."""

    @property
    def is_tracked(self) -> bool:
        return self.version >= TRACKED


async def missing_columns(session: Session) -> list[str]:
    present = {row[0] for row in await session.fetch(session.LIST_COLUMNS)}
    return [name for name in ADDED_COLUMNS if name not in present]


async def inspect_schema(session: Session) -> Schema:
    """Changes nothing. Raises Refused for a database that a newer Tunery has migrated."""
    tables = {name for (name,) in await session.fetch(session.LIST_TABLES)}
    version = 0
    if "tunery_migrations" in tables:
        version = (await session.fetch("SELECT MAX(version) FROM tunery_migrations"))[0][0] or 0
    if version > LATEST:
        raise Refused(
            f"the database has schema version {version}, from a newer Tunery; this one knows up to {LATEST}. "
            "Upgrade Tunery, or restore a backup made before the upgrade",
            reason="SchemaTooNew",
        )
    has_points_table = "observation_logs" in tables
    has_steps = has_points_table and not await missing_columns(session)
    return Schema(LATEST if has_steps and version == max(_STEPS) else version, has_points_table, has_steps)


async def migrate(database: Database) -> Schema:
    """Apply whatever is missing."""
    await create_tables(database)
    await add_columns(database)
    return await _apply_step(database, max(_STEPS))


async def create_tables(database: Database) -> Schema:
    return await _apply_step(database, TRACKED)


async def add_columns(database: Database) -> None:
    """It waits for the transactions that are in its way, mostly outside the queue for the table's lock."""

    async def apply(session: Session) -> None:
        for tries in itertools.count():
            clauses = [f"ADD COLUMN {name} {ADDED_COLUMNS[name]}" for name in await missing_columns(session)]
            try:
                if clauses:
                    await session.add_columns(clauses)
                return
            except TableInUse as error:
                if tries % 30 == 0:
                    log.warning("waiting to add the columns for steps", extra={"details": str(error)})
                await asyncio.sleep(_LOCK_RETRY_SECONDS)

    if await database.read(missing_columns):
        log.info("migrating the database", extra={"version": LATEST})
        await database.alter(apply)


async def _apply_step(database: Database, version: int) -> Schema:
    async def apply(session: Session) -> Schema:
        # Another replica may have done the work while this one waited for its turn.
        if (await inspect_schema(session)).version < version:
            log.info("migrating the database", extra={"version": version})
            await session.execute("CREATE TABLE IF NOT EXISTS tunery_migrations (version INT PRIMARY KEY)")
            await _STEPS[version](session)
            await session.execute("INSERT INTO tunery_migrations (version) VALUES (?)", version)
        return await inspect_schema(session)

    found = await database.read(inspect_schema)
    return found if found.version >= version else await database.alter(apply)
