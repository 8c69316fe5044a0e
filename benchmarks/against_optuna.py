"""A whole TPE run, beside Optuna and Rustuna on SQLite running the same subprocess. Linux only.

    python -m benchmarks.against_optuna [--trials N] [--parallel N] [--parameters N] [--only NAME ...]

Every trial is an `echo` of its parameters. Each side is timed from its start to its exit, with the CPU time
of its whole process tree. The libraries run with their defaults, and in threads for `--parallel`.
"""

import argparse
import sys
import tempfile
from importlib.util import find_spec

from benchmarks.local_scale import echo_run
from benchmarks.process_tree import compiling_into, cost_of

OBJECTIVE = """
import subprocess, sys
from concurrent.futures import ThreadPoolExecutor
path, trials, parallel, *names = sys.argv[1:]
trials, parallel = int(trials), int(parallel)

def objective(trial):
    values = [trial.suggest_float(name, 0, 1) for name in names]
    words = [f"{label}={value}" for label, value in zip(["loss", *names[1:]], values)]
    output = subprocess.run(["echo", *words], capture_output=True, check=True).stdout
    return float(output.split()[0].partition(b"=")[2])
"""
STUDIES = {
    "optuna": """
import optuna
study = optuna.create_study(storage=f"sqlite:///{path}", sampler=optuna.samplers.TPESampler())
study.optimize(objective, n_trials=trials, n_jobs=parallel)
""",
    "rustuna": """
import rustuna
storage = rustuna.storages.SQLite3Storage(path, create_database=True)
study = rustuna.create_study(storage=storage, sampler=rustuna.samplers.TPESampler())

def run(_):
    trial = study.ask()
    study.tell(trial.number, objective(trial))

with ThreadPoolExecutor(parallel) as threads:
    list(threads.map(run, range(trials)))
""",
}
TUNERY_SETTINGS = {"tunery": {}, "tunery-on-rustuna": {"engine": "rustuna"}}


def command(side, home, trials, parallel, names):
    run = f"{side}-{trials}"
    if side in TUNERY_SETTINGS:
        return echo_run(home, run, trials, "tpe", parallel, names, TUNERY_SETTINGS[side])
    return [
        sys.executable,
        "-c",
        OBJECTIVE + STUDIES[side],
        f"{home}/{run}.db",
        str(trials),
        str(parallel),
        *names,
    ]


def main():
    sides = [each for each in (*STUDIES, *TUNERY_SETTINGS) if "rustuna" not in each or find_spec("rustuna")]
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--parallel", type=int, default=1)
    parser.add_argument("--parameters", type=int, default=4)
    parser.add_argument("--only", nargs="+", choices=sides, default=sides)
    arguments = parser.parse_args()
    names = [f"x{number}" for number in range(arguments.parameters)]
    costs = {}
    with tempfile.TemporaryDirectory() as home:
        env = compiling_into(home)
        for side in arguments.only:
            cost_of(command(side, home, 12, 1, names), env)
            cost = costs[side] = cost_of(
                command(side, home, arguments.trials, arguments.parallel, names), env
            )
            line = f"{side}: cpu {cost.cpu:.1f} s, wall {cost.wall:.1f} s"
            if optuna := costs.get("optuna"):
                line += f"; {cost.cpu / optuna.cpu:.2f} and {cost.wall / optuna.wall:.2f} times Optuna's"
            print(line, flush=True)


if __name__ == "__main__":
    main()
