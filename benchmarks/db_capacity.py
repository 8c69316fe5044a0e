"""How many running trials one DB manager carries, and whether two replicas stay correct under that load.

    python -m benchmarks.db_capacity [--database KIND] [--p99 MS] [--reads SHARE] [--rate CALLS]

Needs scripts/install-test-programs and, unless --rate skips the search, a quiet machine.
"""

import argparse
import asyncio
import itertools
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.process_tree import cpu_seconds, memory_mib
from tests.support.databases import SERVERS, new_database
from tests.support.processes import serving
from tests.support.teardown import TEARDOWN
from tunery.bench.curves import Curves
from tunery.bench.load import Load
from tunery.bench.replicas import Replicas
from tunery.bench.result import Result
from tunery.bench.runner import measure
from tunery.bench.table import as_table
from tunery.logs import configure_logging
from tunery.rpc.channel import open_channel

REPEATED = 10
DOUBLED_ROWS = """SELECT COUNT(*) FROM (SELECT 1 AS one FROM observation_logs
    GROUP BY trial_name, metric_name, step HAVING COUNT(*) > 1) doubled"""


class Repeating(Replicas):
    """Some reports go to both replicas at once, as when a retry meets the call that it repeats."""

    def __init__(self, channels):
        super().__init__(channels)
        self.channels, self.repeated = channels, 0

    def unary_unary(self, path, **codecs):
        to_one = super().unary_unary(path, **codecs)
        if not path.endswith("/ReportObservationLog"):
            return to_one
        methods = [channel.unary_unary(path, **codecs) for channel in self.channels]
        numbers = itertools.count()

        def send(request, timeout):
            if next(numbers) % REPEATED:
                return to_one(request, timeout)
            self.repeated += 1
            return asyncio.gather(*(method(request, timeout=timeout) for method in methods))

        return send


async def highest_rate(served, workload, options):
    result = await measure(served.address, workload, Load(seconds=options.seconds, p99_ms=options.p99))
    print(as_table([result]))
    print(f"The DB manager's peak: {memory_mib(served.process.pid, 'VmHWM'):.0f} MiB\n", flush=True)
    return result.search.highest_rate


async def two_replicas(database, replicas, workload, load):
    async with open_channel(replicas[0].address) as first, open_channel(replicas[1].address) as second:
        channel = Repeating([first, second])
        async with workload.prepared(channel, "the replicas") as traffic:
            await traffic.apply(Load(seconds=0.01, rate=load.rate))
            before = sum(cpu_seconds(each.process.pid) for each in replicas)
            stats = await traffic.apply(load)
            cpu = sum(cpu_seconds(each.process.pid) for each in replicas) - before
            stats.add(await traffic.audit())
            [(rows,)] = database.sql("SELECT COUNT(*) FROM observation_logs")
            [(doubled,)] = database.sql(DOUBLED_ROWS)
    result = Result.of("two replicas", 0, stats)
    print(as_table([result]))
    print(
        f"{traffic.running_trials:,} running trials, {channel.repeated:,} reports sent to both at once, "
        f"{rows:,} rows of which {doubled} doubled; {1000 * cpu / result.calls:.2f} CPU ms a call"
    )
    return not (result.errors or doubled)


async def main(options, folder):
    database = new_database(options.database, folder)
    url = database.url if options.database == "sqlite" else f"{database.url}?sslmode=disable"
    workload, command = Curves(reads=options.reads), ("db-manager", "--db", url, "--log-level", "warning")
    print(f"{options.database}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}", flush=True)
    with serving(*command) as first:
        if not (rate := options.rate or await highest_rate(first, workload, options)):
            return False
        with serving(*command) as second:
            load = Load(seconds=2 * options.seconds, rate=rate)
            return await two_replicas(database, [first, second], workload, load)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--database", choices=[*SERVERS, "sqlite"], default="mysql")
    parser.add_argument("--p99", type=float, default=100, help="in milliseconds")
    parser.add_argument("--reads", type=float, default=Curves.reads)
    parser.add_argument("--seconds", type=float, default=8, help="for each rate; the replicas get twice that")
    parser.add_argument("--rate", type=float, help="only put this many calls a second on two replicas")
    configure_logging(log_format="text")
    with TemporaryDirectory() as temporary, TEARDOWN:
        raise SystemExit(not asyncio.run(main(parser.parse_args(), Path(temporary))))
