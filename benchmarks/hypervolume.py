"""The hypervolume of the Pareto front that we find, against that of each of Optuna's samplers.

Each run has 40 trials, one at a time. Optuna's runs are kept in .cache/hypervolume.json, and its `gp`
needs PyTorch: without that, it is compared only on the runs that are kept.
"""

import argparse
import importlib.util
import json
import math
import os
import statistics
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

CACHE = Path(__file__).resolve().parents[1] / ".cache" / "hypervolume.json"
TRIALS = 40
# The default population of 50 would still be in its random first generation at the end.
POPULATION = 10
OURS = ("bayesianoptimization", "multivariate-tpe")
PEERS = ("gp", "tpe", "nsga2", "nsga3", "random")


@dataclass(frozen=True)
class Problem:
    """On the unit cube. The function gives the losses, then values that are feasible at 0 and below."""

    function: Callable
    inputs: int
    reference: tuple[float, ...]


def branin_currin(x):
    u, v = 15 * x[0] - 5, 15 * x[1]
    branin = (v - 5.1 * u**2 / (4 * math.pi**2) + 5 * u / math.pi - 6) ** 2
    branin += 10 * (1 - 1 / (8 * math.pi)) * math.cos(u) + 10
    ratio = (2300 * x[0] ** 3 + 1900 * x[0] ** 2 + 2092 * x[0] + 60) / (
        100 * x[0] ** 3 + 500 * x[0] ** 2 + 4 * x[0] + 20
    )
    return [branin, (1 - math.exp(-1 / (2 * max(x[1], 1e-9)))) * ratio]


def zdt3(x):
    """A front in five pieces. The optimum is moved off the boundary, where a GP would find it for free."""
    g = 1 + 9 * statistics.fmean(abs(each - 0.3) for each in x[1:])
    return [x[0], g * (1 - math.sqrt(x[0] / g) - x[0] / g * math.sin(10 * math.pi * x[0]))]


def dtlz2(x):
    """The optimum is moved off the centre, which is our first point."""
    radius = 1 + sum((each - 0.7) ** 2 for each in x[2:])
    a, b = x[0] * math.pi / 2, x[1] * math.pi / 2
    return [radius * math.cos(a) * math.cos(b), radius * math.cos(a) * math.sin(b), radius * math.sin(a)]


def fonseca_fleming(x):
    z, offset = [4 * each - 1.4 for each in x], 1 / math.sqrt(len(x))
    return [1 - math.exp(-sum((each + sign * offset) ** 2 for each in z)) for sign in (-1, 1)]


def constr(x):
    a, b = 0.1 + 0.9 * x[0], 5 * x[1]
    return [a, (1 + b) / a, 6 - b - 9 * a, 1 + b - 9 * a]


PROBLEMS = {
    "branin-currin": Problem(branin_currin, 2, (18, 6)),
    "zdt3": Problem(zdt3, 4, (1.1, 2)),
    "dtlz2": Problem(dtlz2, 5, (1.1, 1.1, 1.1)),
    "fonseca-fleming": Problem(fonseca_fleming, 3, (1, 1)),
    "constr": Problem(constr, 2, (1.1, 10)),
}


def volume(points, reference):
    """By slices along the last objective; it shares no code with the product."""
    if not reference:
        return float(bool(points))
    points = sorted((each for each in points if each[-1] < reference[-1]), key=lambda each: each[-1])
    tops = [*(each[-1] for each in points[1:]), reference[-1]]
    return sum(
        (top - point[-1]) * volume([each[:-1] for each in points[:count]], reference[:-1])
        for count, (point, top) in enumerate(zip(points, tops, strict=False), 1)
    )


def score(problem, outputs):
    count = len(problem.reference)
    feasible = [each[:count] for each in outputs if all(value <= 0 for value in each[count:])]
    return volume(feasible, problem.reference)


def run_ours(algorithm, problem, seed):
    import tunery

    names = [f"y{number}" for number in range(len(problem.function([0.5] * problem.inputs)))]
    count = len(problem.reference)
    optimizer = tunery.Optimizer(
        {f"x{axis}": tunery.uniform(0, 1) for axis in range(problem.inputs)},
        minimize=names[:count],
        constraints=dict.fromkeys(names[count:], (None, 0)),
        algorithm=algorithm,
        seed=seed,
    )
    outputs = []
    for _ in range(TRIALS):
        trial = optimizer.ask()
        outputs.append(problem.function(list(trial.params.values())))
        optimizer.tell(trial, dict(zip(names, outputs[-1], strict=True)))
    return score(problem, outputs)


def run_optuna(name, problem, seed):
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore")
    samplers, count = optuna.samplers, len(problem.reference)
    sampler = {
        "gp": lambda: samplers.GPSampler(seed=seed),
        "tpe": lambda: samplers.TPESampler(seed=seed),
        "nsga2": lambda: samplers.NSGAIISampler(seed=seed, population_size=POPULATION),
        "nsga3": lambda: samplers.NSGAIIISampler(seed=seed, population_size=POPULATION),
        "random": lambda: samplers.RandomSampler(seed=seed),
    }[name]()
    study = optuna.create_study(directions=["minimize"] * count, sampler=sampler)
    outputs = []
    for _ in range(TRIALS):
        trial = study.ask()
        outputs.append(problem.function([trial.suggest_float(f"x{i}", 0, 1) for i in range(problem.inputs)]))
        for number, value in enumerate(outputs[-1][count:]):
            trial.set_constraint(f"c{number}", value)
        study.tell(trial, outputs[-1][:count])
    return score(problem, outputs)


def peer_score(name, problem_name, seed):
    """None if it is not kept, and cannot be run here."""
    kept = json.loads(CACHE.read_text()) if CACHE.exists() else {}
    key = f"{name} {problem_name} {TRIALS} {seed}"
    if key not in kept and (name != "gp" or importlib.util.find_spec("torch")):
        kept[key] = run_optuna(name, PROBLEMS[problem_name], seed)
        CACHE.parent.mkdir(exist_ok=True)
        CACHE.write_text(json.dumps(kept))
    return kept.get(key)


def report(scores, ours):
    print(f"{'median hypervolume (runs)':28}", *(f"{name:>16}" for name in PROBLEMS))
    for sampler, runs in scores.items():
        found = [[value for (each, _), value in runs.items() if each == name] for name in PROBLEMS]
        cells = (f"{statistics.median(each):.4g} ({len(each)})" if each else "" for each in found)
        print(f"{sampler:28}", *(f"{cell:>16}" for cell in cells))
    for algorithm in ours:
        for peer in (each for each in scores if each not in ours and scores[each]):
            wins = sum(scores[algorithm][run] >= value for run, value in scores[peer].items())
            print(f"{algorithm} is at least equal to {peer} in {wins} of {len(scores[peer])} pairs")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--ours", nargs="*", default=OURS[:1], choices=OURS)
    parser.add_argument("--peers", nargs="*", default=PEERS, choices=PEERS)
    options = parser.parse_args()
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    runs = [(name, seed) for seed in range(options.seeds) for name in PROBLEMS]
    scores = {
        algorithm: {(name, seed): run_ours(algorithm, PROBLEMS[name], seed) for name, seed in runs}
        for algorithm in options.ours
    }
    for peer in options.peers:
        found = {run: peer_score(peer, *run) for run in runs}
        scores[f"Optuna {peer}"] = {run: value for run, value in found.items() if value is not None}
    report(scores, options.ours)


if __name__ == "__main__":
    main()
