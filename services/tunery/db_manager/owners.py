"""A database's id, and which home owns the points of which local experiment.

Both are rows of `tunery_streams` under the empty name, which no trial can have. So they need no migration
and no right to create tables, they are in every backup, and Tunery 0.1 neither reads nor prunes them.
"""

import json
import uuid
from typing import NamedTuple

from tunery.db_manager.databases.interface import Session
from tunery.db_manager.writes import lock_trials

_ID, _OWNER = 0, 1
_ROWS = "FROM tunery_streams WHERE trial_name = '' AND attempt = ?"


class Owner(NamedTuple):
    """An experiment's folder. A move within one file system keeps its inode, and a copy does not."""

    host: str
    home: str
    experiment: str
    device: int
    inode: int
    prefixes: list[str]
    """Each of its trials' names begins with one of these, also those that do not exist yet."""


async def database_id(session: Session) -> str | None:
    """None until a home has used the database."""
    rows = await session.fetch(f"SELECT stands_at {_ROWS}", _ID)
    return rows[0][0] if rows else None


async def lock_and_identify(session: Session) -> str:
    """The database's id, which is made if need be. Until the transaction ends, no other changes an owner."""
    await lock_trials(session, [""])
    if (found := await database_id(session)) is None:
        found = str(uuid.uuid4())
        await session.execute_many(session.SAVE_STREAM, [("", _ID, "", found)])
    return found


async def owners(session: Session) -> dict[str, Owner]:
    """By the experiment's uid."""
    rows = await session.fetch(f"SELECT source, stands_at {_ROWS}", _OWNER)
    return {uid: Owner(**json.loads(text)) for uid, text in rows}


async def owner_of(session: Session, uid: str) -> Owner | None:
    rows = await session.fetch(f"SELECT stands_at {_ROWS} AND source = ?", _OWNER, uid)
    return Owner(**json.loads(rows[0][0])) if rows else None


async def save_owner(session: Session, uid: str, owner: Owner) -> None:
    await session.execute_many(session.SAVE_STREAM, [("", _OWNER, uid, json.dumps(owner._asdict()))])


async def forget_owner(session: Session, uid: str) -> None:
    await session.execute(f"DELETE {_ROWS} AND source = ?", _OWNER, uid)
