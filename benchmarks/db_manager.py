"""The DB manager against its speed targets on MySQL, and what a short trial costs it on SQLite.

    python -m benchmarks.db_manager [--rounds N] [--only NAME ...] [--flood]

Needs Linux and scripts/install-test-programs. The two sides of a ratio take turns, to meet the same load.
"""

import argparse
import asyncio
import os
import sqlite3
import statistics
import time
from collections import Counter
from contextlib import AsyncExitStack, closing, contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import aiomysql

from benchmarks.process_tree import cpu_seconds
from tests.support.database_servers import MySql
from tests.support.databases import new_database
from tests.support.processes import serving
from tunery.bench import requests, servers
from tunery.bench.load import Load, apply
from tunery.bench.result import Result
from tunery.bench.runner import measure
from tunery.bench.workloads import Empty, Read, Report
from tunery.rpc.channel import open_channel
from tunery_proto import api_pb2 as api
from tunery_proto import observations_pb2 as own
from tunery_proto.observations_pb2_grpc import ObservationsStub

BATCH, BATCHES = 10_000, 4
INSERT = "INSERT INTO observation_logs (trial_name, time, metric_name, value) VALUES (%s, %s, %s, %s)"


async def compare(title, unit, ours, theirs, target, rounds):
    pairs = [(await ours(), await theirs()) for _ in range(rounds)]
    ratios = [first / second for first, second in pairs]
    first, second = (statistics.median(side) for side in zip(*pairs, strict=True))
    digits = 2 if first < 100 else 0
    print(
        f"{title}: {first:,.{digits}f} against {second:,.{digits}f} {unit}; ratio "
        f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f}), {target}; "
        f"load {os.getloadavg()[0]:.1f}",
        flush=True,
    )


def checked(result):
    assert not result.errors, result.errors
    return result


def plain(database):
    """Without TLS, as Katib and the direct connection are."""
    return f"{database.url}?sslmode=disable"


class Meter:
    """Counts the CPU time of this process, the DB manager and MySQL. None of them has children."""

    def __init__(self, manager, server):
        self.pids = {"caller": os.getpid(), "DB manager": manager.process.pid, "MySQL": server.process.pid}

    @contextmanager
    def turn(self, turns):
        """Adds the microseconds that each unit of the block took, by the clock and by process."""
        units, before = [], self._clocks()
        yield units
        turns.append(
            {name: 1e6 * (clock - before[name]) / sum(units) for name, clock in self._clocks().items()}
        )

    def _clocks(self):
        cpu = {name: cpu_seconds(pid) for name, pid in self.pids.items()}
        return {"wall time": time.perf_counter(), "CPU time": sum(cpu.values()), **cpu}


def print_speeds(title, unit, ours, theirs, target):
    print(f"{title}; target {target}; load {os.getloadavg()[0]:.1f}")
    for clock in ours[0]:
        first, second = ([turn[clock] for turn in side] for side in (ours, theirs))
        ratios = [b / a for a, b in zip(first, second, strict=True)]
        print(
            f"  {clock:10} {statistics.median(first):7.1f} against {statistics.median(second):7.1f} "
            f"us a {unit}; speed {statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})",
            flush=True,
        )


async def single_points(server, rounds):
    with serving("db-manager", "--db", plain(server.new_database()), "--log-level", "warning") as manager:
        meter, ours, theirs = Meter(manager, server), [], []
        async with (
            open_channel(manager.address) as channel,
            Report().prepared(channel, "the DB manager") as reports,
            Empty().prepared(channel, "the DB manager") as empty,
        ):
            for _ in range(rounds):
                for traffic, turns in ((reports, ours), (empty, theirs)):
                    with meter.turn(turns) as calls:
                        calls.append(
                            len(checked(await traffic.apply(Load(seconds=1.5, concurrency=32))).latencies)
                        )
    print_speeds("1 point a call, 32 callers, against an empty RPC", "call", ours, theirs, 0.9)


async def batches(server, rounds):
    database = server.new_database()
    rows = [
        ("direct", datetime.fromisoformat(log.time_stamp), log.metric.name, log.metric.value)
        for log in requests.report("", BATCH).observation_log.metric_logs
    ]
    place = {"host": "127.0.0.1", "port": server.port, "user": server.admin, "db": database.name}
    with serving("db-manager", "--db", plain(database), "--log-level", "warning") as manager:
        meter, ours, theirs = Meter(manager, server), [], []
        async with open_channel(manager.address) as channel, aiomysql.connect(**place) as connection:
            send = channel.unary_unary("/api.v1.beta1.DBManager/ReportObservationLog")
            for number in range(rounds):
                calls = [
                    requests.report(f"t{number}-{each}", BATCH).SerializeToString() for each in range(BATCHES)
                ]
                with meter.turn(ours) as stored:
                    for call in calls:
                        await send(call)
                        stored.append(BATCH)
                assert database.sql("SELECT COUNT(*) FROM observation_logs") == [(BATCHES * BATCH,)]
                database.sql("TRUNCATE observation_logs")
                async with connection.cursor() as cursor:
                    with meter.turn(theirs) as stored:
                        for _ in calls:
                            stored.append(await cursor.executemany(INSERT, rows))
                            await connection.commit()
                database.sql("TRUNCATE observation_logs")
    print_speeds("10,000 points a call, against executemany into the same table", "row", ours, theirs, 1.3)


