"""Knows whether the database can be used, says why not, and migrates it when it can."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

from tunery.db_manager.databases.interface import Database
from tunery.db_manager.schema import COMPLETE, LATEST, Schema, inspect_schema, migrate
from tunery.errors import PermanentError, TemporaryError, TuneryError

log = logging.getLogger(__name__)

_PROBE_TIMEOUT = 15.0
_SHORTEST_PAUSE = 0.1
_LONGEST_PAUSE = 2.0
_INDEX_RETRY_PAUSE = 60.0

_MIGRATE = "run `tunery db migrate`, or unset SKIP_DB_INITIALIZATION"


class Monitor:
    def __init__(self, database: Database, *, initialize: bool = True) -> None:
        self._database = database
        self._initialize = initialize
        self._version = 0
        self._problem: TuneryError | None = TemporaryError(
            f"still connecting to the database {database.url}", reason="DatabaseStarting"
        )
        self._suspicious = asyncio.Event()
        self._indexing: asyncio.Task[None] | None = None

    @property
    def ready(self) -> bool:
        return self._problem is None

    def require(self, *, tracking: bool = False) -> bool:
        """Raise unless a call can go ahead. Returns whether the tables of trials and streams exist.

        The error is always temporary: a sender must keep its points until an operator has fixed the cause.
        """
        if self._problem:
            raise TemporaryError(str(self._problem), reason=self._problem.reason)
        if tracking and self._version < COMPLETE:
            raise TemporaryError(f"the database has only Katib's table: {_MIGRATE}", reason="SchemaMissing")
        return self._version >= COMPLETE

    def check_soon(self) -> None:
        self._suspicious.set()

    async def check(self, *, strict: bool = False) -> None:
        """Probe once. If `strict`, a problem that waiting will not fix is raised."""
        try:
            self._version = (await self._prepare()).version
        except TuneryError as error:
            if strict and isinstance(error, PermanentError):
                raise
            if str(error) != str(self._problem):
                log.error("not ready", extra={"reason": error.reason, "details": str(error)})
            self._problem = error
        except Exception as error:
            # The probes must go on, or readiness would stay as it is for ever.
            log.exception("not ready")
            self._problem = TemporaryError(f"probing the database failed ({type(error).__name__})")
        else:
            if self._problem:
                log.info("ready", extra={"database": str(self._database.url), "schema": self._version})
            self._problem = None

    async def watch(self, report: Callable[[bool], Awaitable[None]]) -> None:
        """Keep probing, and report readiness after each probe."""
        pause = _SHORTEST_PAUSE
        while True:
            await report(self.ready)
            pause = _SHORTEST_PAUSE if self.ready else min(2 * pause, _LONGEST_PAUSE)
            await asyncio.sleep(pause)
            if self.ready:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_LONGEST_PAUSE):
                        await self._suspicious.wait()
            self._suspicious.clear()
            await self.check()

    async def aclose(self) -> None:
        if self._indexing:
            self._indexing.cancel()
            await asyncio.wait([self._indexing])

    async def _prepare(self) -> Schema:
        try:
            async with asyncio.timeout(_PROBE_TIMEOUT):
                schema = await self._database.read(inspect_schema)
        except TimeoutError:
            message = f"the database {self._database.url} did not answer within {_PROBE_TIMEOUT:.0f} s"
            raise TemporaryError(message, reason="DatabaseTimeout") from None
        if self._initialize and schema.version < COMPLETE:
            schema = await migrate(self._database, COMPLETE if schema.has_points_table else LATEST)
        if not schema.has_points_table:
            remedy = "restore it from a backup" if schema.version else _MIGRATE
            raise TemporaryError(
                f"the database has no table observation_logs: {remedy}", reason="SchemaMissing"
            )
        # Indexing a table that Katib has filled can take an hour, and calls work meanwhile.
        if self._initialize and schema.version < LATEST and (not self._indexing or self._indexing.done()):
            self._indexing = asyncio.create_task(self._finish_migrating())
        return schema

    async def _finish_migrating(self) -> None:
        try:
            await migrate(self._database)
            log.info("migrated the database", extra={"version": LATEST})
        except TuneryError as error:
            log.warning("reads stay slow until the index is built", extra={"details": str(error)})
            await asyncio.sleep(_INDEX_RETRY_PAUSE)
