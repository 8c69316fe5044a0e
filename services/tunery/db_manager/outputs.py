"""The end of a trial's output.

It is a row of `tunery_streams` under an attempt that nothing else has, so that it goes with its trial.
"""

from tunery.db_manager.databases.interface import Session
from tunery.db_manager.points import MAX_CURSOR_BYTES
from tunery.db_manager.writes import lock_trials

_ATTEMPT = -(2**31)


async def save_output(session: Session, trial: str, output: bytes) -> None:
    text = output[-MAX_CURSOR_BYTES:].decode(errors="replace").replace("\0", "\N{REPLACEMENT CHARACTER}")
    fitting = text.encode()[-MAX_CURSOR_BYTES:].decode(errors="ignore")
    await lock_trials(session, [trial])
    await session.execute_many(session.SAVE_STREAM, [(trial, _ATTEMPT, "", fitting)])


async def read_output(session: Session, trial: str) -> str | None:
    query = "SELECT stands_at FROM tunery_streams WHERE trial_name = ? AND attempt = ?"
    return next((text for (text,) in await session.fetch(query, trial, _ATTEMPT)), None)
