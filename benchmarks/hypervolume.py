"""The hypervolume of the Pareto front that we find, against that of each of Optuna's samplers.

Each run has 40 trials, one at a time. Optuna's runs are kept in .cache/hypervolume.json, and its `gp`
needs PyTorch: without that, it is compared only on the runs that are kept. Change an algorithm by what
`--problems tuning` shows, and report the others.
"""

import argparse
import functools
import importlib.util
import itertools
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


def kursawe(x):
    z = [10 * each - 4 for each in x]
    first = sum(-10 * math.exp(-0.2 * math.hypot(a, b)) for a, b in itertools.pairwise(z))
    return [first, sum(abs(each) ** 0.8 + 5 * math.sin(each**3) for each in z)]


def zdt2(x):
    """A concave front. The last two inputs do nothing."""
    g = 1 + 9 * statistics.fmean((each - 0.8) ** 2 for each in x[1:6])
    return [x[0], g * (1 - (x[0] / g) ** 2)]


def viennet(x):
    a, b = 6 * x[0] - 2, 6 * x[1] - 4
    r = a * a + b * b
    second = (3 * a - 2 * b + 4) ** 2 / 8 + (a - b + 1) ** 2 / 27 + 15
    return [r / 2 + math.sin(r), second, 1 / (r + 1) - 1.1 * math.exp(-r)]


def tanaka(x):
    a, b = math.pi * x[0], math.pi * x[1]
    wave = 1 + 0.1 * math.cos(16 * math.atan2(a, b)) - a * a - b * b
    return [a, b, wave, (a - 0.5) ** 2 + (b - 0.5) ** 2 - 0.5]


def tree(x):
    """A decision tree's error on the digits data, against the logarithm of its size."""
    from sklearn.tree import DecisionTreeClassifier

    pixels, digits = digits_data()
    model = DecisionTreeClassifier(
        max_depth=2 + int(13 * x[0]),
        min_samples_leaf=int(64 ** x[1]),
        max_features=0.05 + 0.95 * x[2],
        ccp_alpha=10 ** (4 * x[3] - 5),
        random_state=0,
    ).fit(pixels[::2], digits[::2])
    return [1 - model.score(pixels[1::2], digits[1::2]), math.log10(model.tree_.node_count)]


@functools.cache
def digits_data():
    from sklearn.datasets import load_digits

    return load_digits(return_X_y=True)


TUNING = {
    "branin-currin": Problem(branin_currin, 2, (18, 6)),
    "zdt3": Problem(zdt3, 4, (1.1, 2)),
    "dtlz2": Problem(dtlz2, 5, (1.1, 1.1, 1.1)),
    "fonseca-fleming": Problem(fonseca_fleming, 3, (1, 1)),
    "constr": Problem(constr, 2, (1.1, 10)),
}
HELD_OUT = {
    "kursawe": Problem(kursawe, 3, (-12, 3)),
    "zdt2": Problem(zdt2, 8, (1.1, 2)),
    "viennet": Problem(viennet, 2, (9, 18, 0.25)),
    "tanaka": Problem(tanaka, 2, (1.2, 1.2)),
    "tree": Problem(tree, 4, (0.9, 2.6)),
}
PROBLEMS = TUNING | HELD_OUT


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


def report(scores, ours, problems):
    print(f"{'median hypervolume (runs)':28}", *(f"{name:>16}" for name in problems))
    for sampler, runs in scores.items():
        found = [[value for (each, _), value in runs.items() if each == name] for name in problems]
        cells = (f"{statistics.median(each):.4g} ({len(each)})" if each else "" for each in found)
        print(f"{sampler:28}", *(f"{cell:>16}" for cell in cells))
    for algorithm in ours:
        for peer in (each for each in scores if each not in ours and scores[each]):
            wins = sum(scores[algorithm][run] >= value for run, value in scores[peer].items())
            print(f"{algorithm} is at least equal to {peer} in {wins} of {len(scores[peer])} pairs")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--problems", choices=["tuning", "held-out"], default="held-out")
    parser.add_argument("--ours", nargs="*", default=OURS[:1], choices=OURS)
    parser.add_argument("--peers", nargs="*", default=PEERS, choices=PEERS)
    options = parser.parse_args()
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    problems = TUNING if options.problems == "tuning" else HELD_OUT
    runs = [(name, seed) for seed in range(options.seeds) for name in problems]
    scores = {
        algorithm: {(name, seed): run_ours(algorithm, PROBLEMS[name], seed) for name, seed in runs}
        for algorithm in options.ours
    }
    for peer in options.peers:
        found = {run: peer_score(peer, *run) for run in runs}
        scores[f"Optuna {peer}"] = {run: value for run, value in found.items() if value is not None}
    report(scores, options.ours, problems)


if __name__ == "__main__":
    main()
