"""Reads a local experiment's points in this process, straight from their database."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from tunery.backends.client import Curves
from tunery.backends.local.store.database import ExperimentDatabase
from tunery.db_manager.points import wire_time
from tunery.db_manager.reading import PointReader, reading
from tunery.db_manager.scan import Selection
from tunery.errors import NotFound
from tunery.metrics.source import Point


async def read_points(database: ExperimentDatabase, trial_name: str) -> AsyncIterator[Point]:
    async with _opened(database) as reader:
        async for rows in reader.pages(Selection(trial_name)):
            for time, name, value, _, step, _ in rows:
                yield Point(wire_time(time), name, value, step)


async def read_curves(
    database: ExperimentDatabase, trial_names: Sequence[str], metrics: Sequence[str], max_points: int
) -> Curves:
    curves: Curves = {name: {} for name in trial_names}
    async with _opened(database) as reader:
        for name in trial_names:
            for metric in metrics:
                curves[name][metric] = [
                    (each.position + 1 if each.step is None else each.step, each.value)
                    for each in await reader.sample(name, metric, max_points)
                ]
    return curves


async def check_database(database: ExperimentDatabase) -> None:
    """Raises Refused if it is not the one that holds the experiment's points."""
    async with reading(database.url) as reader:
        database.check_id(await reader.database_id())


@asynccontextmanager
async def _opened(database: ExperimentDatabase) -> AsyncIterator[PointReader]:
    async with reading(database.url) as reader:
        database.check_id(await reader.database_id())
        if not reader.schema.has_points_table:
            raise NotFound(f"the database {database.url} has no points at all: restore it from a backup")
        yield reader
