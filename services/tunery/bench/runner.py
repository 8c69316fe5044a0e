"""Running load tests: the entry points for `tunery bench` and for benchmarks."""

import asyncio
import os
import signal
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress

from tunery.bench import servers
from tunery.bench.load import Load, apply
from tunery.bench.result import Result
from tunery.bench.workloads import Empty, Read, Report, Suggest, Workload
from tunery.db_manager.environment import choose_database
from tunery.db_manager.reading import reading
from tunery.db_manager.url import DatabaseUrl
from tunery.errors import InvalidInput, NotFound, Refused
from tunery.rpc.address import Address
from tunery.rpc.channel import open_channel
from tunery.rpc.credentials import PLAIN, Credentials


async def measure(
    address: str, workload: Workload, load: Load, credentials: Credentials | None = None
) -> Result:
    """Put one workload on a running service, and delete the rows that it stored."""
    async with (
        open_channel(address, credentials) as channel,
        workload.prepared(channel, f"the service at {address}") as call,
    ):
        return Result.of(workload.name, workload.points, await apply(call, load))


async def measure_each(
    workloads: Sequence[Workload], load: Load, *, address: str | None = None, db: str | None = None
) -> list[Result]:
    """One after another, at the address or else on private services. `db` is for a private DB manager."""
    if address is not None:
        if db is not None:
            raise InvalidInput("--db is for a DB manager that the bench starts: leave out --db or --address")
        return [await measure(str(Address.parse(address)), workload, load) for workload in workloads]
    suggests = any(isinstance(each, Suggest) for each in workloads)
    stores = not suggests or any(isinstance(each, Report | Read) for each in workloads)
    if db is not None and stores:
        await _require_no_rows(choose_database(db, os.environ))
    async with AsyncExitStack() as stack:
        manager = await stack.enter_async_context(servers.db_manager(db)) if stores else ""
        suggester = await stack.enter_async_context(servers.suggestion()) if suggests else ""
        return [
            await measure(suggester if isinstance(each, Suggest) else manager or suggester, each, load, PLAIN)
            for each in workloads
        ]


async def _require_no_rows(url: DatabaseUrl) -> None:
    """A DB manager would migrate the database, and the load would use up its ids."""
    with suppress(NotFound):
        async with reading(url) as reader:
            if await reader.has_rows():
                raise Refused(f"--db: {url} is in use, since it has rows; give an empty database")


def named(name: str, *, points: int | None, rows: int, trials: int, algorithm: str) -> Workload:
    """The workload that the command line asks for."""
    size = {} if points is None else {"points": points}
    match name:
        case Empty.name:
            return Empty()
        case Report.name:
            return Report(**size)
        case Read.name:
            return Read(**size, rows=rows)
        case Suggest.name:
            return Suggest(trials, algorithm)
    raise InvalidInput(f"{name!r} is not a workload: choose from empty, report, read and suggest")


def run(workloads: Sequence[Workload], load: Load, *, address: str | None, db: str | None) -> list[Result]:
    """As `measure_each`. SIGTERM, like Ctrl-C, cleans up and raises KeyboardInterrupt. Main thread only."""

    async def stoppable() -> list[Result]:
        task = asyncio.ensure_future(measure_each(workloads, load, address=address, db=db))
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        return await task

    try:
        return asyncio.run(stoppable())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
