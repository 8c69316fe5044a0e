"""The service's CPU time and memory as the history grows, beside Optuna's GP at 100 trials. Linux only.

Our trials come with their curves, and three in four were stopped early. Optuna's have no curves.
"""

import statistics
import time

import optuna

from benchmarks.process_tree import cpu_seconds, memory_mib
from benchmarks.suggestion_speed import DISTRIBUTIONS, PARAMETERS, loss, server, warm_study
from tests.support.suggestions import ask, experiment, trial
from tunery_algorithms.history.curves import curve_of

_ROUNDS = 12
_PEER_TRIALS = 100
# By the number of trials: the most CPU time, where Optuna's at 100 trials is 1, and the most MiB.
_TARGETS = {100: (0.2, 100), 1000: (1, 150), 10_000: (1, 150)}


def _trained(number, point):
    epochs = (3, 4, 12, 50)[number % 4]
    losses = [loss(point) + 1 / epoch for epoch in range(1, epochs + 1)]
    message = trial(number, point, losses[-1], "SUCCEEDED" if epochs == 50 else "EARLYSTOPPED")
    message.status.curve.extend(curve_of(losses, maximize=False))
    return message


def _measure(points):
    """The two take turns, so that a busy machine slows both. The first turn loads libraries and is apart."""
    study = warm_study(points[:_PEER_TRIALS])
    study.sampler = optuna.samplers.GPSampler(seed=0)
    wanted = experiment("bayesianoptimization", PARAMETERS)
    trials = [_trained(number, point) for number, point in enumerate(points)]
    ours, theirs = [], []
    with server("bayesianoptimization") as (stub, pid):
        for _ in range(_ROUNDS + 1):
            before = cpu_seconds(pid)
            (point,) = ask(stub, wanted, trials)
            ours.append(cpu_seconds(pid) - before)
            trials.append(_trained(len(trials), point))

            before = time.process_time()
            asked = study.ask(DISTRIBUTIONS)
            theirs.append(time.process_time() - before)
            study.tell(asked, loss(asked.params))
        return ours[0], statistics.median(ours[1:]), statistics.median(theirs[1:]), memory_mib(pid, "VmHWM")


def report():
    """Prints a table, and returns the targets that are missed."""
    with server("random") as (stub, _):
        points = ask(stub, experiment("random", PARAMETERS), count=max(_TARGETS))
    print("| Trials | First request, ms | Later ones, ms | Optuna GP at 100, ms | Ratio | Peak MiB |")
    print("| --- " * 6 + "|")
    missed = []
    for count, (most_ratio, most_memory) in _TARGETS.items():
        first, ours, theirs, memory = _measure(points[:count])
        times = " | ".join(f"{each * 1000:.0f}" for each in (first, ours, theirs))
        print(f"| {count} | {times} | {ours / theirs:.2f} | {memory:.0f} |")
        if ours / theirs > most_ratio:
            missed.append(f"{count} trials cost {ours / theirs:.2f} of Optuna's; the target is {most_ratio}")
        if memory >= most_memory:
            missed.append(f"{count} trials take {memory:.0f} MiB; the target is under {most_memory}")
    return missed
