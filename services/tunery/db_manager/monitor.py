"""Knows whether the database can be used, says why not, and migrates it when it can."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

from tunery.db_manager.databases.interface import Database
from tunery.db_manager.schema import (
    LATEST,
    TRACKED,
    Schema,
    add_columns,
    create_tables,
    inspect_schema,
    migrate,
)
from tunery.errors import PermanentError, TemporaryError, TuneryError

log = logging.getLogger(__name__)

_PROBE_TIMEOUT = 15.0
_SHORTEST_PAUSE = 0.1
_LONGEST_PAUSE = 2.0
_MIGRATION_PATIENCE = 1.0
_MIGRATION_RETRY_PAUSE = 60.0

_MIGRATE = "run `tunery db migrate`, or unset SKIP_DB_INITIALIZATION"


class Monitor:
    def __init__(self, database: Database, *, initialize: bool = True) -> None:
        self._database = database
        self._initialize = initialize
        self._schema = Schema(0, has_points_table=False, has_steps=False)
        self._problem: TuneryError | None = TemporaryError(
            f"still connecting to the database {database.url}", reason="DatabaseStarting"
        )
        self._suspicious = asyncio.Event()
        self._migrating: asyncio.Task[None] | None = None
        self._why_no_steps = "the migration that adds them is under way" if initialize else _MIGRATE

    @property
    def ready(self) -> bool:
        """Not while the columns for steps are awaited, so that a rolling upgrade keeps the old replicas."""
        return self._problem is None and (self._schema.has_steps or self._schema.version < TRACKED)

    @property
    def has_steps(self) -> bool:
        return self._schema.has_steps

    def require(self, *, tracking: bool = False, steps: bool = False) -> bool:
        """Raise unless a call can go ahead. Returns whether the tables of trials and streams exist.

        The error is always temporary: a sender must keep its points until an operator has fixed the cause.
        """
        if self._problem:
            raise TemporaryError(str(self._problem), reason=self._problem.reason)
        tracked = self._schema.version >= TRACKED
        if (tracking or steps) and not tracked:
            raise TemporaryError(f"the database has only Katib's table: {_MIGRATE}", reason="SchemaMissing")
        if steps and not self.has_steps:
            raise TemporaryError(self._no_steps(), reason="SchemaMissing")
        return tracked

    def check_soon(self) -> None:
        self._suspicious.set()

    async def check(self, *, strict: bool = False) -> None:
        """Probe once. If `strict`, a problem that waiting will not fix is raised."""
        was_ready = self.ready
        try:
            self._schema = await self._prepare()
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
            recovered, self._problem = self._problem is not None, None
            if self.ready and not was_ready:
                log.info("ready", extra={"database": str(self._database.url), "schema": self._schema.version})
            elif recovered and not self.ready:
                log.error("not ready", extra={"reason": "SchemaMissing", "details": self._no_steps()})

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
        if self._migrating:
            self._migrating.cancel()
            await asyncio.wait([self._migrating])

    def _no_steps(self) -> str:
        return f"observation_logs lacks the columns for steps: {self._why_no_steps}"

    async def _prepare(self) -> Schema:
        schema = await self._inspect()
        if self._initialize and schema.version < TRACKED:
            schema = await (create_tables if schema.has_points_table else migrate)(self._database)
        if not schema.has_points_table:
            remedy = "restore it from a backup" if schema.version else _MIGRATE
            raise TemporaryError(
                f"the database has no table observation_logs: {remedy}", reason="SchemaMissing"
            )
        # Indexing a table that Katib has filled can take an hour, and calls work meanwhile.
        if self._initialize and schema.version < LATEST and (not self._migrating or self._migrating.done()):
            columns_tried = asyncio.Event()
            self._migrating = asyncio.create_task(self._finish_migrating(columns_tried))
            # The columns usually take a moment, and then the first call finds them. SQLite has no old
            # replica to serve meanwhile, and no lock to wait for.
            with suppress(TimeoutError):
                async with asyncio.timeout(
                    None if self._database.url.kind == "sqlite" else _MIGRATION_PATIENCE
                ):
                    await columns_tried.wait()
            schema = await self._inspect()
        return schema

    async def _inspect(self) -> Schema:
        try:
            async with asyncio.timeout(_PROBE_TIMEOUT):
                return await self._database.read(inspect_schema)
        except TimeoutError:
            message = f"the database {self._database.url} did not answer within {_PROBE_TIMEOUT:.0f} s"
            raise TemporaryError(message, reason="DatabaseTimeout") from None

    async def _finish_migrating(self, columns_tried: asyncio.Event) -> None:
        consequence = "points with steps are refused until their columns are added"
        try:
            try:
                await add_columns(self._database)
            finally:
                columns_tried.set()
            consequence = "reads stay slow until the index is built"
            await migrate(self._database)
            log.info("migrated the database", extra={"version": LATEST})
        except TuneryError as error:
            self._why_no_steps = str(error)
            log.warning(consequence, extra={"details": str(error)})
            await asyncio.sleep(_MIGRATION_RETRY_PAUSE)
