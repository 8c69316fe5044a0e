"""Reading a trial's points page by page, with no connection held between pages."""

from dataclasses import dataclass

from tunery.db_manager.databases.interface import Condition, Rows, Session

# Values may be 64 KiB each, so the first page is short and later ones are sized by what it held.
_FIRST_PAGE_ROWS = 256
_MAX_PAGE_ROWS = 4000
_PAGE_CHARACTERS = 1_000_000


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

    def __init__(self, selection: Selection, *, tracked: bool) -> None:
        self._selection = selection
        self._after_id: int | None = None if tracked else 0
        self._position: tuple[str, int] | None = None
        self._page_rows = _FIRST_PAGE_ROWS
        self._rows_read = 0
        self.done = False

    async def count(self, session: Session) -> int:
        """How many points there are, whatever the offset and the limit."""
        source, values = await self._source(session)
        return int((await session.fetch(f"SELECT COUNT(*) {source}", *values))[0][0])

    async def next_page(self, session: Session) -> Rows:
        """Rows of time, metric name, value and id."""
        offset, limit = self._selection.offset, self._selection.limit
        if offset and self._position is None:
            skipped = await self._fetch(session, "time, id", f"LIMIT 1 OFFSET {min(offset, 2**62) - 1}")
            if not skipped:
                self.done = True
                return []
            self._position = (skipped[0][0], skipped[0][1])
        wanted = min(self._page_rows, limit - self._rows_read) if limit else self._page_rows
        rows = await self._fetch(session, "time, metric_name, value, id", f"LIMIT {wanted}")
        self._rows_read += len(rows)
        self.done = len(rows) < wanted or self._rows_read == limit
        if not self.done:
            self._position = (rows[-1][0], rows[-1][3])
            self._page_rows = min(_MAX_PAGE_ROWS, _PAGE_CHARACTERS * len(rows) // page_characters(rows))
        return rows

    async def _fetch(self, session: Session, columns: str, window: str) -> Rows:
        source, values = await self._source(session)
        return await session.fetch(f"SELECT {columns} {source} ORDER BY time, id {window}", *values)

    async def _source(self, session: Session) -> Condition:
        selection = self._selection
        if self._after_id is None:
            found = await session.fetch(
                "SELECT after_id FROM tunery_trials WHERE trial_name = ?", selection.trial
            )
            self._after_id = found[0][0] if found else 0
        conditions = [session.named("trial_name", [selection.trial])]
        if selection.metric:
            conditions.append(session.named("metric_name", [selection.metric]))
        if self._position:
            conditions.append(session.after(*self._position))
        elif selection.start:
            conditions.append(("time >= ?", [selection.start]))
        else:
            conditions.append(("time IS NOT NULL", []))
        if selection.end:
            conditions.append(("time <= ?", [selection.end]))
        if self._after_id:
            # The sum keeps planners from choosing the primary key over the trial's index.
            conditions.append(("id + 0 > ?", [self._after_id]))
        where = " AND ".join(text for text, _ in conditions)
        return f"FROM observation_logs WHERE {where}", [each for _, values in conditions for each in values]


def page_characters(rows: Rows) -> int:
    return sum(len(row[1]) + len(row[2]) for row in rows) + 40 * len(rows)
