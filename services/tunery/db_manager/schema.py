"""Versioned migrations. None changes Katib's columns or blocks writers for long.

MySQL cannot roll a schema change back, so each step can be run again from any point inside it.
"""

import logging
from dataclasses import dataclass

from tunery.db_manager.databases.interface import Database, Session, Work
from tunery.errors import Refused

log = logging.getLogger(__name__)


async def _create_tables(session: Session) -> None:
    for statement in session.TABLES:
        await session.execute(statement)


async def _create_index(session: Session) -> None:
    await session.create_index()


_STEPS: dict[int, Work[None]] = {1: _create_tables, 2: _create_index}

COMPLETE = 1
"""From this version on every call works; later ones make calls faster."""
LATEST = max(_STEPS)


@dataclass(frozen=True)
class Schema:
    version: int
    """0 for a database that is empty, or as Katib made it."""
    has_points_table: bool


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
    return Schema(version, "observation_logs" in tables)


async def migrate(database: Database, target: int = LATEST) -> Schema:
    async def apply(session: Session) -> Schema:
        # Another replica may have done the work while this one waited for its turn.
        for version in range((await inspect_schema(session)).version + 1, target + 1):
            log.info("migrating the database", extra={"version": version})
            await session.execute("CREATE TABLE IF NOT EXISTS tunery_migrations (version INT PRIMARY KEY)")
            await _STEPS[version](session)
            await session.execute("INSERT INTO tunery_migrations (version) VALUES (?)", version)
        return await inspect_schema(session)

    found = await database.read(inspect_schema)
    return found if found.version >= target else await database.alter(apply)
