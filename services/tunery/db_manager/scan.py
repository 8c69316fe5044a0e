"""Reading a trial's points page by page, with no connection held between pages."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tunery.db_manager.databases.interface import Condition, Rows, Session
from tunery.db_manager.reported import in_one_series, one_series, reported_names
from tunery.db_manager.schema import missing_columns

# Values may be 64 KiB each, so the first page is short and later ones are sized by what it held.
_FIRST_PAGE_ROWS = 256
_MAX_PAGE_ROWS = 4000
_PAGE_CHARACTERS = 1_000_000

_IN_ORDER = "ORDER BY time, id LIMIT"


@dataclass(frozen=True)
class Selection:
    """Points of a trial's current attempt, by time and then by arrival. An empty field does not narrow it."""

    trial: str
    metric: str = ""
    start: str = ""
    end: str = ""
    offset: int = 0
    limit: int = 0


class Scan:
    """Each page resumes after the last row of the one before, so every page costs the same."""

    def __init__(self, selection: Selection, *, tracked: bool, has_steps: bool) -> None:
        self._selection = selection
        self._begun = not tracked
        self._has_steps = has_steps
        self._attempt = self._after_id = 0
        self.reported_names: frozenset[str] = frozenset()
        """The attempt's reported metrics, once a page has been read."""
        self._position: tuple[str, int] | None = None
        self._page_rows = _FIRST_PAGE_ROWS
        self._rows_read = 0
        self.done = False

    async def count(self, session: Session) -> int:
        """How many points there are, whatever the offset and the limit."""
        await self._begin(session)
        return int((await self._select(session, "COUNT(*)", self._counted(session)))[0][0])

    async def next_page(self, session: Session) -> Rows:
        """Rows of time, metric name, value, id, step and origin. An empty page need not be the last."""
        await self._begin(session)
        offset, limit = min(self._selection.offset, 2**62), self._selection.limit
        if offset and self._position is None:
            skipped = await self._select(
                session, "time, id", self._counted(session), f"{_IN_ORDER} 1 OFFSET {offset - 1}"
            )
            if not skipped:
                self.done = True
                return []
            self._position = (skipped[0][0], skipped[0][1])
        remaining = limit - self._rows_read if limit else self._page_rows
        wanted = self._page_rows if self.reported_names else min(self._page_rows, remaining)
        columns = f"time, metric_name, value, id, {'step, origin' if self._has_steps else 'NULL, NULL'}"
        rows: list[Sequence[Any]] = []
        for stretch in session.after(*self._position) if self._position else [self._beginning()]:
            window = f"{_IN_ORDER} {wanted - len(rows)}"
            rows += await self._select(session, columns, stretch, window)
        page = one_series(rows, self.reported_names)[:remaining]
        self._rows_read += len(page)
        self.done = len(rows) < wanted or 0 < limit == self._rows_read
        if not self.done:
            self._position = (rows[-1][0], rows[-1][3])
            self._page_rows = min(_MAX_PAGE_ROWS, _PAGE_CHARACTERS * len(rows) // page_characters(rows))
        return page

    async def _begin(self, session: Session) -> None:
        if self._begun:
            return
        trial = self._selection.trial
        self._attempt, self._after_id = await current_attempt(session, trial)
        self.reported_names = await reported_names(session, trial, self._attempt)
        # Another replica may have added the columns, and filled them, since this one last looked.
        self._has_steps = self._has_steps or not await missing_columns(session)
        self._begun = True

    def _counted(self, session: Session) -> Condition:
        text, values = self._beginning()
        if not self.reported_names:
            return text, values
        series, more = in_one_series(session, self._selection.trial, self._attempt)
        return f"{text} AND {series}", [*values, *more]

    def _beginning(self) -> Condition:
        return ("time >= ?", [self._selection.start]) if self._selection.start else ("time IS NOT NULL", [])

    async def _select(self, session: Session, columns: str, stretch: Condition, window: str = "") -> Rows:
        selection = self._selection
        conditions = [session.named("trial_name", [selection.trial]), stretch]
        if selection.metric:
            conditions.append(session.named("metric_name", [selection.metric]))
        if selection.end:
            conditions.append(("time <= ?", [selection.end]))
        if self._after_id:
            # The sum keeps planners from choosing the primary key over the trial's index.
            conditions.append(("id + 0 > ?", [self._after_id]))
        where = " AND ".join(text for text, _ in conditions)
        values = [each for _, some in conditions for each in some]
        return await session.fetch(f"SELECT {columns} FROM observation_logs WHERE {where} {window}", *values)


async def current_attempt(session: Session, trial: str) -> tuple[int, int]:
    """Its number, and the id after which its points begin."""
    found = await session.fetch("SELECT attempt, after_id FROM tunery_trials WHERE trial_name = ?", trial)
    return (found[0][0], found[0][1]) if found else (0, 0)


def page_characters(rows: Rows) -> int:
    return sum([len(row[1]) + len(row[2]) for row in rows]) + 40 * len(rows)
