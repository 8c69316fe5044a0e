"""The one store interface: points, streams and trials, over any of the databases."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from functools import partial

from tunery.db_manager.databases.interface import Database, Rows, Session, T, Unstorable, Work
from tunery.db_manager.group_commit import GroupCommit
from tunery.db_manager.monitor import Monitor
from tunery.db_manager.reductions import Curve, MetricTotals, Sample, Summary
from tunery.db_manager.removal import TRIALS_AT_ONCE, remove_some
from tunery.db_manager.scan import Scan, Selection
from tunery.db_manager.writes import Outcome, Write, apply_untracked, apply_writes
from tunery.errors import InvalidInput, Refused, TemporaryError


class BadPoint(InvalidInput):
    """The table would not take this point of the call."""

    def __init__(self, position: int, cause: str) -> None:
        super().__init__(cause)
        self.position = position


class _Undo(Exception):
    """Rolls back a transaction that was only a question."""


class Store:
    """Calls queue here rather than at the database.

    It holds at most eight connections: four read, and one each writes, deletes, probes and builds the index.
    """

    def __init__(self, database: Database, monitor: Monitor) -> None:
        self._database = database
        self._monitor = monitor
        self._readers = asyncio.Semaphore(4)
        self._remover = asyncio.Lock()
        self._commits = GroupCommit(self._commit)

    async def close(self) -> None:
        await self._commits.close()

    async def write(self, write: Write) -> Outcome:
        """All of it is stored, or none."""
        self._monitor.require(tracking=write.stream is not None)
        return await self._commits.submit(write)

    async def pages(self, selection: Selection) -> AsyncIterator[Rows]:
        """Rows of time, metric name, value and id. No page is empty."""
        scan = Scan(selection, tracked=self._monitor.require())
        while not scan.done:
            if rows := await self._read(scan.next_page):
                yield rows

    async def summarize(self, trial: str) -> dict[str, MetricTotals]:
        summary = Summary()
        async for rows in self.pages(Selection(trial)):
            summary.add(rows)
        return summary.metrics

    async def sample(self, trial: str, metric: str, max_points: int) -> tuple[int, list[Sample]]:
        """How many points the metric has, and its curve."""
        count = await self._read(Scan(Selection(trial, metric), tracked=self._monitor.require()).count)
        curve = Curve(count, max_points)
        if count:
            async for rows in self.pages(Selection(trial, metric, limit=count)):
                curve.add(rows)
        return count, curve.samples()

    async def remove(self, trials: Sequence[str], *, purge: bool) -> None:
        """Delete the trials' points and streams. After a purge, writes under their names are refused."""
        for start in range(0, len(trials), TRIALS_AT_ONCE):
            some = trials[start : start + TRIALS_AT_ONCE]
            finished = False
            while not finished:
                async with self._remover:
                    tracked = self._monitor.require(tracking=purge)
                    work = partial(remove_some, trials=some, purge=purge, tracked=tracked)
                    finished = await self._write(work)

    async def _commit(self, writes: list[Write]) -> list[Outcome | Refused]:
        tracked = self._monitor.require(tracking=any(write.stream for write in writes))
        try:
            return await self._write(partial(apply_writes if tracked else apply_untracked, writes=writes))
        except Unstorable as error:
            if len(writes) == 1 and (position := await self._first_unstorable(writes[0])) is not None:
                raise BadPoint(position, str(error)) from None
            raise

    async def _first_unstorable(self, write: Write) -> int | None:
        """Bisect, because databases do not say which row it was."""

        async def storable(start: int, end: int) -> bool:
            async def attempt(session: Session) -> None:
                await session.insert_points([(write.trial, *point) for point in write.points[start:end]])
                raise _Undo

            try:
                await self._write(attempt)
            except _Undo:
                return True
            except Unstorable:
                pass
            return False

        low, high = 0, len(write.points)
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if await storable(low, middle) else (low, middle)
        return low if high and not await storable(low, high) else None

    async def _read(self, work: Work[T]) -> T:
        async with self._readers:
            self._monitor.require()
            try:
                return await self._database.read(work)
            except TemporaryError:
                self._monitor.check_soon()
                raise

    async def _write(self, work: Work[T]) -> T:
        try:
            return await self._database.write(work)
        except TemporaryError:
            self._monitor.check_soon()
            raise
