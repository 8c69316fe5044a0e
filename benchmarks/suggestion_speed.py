"""What the Suggestion service costs, beside the libraries that it is built on. Linux only.

    python -m benchmarks.suggestion_speed [--trials N] [--json]

Suggestions: the server's CPU time for a request that holds the whole history and one trial more than the
request before, beside `Study.ask` of a warm Optuna study in this process. The two take turns, so that a busy
machine slows both. Start-up: from starting the process to the first answer, beside a process that imports
grpc and numpy. The exit status is 1 if a target is missed.
"""

import argparse
import json
import math
import os
import resource
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager

import grpc
import optuna
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from benchmarks.process_tree import cpu_seconds, memory_mib
from tests.support.processes import serving
from tests.support.suggestions import ask, categorical, discrete, double, experiment, integer, trial
from tunery.rpc.channel import MESSAGE_LIMITS
from tunery_proto.api_pb2_grpc import SuggestionStub

PARAMETERS = [
    double("lr", 1e-5, 1, distribution="LOG_UNIFORM"),
    double("momentum", 0, 1),
    double("decay", 1e-8, 1e-2, distribution="LOG_UNIFORM"),
    double("dropout", 0, 0.5, step=0.05),
    integer("layers", 1, 12),
    integer("width", 16, 1024, step=16),
    discrete("batch", "16", "32", "64", "128"),
    categorical("optimizer", "sgd", "adam", "lion"),
]
DISTRIBUTIONS = {
    "lr": FloatDistribution(1e-5, 1, log=True),
    "momentum": FloatDistribution(0, 1),
    "decay": FloatDistribution(1e-8, 1e-2, log=True),
    "dropout": FloatDistribution(0, 0.5, step=0.05),
    "layers": IntDistribution(1, 12),
    "width": IntDistribution(16, 1024, step=16),
    "batch": CategoricalDistribution(["16", "32", "64", "128"]),
    "optimizer": CategoricalDistribution(["sgd", "adam", "lion"]),
}
SAMPLERS = {
    "random": ("random", {}),
    "tpe": ("tpe", {}),
    "multivariate-tpe": ("multivariate-tpe", {}),
    "tpe on optuna": ("tpe", {"engine": "optuna"}),
    "tpe on hyperopt": ("tpe", {"engine": "hyperopt"}),
    "tpe on rustuna": ("tpe", {"engine": "rustuna"}),
    "sobol": ("sobol", {}),
    "cmaes": ("cmaes", {}),
    "bayesianoptimization": ("bayesianoptimization", {}),
    "scikit-optimize": ("bayesianoptimization", {"engine": "skopt"}),
}
MOST_ASKS = {"random": 0.5, "tpe": 1.0}
MOST_MEBIBYTES = dict.fromkeys(
    ("random", "tpe", "multivariate-tpe", "sobol", "cmaes", "bayesianoptimization"), 100
)
MOST_IMPORTS = 2.5
ROUNDS = 30
MOST_SECONDS = 6
STARTS = 9


def loss(point):
    return (
        (math.log10(float(point["lr"])) + 3) ** 2
        + (float(point["momentum"]) - 0.9) ** 2
        + abs(int(point["layers"]) - 4) / 4
        + (point["optimizer"] != "adam")
    )


@contextmanager
def server(algorithm):
    with (
        serving("suggestion", "--algorithm", algorithm, "--log-level", "warning") as served,
        grpc.insecure_channel(served.address, [*MESSAGE_LIMITS, ("grpc.enable_http_proxy", 0)]) as channel,
    ):
        yield SuggestionStub(channel), served.process.pid


def warm_study(points):
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
    for point in points:
        values = {
            name: text if isinstance(DISTRIBUTIONS[name], CategoricalDistribution) else json.loads(text)
            for name, text in point.items()
        }
        study.add_trial(
            optuna.trial.create_trial(params=values, distributions=DISTRIBUTIONS, value=loss(point))
        )
    return study


