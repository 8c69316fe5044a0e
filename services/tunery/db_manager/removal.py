"""Deleting trials, in transactions short enough not to hold up other writers."""

from collections.abc import Sequence

from tunery.db_manager.databases.interface import Session, one_of
from tunery.db_manager.writes import lock_trials

TRIALS_AT_ONCE = 200
_POINTS_AT_ONCE = 20_000


async def remove_some(session: Session, trials: Sequence[str], *, purge: bool, tracked: bool) -> bool:
    """Delete some of the trials' points, and with the last of them their streams. True when none is left.

    A purge leaves each trial's row as a tombstone, from its first transaction on. Otherwise the row goes too,
    and the name is as new; a tombstone that is there already stays.
    """
    where, names = one_of("trial_name", trials)
    if tracked:
        await lock_trials(session, trials)
    if purge:
        await session.execute(f"UPDATE tunery_trials SET purged = 1 WHERE {where}", *names)
    if await session.delete_points(session.named("trial_name", trials), _POINTS_AT_ONCE) == _POINTS_AT_ONCE:
        return False
    if tracked:
        await session.execute(f"DELETE FROM tunery_streams WHERE {where}", *names)
        await session.execute(f"DELETE FROM tunery_trials WHERE {where} AND purged = 0", *names)
    return True