def fill(database, rows):
    """With trials of 1,000 points, by the server itself: through any client it takes many times longer."""
    digit = "(" + " UNION ".join(f"SELECT {n} AS n" for n in range(10)) + ")"
    places = range(len(str(rows)) - 1)
    number = " + ".join(f"d{place}.n * {10**place}" for place in places)
    database.sql(
        "SET sql_log_bin = 0",
        f"""INSERT INTO observation_logs (trial_name, time, metric_name, value)
        SELECT CONCAT('trial-', n DIV 1000), '2030-01-01' + INTERVAL n SECOND, 'loss', RAND(1)
        FROM (SELECT {number} AS n FROM {", ".join(f"{digit} d{place}" for place in places)}) numbers
        ORDER BY n""",
    )


async def reads(server, rounds):
    async with AsyncExitStack() as stack:

        async def reader(rows):
            database = server.new_database()
            address = await stack.enter_async_context(servers.db_manager(plain(database)))
            fill(database, rows)
            channel = await stack.enter_async_context(open_channel(address))
            traffic = await stack.enter_async_context(Read(100).prepared(channel, "the DB manager"))

            async def latency():
                return checked(
                    Result.of("read", 100, await traffic.apply(Load(seconds=0.5, concurrency=1)))
                ).p50_ms

            return latency

        title = "100 points out of 1,000,000 rows, against out of 10,000"
        await compare(title, "ms", await reader(1_000_000), await reader(10_000), "at most 1.5", rounds)


async def short_trials(_server, rounds):
    points = requests.report("", 10).observation_log.metric_logs
    async with servers.db_manager() as address, open_channel(address) as channel:
        stub = ObservationsStub(channel)

        async def trial(_, timeout):
            stream = own.Stream(trial_name=os.urandom(8).hex(), source="stdout")
            await stub.OpenStream(own.OpenStreamRequest(stream=stream), timeout=timeout)
            await stub.AppendPoints(own.AppendPointsRequest(stream=stream, next_cursor="1", points=points))
            await stub.SummarizePoints(own.SummarizePointsRequest(trial_name=stream.trial_name))

        load = Load(seconds=0.5, concurrency=8)

        async def ours():
            return 1000 / checked(Result.of("trial", 10, await apply(trial, load))).calls_per_second

        async def three_empty_calls():
            return 3000 / checked(await measure(address, Empty(), load)).calls_per_second

        title = "SQLite, 8 callers: open, append 10 points and summarize, against three empty RPCs"
        await compare(title, "ms", ours, three_empty_calls, "no target", rounds)


async def flood():
    """Needs Linux, for the peak memory of a process."""
    wide = api.MetricLog(metric=api.Metric(name="loss", value="0" * 40_000))
    log = api.ObservationLog(metric_logs=[wide] * 100)
    data = api.ReportObservationLogRequest(trial_name="flood", observation_log=log).SerializeToString()
    for calls in (60, 240):
        with TemporaryDirectory() as folder:
            database = new_database("sqlite", Path(folder))
            with (
                serving("db-manager", "--db", database.url, "--log-level", "error") as served,
                closing(sqlite3.connect(database.path, isolation_level=None)) as stalling,
            ):
                stalling.execute("BEGIN IMMEDIATE")
                async with open_channel(served.address) as channel:
                    send = channel.unary_unary("/api.v1.beta1.DBManager/ReportObservationLog")
                    sent = [send(data, timeout=15) for _ in range(calls)]
                    codes = Counter([(await call.code()).name for call in sent])
                peak = (
                    Path(f"/proc/{served.process.pid}/status").read_text().partition("VmHWM:")[2].split()[0]
                )
        print(f"{calls} calls of 4 MB at once, database stalled: peak {int(peak) >> 10} MiB, {dict(codes)}")


BENCHMARKS = {each.__name__: each for each in (single_points, batches, reads, short_trials)}


async def main(rounds, names):
    with MySql() as server:
        [(version,)] = server.sql("SELECT VERSION()")
        print(f"MySQL {version}, {os.cpu_count()} cores, medians of {rounds} rounds")
        for name in names:
            await BENCHMARKS[name](server, rounds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=list(BENCHMARKS))
    parser.add_argument("--flood", action="store_true", help="measure memory under overload instead")
    arguments = parser.parse_args()
    asyncio.run(flood() if arguments.flood else main(arguments.rounds, arguments.only))
