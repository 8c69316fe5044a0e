"""Finding and deleting what is left of trials that no longer exist."""

import time
from collections.abc import AsyncIterator, Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from tunery.db_manager.databases.interface import Database, Rows, Session, one_of
from tunery.db_manager.owners import Owner
from tunery.db_manager.removal import TRIALS_AT_ONCE, remove_some


@dataclass
class Leftover:
    trial: str
    points: int = 0
    active_at: float = 0
    """Unix time of the last write under this name, or of its newest point if that is later."""
    purged: bool = False


async def stored_trials(database: Database) -> list[Leftover]:
    """Every trial of which the database has anything, by name."""
    found: dict[str, Leftover] = {}
    async for names in _names(database, "observation_logs"):
        for name, points, newest in await database.read(partial(_count_points, names=names)):
            found[name] = Leftover(name, points, _unix_time(newest))
    async for names in _names(database, "tunery_trials"):
        for name, touched_at, purged in await database.read(partial(_read_trials, names=names)):
            leftover = found.setdefault(name, Leftover(name))
            leftover.active_at, leftover.purged = max(leftover.active_at, touched_at), bool(purged)
    return [each for _, each in sorted(found.items())]


def leftovers_among(
    trials: Sequence[Leftover], keep: Collection[str], owners: Collection[Owner], idle_seconds: float
) -> list[Leftover]:
    """Those that are not in `keep`, belong to no home, and have been idle so long.

    The idle time protects trials that began after the list was made, and tombstones that are still needed.
    """
    limit = time.time() - idle_seconds if idle_seconds else float("inf")
    owned = tuple(prefix for owner in owners for prefix in owner.prefixes)
    idle = [each for each in trials if each.trial not in keep and each.active_at <= limit]
    return [each for each in idle if each.purged or not each.trial.startswith(owned)]


async def delete_leftovers(database: Database, leftovers: Sequence[Leftover]) -> None:
    """Their tombstones go too, which frees their names."""
    for start in range(0, len(leftovers), TRIALS_AT_ONCE):
        some = leftovers[start : start + TRIALS_AT_ONCE]
        names = [each.trial for each in some]
        while not await database.write(partial(remove_some, trials=names, purge=False, tracked=True)):
            pass
        if tombstones := [each.trial for each in some if each.purged]:
            await database.write(partial(_delete_tombstones, names=tombstones))


async def _names(database: Database, table: str) -> AsyncIterator[list[str]]:
    """In batches, so that no statement is long. MySQL gives one spelling of names that it holds equal."""

    async def following(session: Session, last: str) -> list[str]:
        distinct = f"SELECT DISTINCT trial_name FROM {table} WHERE trial_name > ?"
        rows = await session.fetch(f"{distinct} ORDER BY trial_name LIMIT {TRIALS_AT_ONCE}", last)
        return [name for (name,) in rows]

    names = [""]
    while names := await database.read(partial(following, last=names[-1])):
        yield names


async def _count_points(session: Session, names: list[str]) -> Rows:
    where, values = one_of("trial_name", names)
    columns = f"{session.exactly('trial_name')}, COUNT(*), MAX(time)"
    return await session.fetch(f"SELECT {columns} FROM observation_logs WHERE {where} GROUP BY 1", *values)


async def _read_trials(session: Session, names: list[str]) -> Rows:
    where, values = one_of("trial_name", names)
    return await session.fetch(
        f"SELECT trial_name, touched_at, purged FROM tunery_trials WHERE {where}", *values
    )


async def _delete_tombstones(session: Session, names: list[str]) -> None:
    where, values = one_of("trial_name", names)
    await session.execute(f"DELETE FROM tunery_trials WHERE {where} AND purged = 1", *values)


def _unix_time(stored: str | None) -> float:
    try:
        return datetime.fromisoformat(stored or "").replace(tzinfo=UTC).timestamp()
    except ValueError:  # A table that others have filled may hold NULL, or MySQL's zero date.
        return 0
