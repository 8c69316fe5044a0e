"""Points from one run of one container, through the pod log API. None is doubled, and a gap is reported."""

import asyncio
import time
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import Enum, auto

from tunery.backends.kubernetes.api.http import Api, Query
from tunery.backends.kubernetes.api.tasks import Background
from tunery.backends.kubernetes.operator.logs.lines import Line, ResumeFilter, Splitter
from tunery.backends.kubernetes.operator.logs.points import Backlog, LogPoints, Sample
from tunery.errors import PermanentError, TemporaryError, TuneryError
from tunery.excerpt import excerpt
from tunery.metrics.formats.lines import LineParser
from tunery.metrics.source import Batch, CollectionIssues
from tunery.timestamps import now

_LATE = timedelta(seconds=10)
"""The kubelet looks for logs to rotate this often."""
_PROMPT = timedelta(seconds=3)
_WAY_OUT = "the File and Push collectors lose nothing"


@dataclass(frozen=True)
class Timing:
    """In seconds."""

    pause: float = 1.0
    """Between one stream and the next."""
    quiet: float = 1.0
    """A stream that was silent this long before its end had caught up."""
    linger: float = 5.0
    """How long a silent stream may outlast its container."""
    patience: float = 120.0
    """How long the log of an ended container is asked for."""
    complain: float = 10.0
    """How long a log may be unreadable before the trial says so."""
    status_lag: float = 10.0
    """How long a pod's status may take to report a restart."""


@dataclass(frozen=True)
class ContainerRun:
    namespace: str
    pod: str
    container: str
    container_id: str
    started_at: datetime | None
    may_restart: bool = False


class End(Enum):
    EXITED = auto()
    """Its log can still be read."""
    ABANDONED = auto()
    """It runs on, but the trial is over: read what there is."""
    GONE = auto()
    """Its log was deleted, or the API now serves a later run's."""


