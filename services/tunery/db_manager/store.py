"""The one store interface: points, streams and trials, over any of the databases."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from functools import partial
from typing import Any

from tunery.db_manager import outputs
from tunery.db_manager.databases.interface import Database, Rows, Session, T, Unstorable, Work
from tunery.db_manager.group_commit import GroupCommit
from tunery.db_manager.monitor import Monitor
from tunery.db_manager.reductions import Curve, MetricTotals, Sample, Summary
from tunery.db_manager.removal import TRIALS_AT_ONCE, remove_some
from tunery.db_manager.scan import Scan, Selection, page_characters
from tunery.db_manager.writes import Outcome, Write, apply_untracked, apply_writes
from tunery.errors import InvalidInput, Refused, TemporaryError


class BadPoint(InvalidInput):
    """The table would not take this point of the call."""

    reason = "BadPoint"

    def __init__(self, position: int, cause: str) -> None:
        super().__init__(cause)
        self.position = position


class _Rollback(Exception):
    """Rolls back a transaction that was only a question."""


class Store:
    """Calls queue here rather than at the database.

    It holds at most eight connections: four read, and one each writes, deletes, probes and builds the index.
    """

    def __init__(self, database: Database, monitor: Monitor) -> None:
        self._database = database
        self._monitor = monitor
        self._readers = asyncio.Semaphore(4)
        self._remover = asyncio.Semaphore(1)
        self._running: set[asyncio.Task[Any]] = set()
        self._commits = GroupCommit(self._commit)

    async def aclose(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(self._commits.aclose(), *self._running, return_exceptions=True)

    async def write(self, write: Write) -> Outcome:
        """All of it is stored, or none."""
        # Without its step or its origin a point would be scored differently, so its sender must keep it.
        lossy = not self._monitor.has_steps and any(point[3:] != (None, None) for point in write.points)
        self._monitor.require(tracking=write.stream is not None, steps=lossy or write.replaces)
        return await self._commits.submit(write)

    def scan(self, selection: Selection) -> Scan:
        return Scan(selection, tracked=self._monitor.require(), has_steps=self._monitor.has_steps)

    async def next_page(self, scan: Scan) -> Rows:
        return await self._read(scan.next_page)

    async def read_short(self, scans: Sequence[Scan], most_characters: int) -> list[Rows | None]:
        """All rows of each scan, in one turn at the database; None for one that has more than so much."""

        async def read(session: Session) -> list[Rows | None]:
            pages: list[Rows | None] = []
            for scan in scans:
                rows = await scan.next_page(session)
                pages.append(rows if scan.done and page_characters(rows) <= most_characters else None)
            return pages

        return await self._read(read)

    async def pages(self, scan: Scan) -> AsyncIterator[Rows]:
        """Each comes after a bounded amount of work, so some may be empty."""
        while not scan.done:
            yield await self.next_page(scan)

    async def summarize(self, trial: str) -> dict[str, MetricTotals]:
        summary = Summary()
        async for rows in self.pages(self.scan(Selection(trial))):
            summary.add(rows)
        return summary.metrics

    async def sample(self, trial: str, metric: str, max_points: int) -> tuple[int, list[Sample]]:
        """How many points the metric has, and its curve."""
        count = await self._read(self.scan(Selection(trial, metric)).count)
        curve = Curve(count, max_points)
        if count:
            async for rows in self.pages(self.scan(Selection(trial, metric, limit=count))):
                curve.add(rows)
        return count, curve.samples()

    async def save_output(self, trial: str, output: bytes) -> None:
        self._monitor.require(tracking=True)
        await self._write(partial(outputs.save_output, trial=trial, output=output))

    async def read_output(self, trial: str) -> str | None:
        self._monitor.require(tracking=True)
        return await self._read(partial(outputs.read_output, trial=trial))

    async def remove(self, trials: Sequence[str], *, purge: bool) -> None:
        """Delete the trials' points and streams. After a purge, writes under their names are refused."""
        for start in range(0, len(trials), TRIALS_AT_ONCE):
            some = trials[start : start + TRIALS_AT_ONCE]
            finished = False
            while not finished:
                tracked = self._monitor.require(tracking=purge)
                work = partial(remove_some, trials=some, purge=purge, tracked=tracked)
                finished = await self._in_turn(self._remover, partial(self._database.write, work))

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
                await session.fetch("SELECT 1")  # which makes the insert run
                raise _Rollback

            try:
                await self._write(attempt)
            except _Rollback:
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
        return await self._in_turn(self._readers, partial(self._database.read, work))

    async def _in_turn(self, lane: asyncio.Semaphore, run: Callable[[], Awaitable[T]]) -> T:
        """Once started, the work ends even if its caller leaves.

        The server would run on with an abandoned statement, and a new connection would be opened beside it.
        """

        def finished(task: asyncio.Task[T]) -> None:
            lane.release()
            self._running.discard(task)
            if not task.cancelled():
                task.exception()  # Its caller may no longer be there to hear of it.

        await lane.acquire()
        task = asyncio.create_task(self._watched(run))
        self._running.add(task)
        task.add_done_callback(finished)
        return await asyncio.shield(task)

    async def _write(self, work: Work[T]) -> T:
        return await self._watched(partial(self._database.write, work))

    async def _watched(self, run: Callable[[], Awaitable[T]]) -> T:
        self._monitor.require()
        try:
            return await run()
        except TemporaryError:
            self._monitor.check_soon()
            raise
