"""Running load tests: the entry points for `tunery bench` and for benchmarks."""

import asyncio
import os
import signal
from collections.abc import Coroutine, Sequence
from contextlib import AsyncExitStack, suppress
from typing import Any, cast

import grpc

from tunery.bench import servers
from tunery.bench.curves import Curves
from tunery.bench.load import Load
from tunery.bench.replicas import Replicas, require_one_database
from tunery.bench.result import Result
from tunery.bench.searches import Searches
from tunery.bench.traffic import Workload
from tunery.bench.turns import highest_rates, in_turns
from tunery.bench.workloads import Empty, Read, Report, Suggest
from tunery.db_manager.environment import choose_database
from tunery.db_manager.reading import reading
from tunery.db_manager.url import DatabaseUrl
from tunery.errors import InvalidInput, NotFound, Refused
from tunery.rpc.address import Address
from tunery.rpc.channel import open_channel
from tunery.rpc.credentials import PLAIN, Credentials

_SUGGESTING = (Suggest, Searches)
_STORING = (Report, Read, Curves)


async def measure(
    address: str, workload: Workload, load: Load, credentials: Credentials | None = None
) -> Result:
    """Put one workload on a running service, and delete the rows that it stored."""
    return (await compare([address], workload, load, credentials))[0]


async def compare(
    addresses: Sequence[str],
    workload: Workload,
    load: Load,
    credentials: Credentials | None = None,
    *,
    replicas: bool = False,
) -> list[Result]:
    """A result for each address, or one for all `replicas`. With a p99 in the load, of its highest rate."""
    async with AsyncExitStack() as stack:
        channels = {
            each: await stack.enter_async_context(open_channel(each, credentials)) for each in addresses
        }
        if replicas:
            if isinstance(workload, _STORING):
                await require_one_database(channels)
            channels = {" and ".join(addresses): cast("grpc.aio.Channel", Replicas([*channels.values()]))}
        sides = {
            address: await stack.enter_async_context(workload.prepared(channel, f"the service at {address}"))
            for address, channel in channels.items()
        }
        return await (highest_rates if load.p99_ms else in_turns)(workload, sides, load)


async def measure_each(
    workloads: Sequence[Workload],
    load: Load,
    *,
    addresses: Sequence[str] = (),
    db: str | None = None,
    replicas: bool = False,
) -> list[Result]:
    """One after another, at the addresses or else on private services. `db` is for a private DB manager."""
    if addresses and db is not None:
        raise InvalidInput("--db is for a DB manager that the bench starts: leave out --db or --address")
    places = [str(Address.parse(each)) for each in addresses]
    if twice := [each for each in places if places.count(each) > 1]:
        raise InvalidInput(f"--address: {twice[0]} is given twice; give each service once")
    if replicas and len(places) < 2:
        raise InvalidInput("--replicas: needs --address once for each replica, and so at least twice")
    if places:
        return [
            result for each in workloads for result in await compare(places, each, load, replicas=replicas)
        ]
    suggests = any(isinstance(each, _SUGGESTING) for each in workloads)
    stores = not suggests or any(isinstance(each, _STORING) for each in workloads)
    if db is not None and stores:
        await _require_no_rows(choose_database(db, os.environ))
    async with AsyncExitStack() as stack:
        manager = await stack.enter_async_context(servers.db_manager(db)) if stores else ""
        suggester = await stack.enter_async_context(servers.suggestion()) if suggests else ""
        return [
            await measure(
                suggester if isinstance(each, _SUGGESTING) else manager or suggester, each, load, PLAIN
            )
            for each in workloads
        ]


async def _require_no_rows(url: DatabaseUrl) -> None:
    """A DB manager would migrate the database, and the load would use up its ids."""
    with suppress(NotFound):
        async with reading(url) as reader:
            if await reader.has_rows():
                raise Refused(f"--db: {url} is in use, since it has rows; give an empty database")


def named(
    name: str, *, points: int | None, rows: int, trials: int, algorithm: str, experiments: int, reads: float
) -> Workload:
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
        case Curves.name:
            return Curves(**size, experiments=experiments, reads=reads, rows=rows)
        case Searches.name:
            return Searches(trials, algorithm, experiments)
    raise InvalidInput(
        f"{name!r} is not a workload: choose from empty, report, read, suggest, curves and searches"
    )


def run(measuring: Coroutine[Any, Any, list[Result]]) -> list[Result]:
    """SIGTERM, like Ctrl-C, cleans up and raises KeyboardInterrupt. Main thread only."""

    async def stoppable() -> list[Result]:
        task = asyncio.ensure_future(measuring)
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        return await task

    try:
        return asyncio.run(stoppable())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