class LogSource:
    """Follows from the moment it is made, whether or not its points can be stored yet."""

    def __init__(
        self,
        api: Api,
        run: ContainerRun,
        parser: LineParser,
        hint: str,
        background: Background,
        timing: Timing | None = None,
        backlog: Backlog | None = None,
    ) -> None:
        self.name = f"StdOut/{run.container_id.rpartition('/')[2][:16]}"
        self._api = api
        self._run = run
        self._parser = parser
        self._hint = hint
        self._background = background
        self._timing = timing or Timing()
        self._backlog = backlog or Backlog()
        self._end: End | None = None
        self._deadline: asyncio.Timeout | None = None
        self._changed = asyncio.Event()
        self._begin("")

    def _begin(self, cursor: str) -> None:
        self._points = LogPoints(self._parser, cursor, self._backlog)
        self._sample = Sample()
        self._error = ""
        self._failing_since = 0.0
        self._followed_to_end = False
        self._was_quiet = False
        self._task = self._background.start(self._follow())
        self._task.add_done_callback(lambda _: self._changed.set())

    def end(self, how: End) -> None:
        if self._end not in (how, End.GONE):
            self._end = how
            self._limit_stream(0 if how is End.ABANDONED else self._timing.linger)

    def close(self) -> None:
        self._task.cancel()

    @property
    def has_ended(self) -> bool:
        return self._end is not None

    @property
    def read_error(self) -> str:
        """Why the log has been unreadable for a while, if it has."""
        lasting = self._error and time.monotonic() - self._failing_since > self._timing.complain
        return self._error_message() if lasting and not self._task.done() else ""

    async def last_output(self) -> str:
        """Of a run that has ended."""
        while not (self._task.done() or self._error or self._points.is_full):
            await self._wait_for_change()
        return excerpt(self._sample.tail)

    async def read(self, cursor: str, *, final: bool, succeeded: bool = False) -> Batch:
        if cursor != self._points.handed_out:
            self._task.cancel()
            await asyncio.wait([self._task])
            self._begin(cursor)
        while final and not (self._task.done() or self._points.has_backlog):
            if self.read_error:
                raise TemporaryError(self.read_error, reason="LogUnreadable")
            await self._wait_for_change()
        if final and not self._points.has_backlog:
            self._points.end(succeeded=succeeded)
        return self._points.take(caught_up=True)

    def issues(self, cursor: str) -> CollectionIssues:
        return replace(LogPoints.issues(cursor), note=self._hint)

    async def names_seen(self) -> list[str]:
        return self._parser.names_in(self._sample.head + b"\n" + self._sample.tail)

    async def _wait_for_change(self) -> None:
        self._changed.clear()
        await self._changed.wait()

    def _error_message(self) -> str:
        return f"cannot read the log of pod {self._run.pod}: {self._error}"

    async def _follow(self) -> None:
        while self._end is not End.GONE:
            is_last = self._end is not None
            try:
                if await self._stream(follow=not is_last) and is_last:
                    return
                self._error = ""
            except TuneryError as error:
                if not self._error:
                    self._failing_since = time.monotonic()
                self._error = str(error)
                self._changed.set()
                overdue = time.monotonic() - self._failing_since > self._timing.patience
                if is_last and (overdue or isinstance(error, PermanentError)):
                    break
            # A stream ends before the pod's status says why.
            for _ in range(10):
                if self._end is None or self._error or self._points.is_full:
                    await asyncio.sleep(self._timing.pause / 10)
            while self._points.is_full:
                await asyncio.sleep(self._timing.pause / 10)
        if not self._followed_to_end:
            self._lost(f"the log of pod {self._run.pod} was gone before it had been read to its end")

    async def _stream(self, *, follow: bool) -> bool:
        """One response. Returns whether it was read to its end."""
        place, asked_at = self._points.place, now()
        query: Query = {
            "container": self._run.container,
            "timestamps": "true",
            "follow": "true" if follow else None,
            "sinceTime": place.since if place else None,
        }
        splitter, seeker = Splitter(), ResumeFilter(place)
        heard_at = time.monotonic()
        try:
            async with (
                asyncio.timeout(None) as deadline,
                aclosing(self._api.log(self._run.namespace, self._run.pod, query)) as chunks,
            ):
                self._deadline = deadline if follow else None
                async for chunk in chunks:
                    if not await self._take(seeker.after(splitter.feed(chunk)), seeker, asked_at):
                        return False
                    heard_at = time.monotonic()
                    if self._end in (End.EXITED, End.GONE):
                        self._limit_stream(self._timing.linger)
                    if self._points.is_full:
                        # A stalled stream skips rotated files without a sign; a new one shows the gap.
                        self._followed_to_end = self._was_quiet = False
                        return False
                    await asyncio.sleep(0)
        except TimeoutError:
            self._was_quiet = time.monotonic() - heard_at >= self._timing.quiet
            return False
        except TemporaryError:
            self._was_quiet = False
            self._followed_to_end &= not follow
            raise
        finally:
            self._deadline = None
        unfinished = splitter.finish()
        if follow and self._end is not End.GONE:
            self._was_quiet = time.monotonic() - heard_at >= self._timing.quiet
        elif not await self._take(seeker.after(unfinished) + seeker.finish(), seeker, asked_at):
            return False
        self._followed_to_end = True
        return True

    async def _take(self, lines: list[Line], seeker: ResumeFilter, asked_at: datetime) -> bool:
        """False if they are a later run's."""
        if seeker.missed:
            seeker.missed = False
            if await self._was_restarted():
                return False
            if not self._was_quiet:
                self._lost(f"the log of pod {self._run.pod} was rotated while nobody was reading it")
        if lines:
            if not self._points.lines and self._may_lack_beginning(lines[0].time, asked_at):
                self._lost(f"the log of pod {self._run.pod} may have been rotated before it was first read")
            self._followed_to_end = False
            self._error = ""
            self._sample.add(lines)
            self._points.add(lines)
            self._changed.set()
        return True

    async def _was_restarted(self) -> bool:
        """The API serves a new run's log before the pod's status reports that run."""
        deadline = time.monotonic() + self._timing.status_lag
        while self._run.may_restart and self._end is not End.GONE and time.monotonic() < deadline:
            await asyncio.sleep(self._timing.pause / 10)
        return self._run.may_restart and self._end is End.GONE

    def _may_lack_beginning(self, first_line_at: datetime, asked_at: datetime) -> bool:
        """A log whose beginning was rotated away looks like that of a container that began in silence."""
        start = self._run.started_at
        return bool(start and asked_at > start + _LATE and start + _PROMPT < first_line_at < asked_at)

    def _lost(self, cause: str) -> None:
        self._points.lose(f"{cause}, so points may be missing; {_WAY_OUT}")

    def _limit_stream(self, seconds: float) -> None:
        if self._deadline:
            with suppress(RuntimeError):  # it has just run out
                self._deadline.reschedule(asyncio.get_running_loop().time() + seconds)