def measure_suggestions(algorithm, settings, points):
    study = warm_study(points)
    wanted = experiment(algorithm, PARAMETERS, settings)
    trials = [trial(number, point, loss(point)) for number, point in enumerate(points)]
    ours, theirs = [], []
    with server(algorithm) as (stub, pid):
        while len(ours) <= ROUNDS and sum(ours[1:]) < MOST_SECONDS:
            before = cpu_seconds(pid)
            (point,) = ask(stub, wanted, trials)
            ours.append(cpu_seconds(pid) - before)
            trials.append(trial(len(trials), point, loss(point)))

            before = time.thread_time()
            asked = study.ask(DISTRIBUTIONS)
            theirs.append(time.thread_time() - before)
            study.tell(asked, loss(asked.params))
        memory = memory_mib(pid, "VmHWM")
    server_seconds, ask_seconds = statistics.median(ours[1:]), statistics.median(theirs[1:])
    return {
        "first_ms": ours[0] * 1000,
        "server_ms": server_seconds * 1000,
        "optuna_ask_ms": ask_seconds * 1000,
        "asks": server_seconds / ask_seconds,
        "peak_mib": memory,
    }


def children_cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure_start():
    # With more threads, importing numpy spins them up, which would flatter our CPU time.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    rows = []
    for _ in range(STARTS):
        started, cpu = time.perf_counter(), children_cpu_seconds()
        subprocess.run([sys.executable, "-c", "import grpc, numpy"], check=True, env=environment)
        imports = (time.perf_counter() - started, children_cpu_seconds() - cpu)
        started = time.perf_counter()
        with server("random") as (stub, pid):
            ask(stub, experiment("random", PARAMETERS))
            rows.append((time.perf_counter() - started, cpu_seconds(pid), *imports))
    wall, cpu, imports_wall, imports_cpu = (statistics.median(column) for column in zip(*rows, strict=True))
    return {
        "wall": {"server_ms": wall * 1000, "imports_ms": imports_wall * 1000, "ratio": wall / imports_wall},
        "cpu": {"server_ms": cpu * 1000, "imports_ms": imports_cpu * 1000, "ratio": cpu / imports_cpu},
    }


def misses(suggestions, start):
    for name, row in suggestions.items():
        if row["asks"] > MOST_ASKS.get(name, math.inf):
            yield f"{name} costs {row['asks']:.2f} asks; the target is {MOST_ASKS[name]}"
        if row["peak_mib"] >= MOST_MEBIBYTES.get(name, math.inf):
            yield f"{name} takes {row['peak_mib']:.0f} MiB; the target is {MOST_MEBIBYTES[name]}"
    if start["cpu"]["ratio"] > MOST_IMPORTS:
        yield f"start-up takes {start['cpu']['ratio']:.2f} imports; the target is {MOST_IMPORTS}"


def print_tables(suggestions, start):
    print(f"{'':22}{'first ms':>10}{'server ms':>11}{'Optuna ms':>11}{'ratio':>8}{'peak MiB':>10}")
    for name, row in suggestions.items():
        print("{:22}{:10.0f}{:11.1f}{:11.1f}{:8.2f}{:10.0f}".format(name, *row.values()))
    print(f"\n{'start-up of random':22}{'server ms':>10}{'imports ms':>11}{'ratio':>8}")
    for clock, row in start.items():
        print("{:22}{:10.0f}{:11.0f}{:8.2f}".format(clock, *row.values()))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--trials", type=int, default=1000, help="in the history; 1000 by default")
    parser.add_argument("--only", action="append", choices=SAMPLERS, help="measure this sampler only")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.WARNING)

    with server("random") as (stub, _):
        points = ask(stub, experiment("random", PARAMETERS), count=options.trials)
    suggestions = {name: measure_suggestions(*SAMPLERS[name], points) for name in options.only or SAMPLERS}
    start = measure_start()
    if options.json:
        print(json.dumps({"suggestions": suggestions, "start": start}, indent=2))
    else:
        print_tables(suggestions, start)
    sys.exit("\n".join(misses(suggestions, start)) or None)


if __name__ == "__main__":
    main()
