"""The operator on a real control plane, with a test kubelet in place of a node. Needs tools/testcluster.

    python -m benchmarks.cluster_scale growth [--experiments N] [--trials N] [--copied N] [--shards N]
    python -m benchmarks.cluster_scale logs [--pods N]

It starts a control plane of its own, and touches no other cluster. The API server, etcd, the scheduler, the
Job controller and the garbage collector are Kubernetes' own. The operator, a DB manager on SQLite and one
suggestion service for all experiments run as processes.
"""

import argparse
import asyncio
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.cluster_scale import growth, logs
from benchmarks.cluster_scale.stage import staged
from tests.support.outside import ROOT

TESTCLUSTER = ROOT / "tools" / "testcluster" / "testcluster"


async def measure(arguments):
    async with staged(arguments.inside, arguments.shards) as stage:
        if arguments.subject == "growth":
            await growth.measure(stage, arguments.experiments, arguments.trials, arguments.copied)
        else:
            await logs.measure(stage, arguments.pods)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("subject", choices=("growth", "logs"))
    parser.add_argument("--experiments", type=int, default=100)
    parser.add_argument("--trials", type=int, default=10_000, help="in all")
    parser.add_argument("--copied", type=int, default=0, help="of those, how many are copied and not played")
    parser.add_argument("--shards", type=int, default=1, help="operators, each with a namespace of its own")
    parser.add_argument("--pods", type=int, default=100)
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    played = arguments.trials // arguments.experiments - arguments.copied // arguments.experiments
    if played < 4 or played * arguments.experiments < growth.ROWS:
        parser.error(f"play at least 4 trials of each experiment, and {growth.ROWS} in all")
    if arguments.inside:
        asyncio.run(measure(arguments))
        return
    with tempfile.TemporaryDirectory() as scratch:
        env = os.environ | {"TESTCLUSTER_STATE": f"{scratch}/cluster"}
        again = [sys.executable, "-u", "-m", __package__, *sys.argv[1:], f"--inside={scratch}"]
        try:
            subprocess.run([TESTCLUSTER, "up", "--control-plane-only"], env=env, check=True)
            sys.exit(subprocess.run([TESTCLUSTER, "exec", "--", *again], env=env).returncode)
        finally:
            subprocess.run([TESTCLUSTER, "down"], env=env)


if __name__ == "__main__":
    main()
