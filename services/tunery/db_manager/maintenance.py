"""What an operator does to the database directly. Each may run while DB managers serve it."""

import json
import os
import re
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import aclosing, asynccontextmanager
from functools import partial
from typing import NamedTuple

from tunery.db_manager import owners, schema
from tunery.db_manager.databases import open_database
from tunery.db_manager.databases.interface import Database, Session
from tunery.db_manager.pruning import Leftover, delete_leftovers, leftovers_among, stored_trials
from tunery.db_manager.url import DatabaseUrl
from tunery.errors import InvalidInput, NotFound, Refused

_NO_TRIAL = "none"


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


class Pruned(NamedTuple):
    leftovers: list[Leftover]
    homes: list[str]
    """Those that own points in the database, each as HOST:PATH."""


async def prune(
    url: DatabaseUrl,
    listing: bytes,
    idle_days: float,
    *,
    delete: bool,
    local_trials: Collection[str] = (),
    lost_homes: Collection[str] = (),
    exists: Callable[[owners.Owner], bool] = lambda _: False,
) -> Pruned:
    """`listing` names the trials that exist, one a line. `local_trials` are kept too.

    What `lost_homes` owned is left over, but for an experiment that `exists` finds after all.
    """
    listed = {name for line in _lines(listing) for name in _spellings(line) if name.strip()}
    if not listed:
        raise InvalidInput(
            "--keep: the list is empty, as it would be if the command that made it had failed. "
            f"If no trial exists, list only the word {_NO_TRIAL}"
        )
    if not idle_days >= 0:
        raise InvalidInput(f"--idle-days: must be 0 or more, got {idle_days}")
    async with _existing(url) as (database, found):
        if found.version < schema.LATEST:
            raise Refused(f"the database {url} is not fully migrated: run `tunery db migrate` first")
        trials = await stored_trials(database)
        if trials and listed != {_NO_TRIAL} and listed.isdisjoint(each.trial for each in trials):
            raise InvalidInput(
                f"--keep: the list names no trial of {url}, such as {trials[0].trial}: is that the right "
                f"database? If none of its trials exists, list only the word {_NO_TRIAL}"
            )
        recorded = await database.read(owners.owners)
        homes = {uid: f"{owner.host}:{owner.home}" for uid, owner in recorded.items()}
        if unknown := sorted(set(lost_homes).difference(homes.values())):
            known = ", ".join(sorted(set(homes.values()))) or "none"
            raise InvalidInput(f"--lost-home: {unknown[0]} owns nothing in {url}; those that do are: {known}")
        living = {
            uid: owner for uid, owner in recorded.items() if homes[uid] not in lost_homes or exists(owner)
        }
        leftovers = leftovers_among(trials, {*listed, *local_trials}, living.values(), idle_days * 86_400)
        if delete:
            await delete_leftovers(database, leftovers)
            for uid in recorded.keys() - living.keys():
                await database.write(partial(owners.forget_owner, uid=uid))
        return Pruned(leftovers, sorted({homes[uid] for uid in living}))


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

    `kubectl get --output name` writes KIND/NAME, and tables and CSV files have the name among other words.
    """
    words = [*line.split(), *re.findall(r'[^\s,;"]+', line)]
    return {line, *words, *(word.rpartition("/")[2] for word in words)}


@asynccontextmanager
async def _existing(url: DatabaseUrl) -> AsyncIterator[tuple[Database, schema.Schema]]:
    if url.kind == "sqlite" and not os.path.exists(url.database):
        raise NotFound(f"there is no database at {url.database}: name one with --db")
    async with aclosing(open_database(url)) as database:
        found = await database.read(schema.inspect_schema)
        if not found.has_points_table:
            raise NotFound(f"the database {url} has no table observation_logs: is it the right one?")
        yield database, found
