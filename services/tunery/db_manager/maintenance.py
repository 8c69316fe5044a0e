"""What an operator does to the database directly. Each may run while DB managers serve it."""

import json
import os
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

from tunery.db_manager import schema
from tunery.db_manager.databases import open_database
from tunery.db_manager.databases.interface import Database, Session
from tunery.db_manager.pruning import Leftover, delete_leftovers, find_leftovers
from tunery.db_manager.url import DatabaseUrl
from tunery.errors import InvalidInput, NotFound, Refused


async def migrate(url: DatabaseUrl) -> tuple[int, int]:
    """Returns the schema's version before and after."""
    async with aclosing(open_database(url)) as database:
        before = await database.read(schema.inspect_schema)
        return before.version, (await schema.migrate(database)).version


async def widen_ids(url: DatabaseUrl) -> bool:
    """False if they were wide already."""

    async def widen(session: Session) -> bool:
        return await session.widen_ids()

    async with _existing(url) as (database, _):
        return await database.alter(widen)


async def prune(url: DatabaseUrl, listing: bytes, idle_days: float, *, delete: bool) -> list[Leftover]:
    """`listing` names the trials that exist, one a line."""
    keep = {name for line in _lines(listing) for name in _spellings(line) if name.strip()}
    if not keep:
        raise InvalidInput(
            "--keep: the list is empty, as it would be if the command that made it had failed. "
            "If no trial exists, list a name that none had, such as none"
        )
    if not idle_days >= 0:
        raise InvalidInput(f"--idle-days: must be 0 or more, got {idle_days}")
    async with _existing(url) as (database, found):
        if found.version < schema.LATEST:
            raise Refused(f"the database {url} is not fully migrated: run `tunery db migrate` first")
        leftovers = await find_leftovers(database, keep, idle_days * 86_400)
        if delete:
            await delete_leftovers(database, leftovers)
        return leftovers


def _lines(listing: bytes) -> list[str]:
    """A list in another format would match no trial, and so doom them all."""
    text = listing.decode(json.detect_encoding(listing), "replace")
    if "\N{REPLACEMENT CHARACTER}" in text or "\0" in text or text.lstrip().startswith(("[", "{")):
        raise InvalidInput(
            "--keep: the list must be plain text in UTF-8 or UTF-16, with one trial's name on each line"
        )
    return text.splitlines()


def _spellings(line: str) -> set[str]:
    """Every name that the line could mean, since keeping too much is the harmless mistake.

    `kubectl get --output name` writes KIND/NAME, and kubectl's tables have the name among other words.
    """
    return {line, *line.split(), *(word.rpartition("/")[2] for word in line.split())}


@asynccontextmanager
async def _existing(url: DatabaseUrl) -> AsyncIterator[tuple[Database, schema.Schema]]:
    if url.kind == "sqlite" and not os.path.exists(url.database):
        raise NotFound(f"there is no database at {url.database}: name one with --db")
    async with aclosing(open_database(url)) as database:
        found = await database.read(schema.inspect_schema)
        if not found.has_points_table:
            raise NotFound(f"the database {url} has no table observation_logs: is it the right one?")
        yield database, found
