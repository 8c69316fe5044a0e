"""A metric that a trial has reported is not also read from its output.

Its collected points stay in the table, and every read leaves them out. So the first report costs no more than
any other, however many points came before it.

Each reported name has a row in `tunery_streams`, under a negative attempt that no stream can have. In that
table it is saved by the same statement as the cursor, and deleted with its trial by Tunery 0.1 too.
"""

from collections.abc import Set

from tunery.db_manager.databases.interface import Condition, Rows, Session
from tunery.db_manager.points import COLLECTED, REPORTED

_NAMES = "SELECT source FROM tunery_streams WHERE trial_name = ? AND attempt = ?"


def name_row(trial: str, attempt: int, metric: str) -> tuple[str, int, str, str]:
    return trial, ~attempt, metric, ""


async def reported_names(session: Session, trial: str, attempt: int) -> frozenset[str]:
    return frozenset(name for (name,) in await session.fetch(_NAMES, trial, ~attempt))


async def forget_reported_names(session: Session, trial: str, attempt: int) -> None:
    await session.execute("DELETE FROM tunery_streams WHERE trial_name = ? AND attempt = ?", trial, ~attempt)


def one_series(rows: Rows, names: Set[str]) -> Rows:
    """The rows of a page that count. A metric first reported after `names` was read keeps its old series.

    In SQL, one page could take as long as passing over millions of rows.
    """
    return [row for row in rows if row[5] != (COLLECTED if row[1] in names else REPORTED)]


def in_one_series(session: Session, trial: str, attempt: int) -> Condition:
    """The same rule, for statements that count rows."""
    unreported = f"{session.exactly('metric_name')} NOT IN ({_NAMES})"
    return f"({unreported} OR origin IS NULL OR origin <> {COLLECTED})", [trial, ~attempt]
