"""The true loss of a noisy search's pick, with and without `confirm`, and with the same trials searched on.

The objective is a bowl in four parameters, from 0 to 1, plus normal noise. The search is an Optimizer's,
and the finalists are judged by the controller's own rule.
"""

import argparse
import random
from statistics import mean, stdev

import tunery
from tunery.results.confirmation import Repeat, judged, within_noise

TRIALS, TOP, REPEATS = 60, 3, 5
SPACE = {name: tunery.uniform(-1, 1) for name in "abcd"}


def true_loss(params):
    return sum((value - 0.3) ** 2 for value in params.values()) / (4 * 1.3**2)


def picks(algorithm, noise, seed):
    """The three true losses, whether the edge was called clear, and whether the best finalist leads."""
    rng = random.Random(seed)
    optimizer = tunery.Optimizer(SPACE, minimize="loss", algorithm=algorithm, seed=seed)
    for _ in range(TRIALS + TOP * REPEATS):
        trial = optimizer.ask()
        optimizer.tell(trial, true_loss(trial.params) + rng.gauss(0, noise))
    ranked = sorted(optimizer.result.trials[:TRIALS], key=lambda trial: trial.metrics["loss"])
    truth = {trial.name: true_loss(trial.params) for trial in ranked[:TOP]}
    repeats = {
        name: [Repeat(name, number, loss=loss + rng.gauss(0, noise)) for number in range(REPEATS)]
        for name, loss in truth.items()
    }
    confirmation = judged(repeats, ranked[0].name, "minimize")
    confirmed = truth[confirmation.winner]
    losses = truth[ranked[0].name], confirmed, true_loss(optimizer.best.params)
    return *losses, not within_noise(confirmation), confirmed == min(truth.values())


def shown(values):
    return f"{mean(values):.4f} ± {2 * stdev(values) / len(values) ** 0.5:.4f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--algorithm", default="tpe")
    arguments = parser.parse_args()
    print(
        "noise | best of 60 | confirmed | best of 75 | gain over 60 | gain over 75 | clear | of those, right"
    )
    for noise in (0.01, 0.03, 0.1):
        runs = [picks(arguments.algorithm, noise, seed) for seed in range(arguments.seeds)]
        plain, confirmed, longer, *_ = zip(*runs, strict=True)
        gains = ([a - b for a, b in zip(each, confirmed, strict=True)] for each in (plain, longer))
        right = [is_right for *_, is_clear, is_right in runs if is_clear]
        print(noise, *map(shown, (plain, confirmed, longer, *gains)), len(right), sum(right), sep=" | ")


if __name__ == "__main__":
    main()
