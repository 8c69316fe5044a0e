"""Plays an optimizer on a case, and keeps the trace on disk so that no run is made twice."""

import hashlib
import heapq
import json
import math
import os
from importlib.metadata import version
from pathlib import Path
from random import Random

import tunery_algorithms

DEFAULT_FOLDER = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tunery-search-quality"
_PACKAGES = {
    "optuna-gp": "optuna",
    "optuna-tpe": "optuna",
    "random": "optuna",
    "hyperopt": "hyperopt",
    "skopt": "scikit-optimize",
}


def play(make_optimizer, case):
    """After each trial ends, the true loss of the one that looks best so far; infinity until there is one.

    Trials take random times, so they end out of order, and each that ends is replaced at once.
    """
    problem = case.problem()
    optimizer = make_optimizer(problem.parameters, case.seed)
    durations = Random(case.seed)
    running, trace = [], []
    now, best = 0.0, None
    while len(trace) < case.trials:
        started = len(trace) + len(running)
        if count := min(case.in_flight - len(running), case.trials - started):
            for number, point in enumerate(optimizer.ask(count), start=started):
                heapq.heappush(running, (now + durations.lognormvariate(0, 0.5), number, point))
        now, number, point = heapq.heappop(running)
        outcome = problem.evaluate(point)
        optimizer.tell(number, outcome and outcome.observed)
        if outcome and (best is None or outcome.observed < best.observed):
            best = outcome
        trace.append(best.true if best else math.inf)
    return trace


def engine_digest():
    sources = sorted((Path(tunery_algorithms.__file__).parent / "gp").glob("*.py"))
    return hashlib.sha256(b"".join(each.read_bytes() for each in sources)).hexdigest()[:10]


class Traces:
    """A peer's are kept under its version, and ours under `revision`."""

    def __init__(self, folder, revision):
        self._folder = folder
        self._revision = revision
        self._versions = {name: version(package) for name, package in _PACKAGES.items()}

    def _path(self, name, case):
        return self._folder / f"{name}@{self._versions.get(name, self._revision)}" / f"{case}.json"

    def get(self, name, case):
        path = self._path(name, case)
        return json.loads(path.read_text()) if path.exists() else None

    def ensure(self, name, make_optimizer, case):
        path = self._path(name, case)
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_suffix(f".{os.getpid()}")
            partial.write_text(json.dumps(play(make_optimizer, case)))
            partial.replace(path)
