"""Plays an optimizer on a case, and keeps the trace on disk so that no run is made twice."""

import csv
import hashlib
import heapq
import json
import math
import os
from functools import cache
from pathlib import Path
from random import Random

import tunery_algorithms
from benchmarks.search_quality.peers import PEERS, VERSIONS
from benchmarks.search_quality.problem import Training

DEFAULT_FOLDER = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tunery-search-quality"
PEER_RESULTS = Path(__file__).with_name("peers") / "results"


def play(make_optimizer, case):
    problem = case.problem()
    return (_play_curves if isinstance(problem, Training) else _play_final)(make_optimizer, problem, case)


def _play_final(make_optimizer, problem, case):
    """After each trial ends, the true loss of the one that looks best so far; infinity until there is one.

    Trials take random times, so they end out of order, and each that ends is replaced at once.
    """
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


def _play_curves(make_optimizer, training, case):
    """The best loss of any epoch so far, each time that the epochs of one more full training are spent.

    Each trial's epochs take a random time of its own. A worker whose trial ends starts another at once.
    """
    optimizer = make_optimizer(training.parameters, case.seed, epochs=training.epochs)
    durations = Random(case.seed)
    running, trace = [], []
    now, best, started, spent = 0.0, math.inf, 0, 0
    while len(trace) < case.trials:
        if count := case.in_flight - len(running):
            for number, point in enumerate(optimizer.ask(count), start=started):
                pace = durations.lognormvariate(0, 0.5)
                heapq.heappush(running, (now + pace, number, pace, training.train(point), []))
            started += count
        now, number, pace, epochs, losses = heapq.heappop(running)
        if (loss := next(epochs, None)) is None:
            optimizer.tell(number, None)
        else:
            best = min(best, loss)
            losses.append(loss)
            if optimizer.report(number, len(losses), loss) or len(losses) == training.epochs:
                optimizer.tell(number, min(losses))
            else:
                heapq.heappush(running, (now + pace, number, pace, epochs, losses))
        spent += 1
        if spent % training.epochs == 0:
            trace.append(best)
    return trace


def source_digest():
    sources = sorted(Path(tunery_algorithms.__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(each.read_bytes() for each in sources)).hexdigest()[:10]


@cache
def _results_of(peer):
    """The last loss of each of its runs, by case."""
    path = _results_file(peer)
    rows = csv.reader(path.read_text().splitlines()) if path.exists() else ()
    return {case: float(loss) for case, loss in rows}


def _results_file(peer):
    return PEER_RESULTS / f"{peer}@{VERSIONS[PEERS[peer].package]}.csv"


class Traces:
    """Ours are kept under `revision`, unless a name ends in its own. Of a peer's, only the end is kept."""

    def __init__(self, folder, revision):
        self._folder = folder
        self._revision = revision

    def _path(self, name, case):
        return self._folder / (name if "@" in name else f"{name}@{self._revision}") / f"{case}.json"

    def get(self, name, case):
        if name in PEERS:
            loss = _results_of(name).get(str(case))
            return None if loss is None else [loss]
        path = self._path(name, case)
        return json.loads(path.read_text()) if path.exists() else None

    def ensure(self, name, make_optimizer, case):
        if self.get(name, case):
            return
        trace = play(make_optimizer, case)
        if name in PEERS:
            _results_of(name)[str(case)] = trace[-1]
            with _results_file(name).open("a") as file:
                file.write(f"{case},{trace[-1]}\n")
        else:
            path = self._path(name, case)
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_suffix(f".{os.getpid()}")
            partial.write_text(json.dumps(trace))
            partial.replace(path)
