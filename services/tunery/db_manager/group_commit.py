"""Calls that arrive during one commit share the next."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

from tunery.db_manager.writes import Outcome, Write
from tunery.errors import TemporaryError

_MAX_CALLS = 500
_MAX_POINTS = 20_000

_CROWD = 4
_MAX_PATIENCE = 0.05
_ENOUGH_CALLS = 16
_ENOUGH_POINTS = 500

_Waiting = tuple[Write, asyncio.Future[Outcome]]


class GroupCommit:
    """Commits one group at a time, in order of arrival. Up to three callers never wait for company."""

    def __init__(self, commit: Callable[[list[Write]], Awaitable[Sequence[Outcome | Exception]]]) -> None:
        self._commit = commit
        self._waiting: deque[_Waiting] = deque()
        self._task: asyncio.Task[None] | None = None
        self._patience = 0.0
        self._enough = asyncio.Event()

    async def submit(self, write: Write) -> Outcome:
        """Returns once the write is durable."""
        waiting: _Waiting = (write, asyncio.get_running_loop().create_future())
        self._waiting.append(waiting)
        if self._has_enough():
            self._enough.set()
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._drain())
        try:
            return await waiting[1]
        except asyncio.CancelledError:
            # Otherwise callers that give up on a stalled database would pile their points up here.
            self._waiting = deque(other for other in self._waiting if other is not waiting)
            raise

    async def aclose(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def _drain(self) -> None:
        while self._waiting:
            await self._gather()
            if group := self._next_group():
                started = time.monotonic()
                await self._commit_group(group)
                crowded = len(group) + len(self._waiting) >= _CROWD
                self._patience = min(2 * (time.monotonic() - started), _MAX_PATIENCE) if crowded else 0

    async def _gather(self) -> None:
        """A commit costs as much CPU as several calls, so in a crowd it pays to wait for a few more."""
        if self._patience and not self._has_enough():
            self._enough.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(self._patience):
                    await self._enough.wait()

    def _has_enough(self) -> bool:
        return len(self._waiting) >= _ENOUGH_CALLS or len(self._waiting[-1][0].points) >= _ENOUGH_POINTS

    def _next_group(self) -> list[_Waiting]:
        group: list[_Waiting] = []
        points = 0
        while self._waiting and len(group) < _MAX_CALLS:
            points += len(self._waiting[0][0].points)
            if group and points > _MAX_POINTS:
                break
            group.append(self._waiting.popleft())
        return group

    async def _commit_group(self, group: list[_Waiting]) -> None:
        try:
            outcomes = await self._commit([write for write, _ in group])
        except Exception as error:
            # After a temporary error the commit may have happened, so trying again could double points.
            # Any other was rolled back, and may be the fault of one call alone.
            if len(group) > 1 and not isinstance(error, TemporaryError):
                await self._commit_group(group[: len(group) // 2])
                await self._commit_group(group[len(group) // 2 :])
                return
            outcomes = [error] * len(group)
        for (_, future), outcome in zip(group, outcomes, strict=True):
            if future.done():
                continue
            if isinstance(outcome, Exception):
                future.set_exception(outcome)
            else:
                future.set_result(outcome)
