"""The local cost of a trial as an experiment grows, beside a bare process pool. Linux only.

    python -m benchmarks.local_scale [TRIALS ...] [--algorithm NAME] [--home FOLDER]

Each size is one `tunery run` of `echo` trials, 8 at a time, from its start to its exit. The pool is a
`ProcessPoolExecutor` of 8 whose workers run the same commands and read their output. CPU time is that of the
whole process tree. The commands that read are then timed on that experiment.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from benchmarks.process_tree import TUNERY, compiling_into, cost_of

PARALLEL = 8
MOST_POOLED = 5000
"""Beyond this, the pool's cost a trial is steady."""
POOL = f"""
import random, subprocess, sys
from concurrent.futures import ProcessPoolExecutor

def trial(x):
    output = subprocess.run(["echo", f"loss={{x}}"], capture_output=True, check=True).stdout
    return float(output.partition(b"=")[2])

with ProcessPoolExecutor({PARALLEL}) as pool:
    print(min(pool.map(trial, (random.random() for _ in range(int(sys.argv[1]))))))
"""


def echo_run(home, name, trials, algorithm, parallel=PARALLEL, parameters=("x",), settings=()):
    """The command that runs an experiment whose trials print their parameters, the first as the loss."""
    labels = ["loss", *parameters[1:]]
    words = [f"{label}=${{trialParameters.{each}}}" for label, each in zip(labels, parameters, strict=True)]
    spec = {
        "objective": {"type": "minimize", "objectiveMetricName": "loss"},
        "algorithm": {
            "algorithmName": algorithm,
            "algorithmSettings": [{"name": key, "value": value} for key, value in dict(settings).items()],
        },
        "maxTrialCount": trials,
        "parallelTrialCount": parallel,
        "parameters": [
            {"name": each, "parameterType": "double", "feasibleSpace": {"min": "0", "max": "1"}}
            for each in parameters
        ],
        "trialTemplate": {"command": ["echo", *words]},
    }
    document = {"apiVersion": "kubeflow.org/v1beta1", "kind": "Experiment", "metadata": {"name": name}}
    manifest = Path(home) / f"{name}.json"
    manifest.write_text(json.dumps(document | {"spec": spec}))
    return [*TUNERY, "run", manifest, "--home", home]


def measure(home, trials, algorithm, env):
    name = f"echo-{trials}"
    pooled = min(trials, MOST_POOLED)
    pool = cost_of([sys.executable, "-c", POOL, str(pooled)], env)
    run = cost_of(echo_run(home, name, trials, algorithm), env)
    memory = ", ".join(f"{process} {peak:.0f}" for process, peak in run.peak_mib.items())
    print(f"{trials} trials; peak MiB: {memory}")
    for clock in ("cpu", "wall"):
        ours, theirs = getattr(run, clock) / trials * 1000, getattr(pool, clock) / pooled * 1000
        print(f"  {clock:4} a trial: {ours:.2f} ms, the pool {theirs:.2f} ms: {ours / theirs:.2f} times")
    shares = run.own_cpu | {"the trials and their supervisors": run.cpu - sum(run.own_cpu.values())}
    print("  cpu ms of", ", ".join(f"{process} {cpu / trials * 1000:.2f}" for process, cpu in shares.items()))
    for words in (["list"], ["show", name], ["trials", name], ["trials", name, "--json"]):
        cost = cost_of([*TUNERY, *words, "--home", home], env)
        peak = cost.peak_mib["main"]
        print(
            f"  {' '.join(words)}: cpu {cost.cpu:.2f} s, wall {cost.wall:.2f} s, {peak:.0f} MiB", flush=True
        )
    return run.cpu / trials, run.wall / trials


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("trials", type=int, nargs="*", default=[500, 5000])
    parser.add_argument("--algorithm", default="random")
    parser.add_argument("--home", type=Path, help="keep the experiments in this new folder")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home, env = arguments.home or Path(scratch) / "home", compiling_into(scratch)
        home.mkdir(parents=True)
        cost_of(echo_run(home, "warm-up", 20, arguments.algorithm), env)
        cost_of([sys.executable, "-c", POOL, "1"], env)
        costs = {trials: measure(home, trials, arguments.algorithm, env) for trials in arguments.trials}
    first, *larger = costs
    for trials in larger:
        cpu, wall = (after / before for before, after in zip(costs[first], costs[trials], strict=True))
        print(f"a trial at {trials} against one at {first}: cpu {cpu:.2f} times, wall {wall:.2f} times")


if __name__ == "__main__":
    main()
