"""Whether ENAS learns, with its default settings: how near it gets to a planted architecture, beside chance.

A trial's score is the share of the planted architecture's operations and skip bits that it has. The
controller's state passes through each reply as it does in an experiment.
"""

import argparse
import json
import time
from random import Random
from statistics import mean

from threadpoolctl import threadpool_limits

from tunery_algorithms.algorithm import Batch
from tunery_algorithms.definition import (
    AlgorithmDefinition,
    NasDefinition,
    OperationDefinition,
    SearchDefinition,
)
from tunery_algorithms.history import State, Trial
from tunery_algorithms.search import parse_search, suggest

LAYERS, OPERATIONS, TRIALS, PARALLEL = 4, 6, 200, 4
NAS = NasDefinition(LAYERS, operations=tuple(OperationDefinition(f"op{n}") for n in range(OPERATIONS)))


def by_chance(rng):
    return [[rng.randrange(OPERATIONS), *rng.choices((0, 1), k=layer)] for layer in range(LAYERS)]


def score(architecture, planted):
    rows = zip(architecture, planted, strict=True)
    return mean(one == other for row, wanted in rows for one, other in zip(row, wanted, strict=True))


def enas(planted, seed):
    """The trials' scores in order, and the length of the last state."""
    trials, scores, settings = [], [], {}
    for first in range(0, TRIALS, PARALLEL):
        algorithm = AlgorithmDefinition("enas", tuple(settings.items()))
        search = parse_search(SearchDefinition("planted", algorithm, "maximize", "score", nas=NAS, seed=seed))
        reply = suggest(search, trials, Batch(range(first, first + PARALLEL)))
        settings |= reply.settings
        for proposal in reply.proposals:
            scores.append(score(json.loads(proposal.assignments["architecture"]), planted))
            metrics = {"score": str(scores[-1])}
            trials.append(Trial(f"trial-{len(trials)}", State.SUCCEEDED, proposal.assignments, metrics))
    return scores, len(settings["controller_state"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    seeds = range(parser.parse_args().seeds)

    import numpy  # noqa: F401  The limit below reaches only libraries that are loaded.

    threadpool_limits(1)
    runs = {"enas": [], "random": []}
    for seed in seeds:
        rng = Random(seed)
        planted = by_chance(rng)
        scores, state = enas(planted, seed)
        runs["enas"].append(scores)
        runs["random"].append([score(by_chance(rng), planted) for _ in range(TRIALS)])

    print("| Search | Mean score, first 50 trials | Last 50 | Best | Found it |\n|---|---|---|---|---|")
    for name, all_scores in runs.items():
        first, last = mean(mean(s[:50]) for s in all_scores), mean(mean(s[-50:]) for s in all_scores)
        best = [max(scores) for scores in all_scores]
        print(f"| {name} | {first:.2f} | {last:.2f} | {mean(best):.2f} | {best.count(1)} of {len(best)} |")
    print(
        f"\nCPU per trial: {time.process_time() / TRIALS / len(seeds):.2f} s. State: {state / 1000:.0f} kB."
    )


if __name__ == "__main__":
    main()
