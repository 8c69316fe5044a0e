"""Reads a database without a DB manager, in whichever version it is. Nothing is created or migrated."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace

from tunery.db_manager import owners, schema
from tunery.db_manager.databases import open_database
from tunery.db_manager.databases.interface import Database, Rows, Session
from tunery.db_manager.reductions import Curve, Sample
from tunery.db_manager.scan import Scan, Selection
from tunery.db_manager.url import DatabaseUrl


class PointReader:
    def __init__(self, database: Database, found: schema.Schema) -> None:
        self.database = database
        self.schema = found

    async def database_id(self) -> str | None:
        return await self.database.read(owners.database_id) if self.schema.is_tracked else None

    async def has_rows(self) -> bool:
        tables = ["observation_logs"] * self.schema.has_points_table + [
            "tunery_trials"
        ] * self.schema.is_tracked

        async def look(session: Session) -> bool:
            return any([await session.fetch(f"SELECT 1 FROM {table} LIMIT 1") for table in tables])

        return await self.database.read(look)

    async def pages(self, selection: Selection) -> AsyncIterator[Rows]:
        scan = self._scan(selection)
        while not scan.done:
            yield await self.database.read(scan.next_page)

    async def sample(self, trial: str, metric: str, max_points: int) -> list[Sample]:
        selection = Selection(trial, metric)
        count = await self.database.read(self._scan(selection).count)
        curve = Curve(count, max_points)
        if count:
            async for rows in self.pages(replace(selection, limit=count)):
                curve.add(rows)
        return curve.samples()

    def _scan(self, selection: Selection) -> Scan:
        return Scan(selection, tracked=self.schema.is_tracked, has_steps=self.schema.has_steps)


@asynccontextmanager
async def reading(url: DatabaseUrl) -> AsyncIterator[PointReader]:
    """Raises NotFound if SQLite's file is missing."""
    async with aclosing(open_database(url, read_only=True)) as database:
        yield PointReader(database, await database.read(schema.inspect_schema))
