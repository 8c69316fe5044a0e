"""A million points from one trial's output into SQLite, beside another release. Linux only.

    python -m benchmarks.many_points OTHER_PYTHON [--points N] [--rounds N] [--only SHAPE ...]

Each side is one `tunery run` from its start to its exit, with every descendant process counted. The trial
is `cat` of a prepared file. A run counts only if every point is stored and the result is the right one.
"""

import argparse
import json
import random
import sqlite3
import statistics
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.process_tree import compiling_into, cost_of

BEST = "0.0000001"
SHAPES = {
    "plain": ("loss={loss}", []),
    "steps": ("epoch={epoch} loss={loss} accuracy={other}", ["accuracy"]),
}


def write_manifest(folder, shape, points):
    line, others = SHAPES[shape]
    lines, draws = points // (1 + len(others)), random.Random(0)
    with (folder / "output").open("w") as output:
        for epoch in range(lines):
            loss = BEST if epoch == lines // 3 else f"{draws.uniform(0.1, 1):.6f}"
            print(line.format(epoch=epoch, loss=loss, other=f"{draws.random():.4f}"), file=output)
    spec = {
        "objective": {"type": "minimize", "objectiveMetricName": "loss", "additionalMetricNames": others},
        "algorithm": {"algorithmName": "random"},
        "maxTrialCount": 1,
        "parallelTrialCount": 1,
        "parameters": [{"name": "x", "parameterType": "double", "feasibleSpace": {"min": "0", "max": "1"}}],
        "trialTemplate": {"command": ["env", "X=${trialParameters.x}", "cat", str(folder / "output")]},
    }
    document = {"apiVersion": "kubeflow.org/v1beta1", "kind": "Experiment", "metadata": {"name": "points"}}
    (folder / "points.json").write_text(json.dumps(document | {"spec": spec}))
    return folder / "points.json"


def run(python, manifest, points, env):
    tunery = [python, "-P", "-m", "tunery"]
    with tempfile.TemporaryDirectory() as home:
        cost = cost_of([*tunery, "run", manifest, "--home", home], env)
        with closing(sqlite3.connect(Path(home) / "metrics.db")) as database:
            assert database.execute("SELECT COUNT(*) FROM observation_logs").fetchone() == (points,)
        assert BEST in subprocess.check_output(
            [*tunery, "show", "points", "--json", "--home", home], env=env, text=True
        )
    return cost


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("other", help="the Python of an environment that has the other release")
    parser.add_argument("--points", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=SHAPES, default=list(SHAPES))
    options = parser.parse_args()
    sides = (sys.executable, options.other)
    with tempfile.TemporaryDirectory() as scratch:
        folder, env = Path(scratch), compiling_into(scratch)
        for python in sides:
            run(python, write_manifest(folder, "plain", 10), 10, env)
        for shape in options.only:
            manifest = write_manifest(folder, shape, options.points)
            pairs = [
                [run(each, manifest, options.points, env) for each in sides] for _ in range(options.rounds)
            ]
            ratios = [ours.cpu / theirs.cpu for ours, theirs in pairs]
            print(
                f"{SHAPES[shape][0]}: ratio {statistics.median(ratios):.2f} "
                f"({min(ratios):.2f} to {max(ratios):.2f}), target 0.5"
            )
            for name, costs in zip(("this", "other"), zip(*pairs, strict=True), strict=True):
                cost = sorted(costs, key=lambda each: each.cpu)[len(costs) // 2]
                parts = ", ".join(
                    f"{process} {cpu:.1f} s in {cost.peak_mib[process]:.0f} MiB"
                    for process, cpu in cost.own_cpu.items()
                )
                print(f"  {name}: {cost.cpu:.1f} CPU s; {parts}", flush=True)


if __name__ == "__main__":
    main()
