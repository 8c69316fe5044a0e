"""What a suggestion costs as the history grows, sent as changes and sent whole. Linux only.

    python -m benchmarks.long_history [TRIALS ...] [--only SAMPLER ...]

The service's CPU time for one suggestion among 8 parameters, when one trial has ended since the last. Each
way and each length has a service of its own. They take turns, and the two ways' replies must be equal.
`resend` is the first call with changes, which carries everything, as it does after a restart. The exit status
is 1 if a target is missed.
"""

import argparse
import asyncio
import statistics
import sys
from contextlib import AsyncExitStack, aclosing

from benchmarks.process_tree import cpu_seconds, memory_mib
from benchmarks.suggestion_speed import PARAMETERS, SAMPLERS, loss, server
from tests.support.processes import serving
from tests.support.suggestions import ask, experiment, points_of, request, trial
from tunery.controller.remote.transport import HistoryTransport
from tunery.rpc.channel import open_channel
from tunery.suggestion.servicer import MOST_SUGGESTIONS
from tunery_proto import api_pb2 as api

USUAL = ("random", "tpe", "tpe on rustuna", "multivariate-tpe", "cmaes", "bayesianoptimization")
ROUNDS = 11
MOST_GROWTH = {"cmaes": 1.5, "multivariate-tpe": 1.5}
"""From 1,000 trials to 10,000, when only changes are sent."""
PATIENCE = 600


def encoded_trial(number, point):
    message = trial(number, point, loss(point))
    return message.name, api.GetSuggestionsRequest(trials=[message]).SerializeToString()


def random_trials(count):
    wanted = experiment("random", PARAMETERS)
    with server("random") as (stub, _):
        for first in range(0, count, MOST_SUGGESTIONS):
            points = ask(stub, wanted, count=min(MOST_SUGGESTIONS, count - first), first=first)
            yield from (encoded_trial(number, point) for number, point in enumerate(points, first))


async def rounds(wanted, history):
    """For each call, the milliseconds with changes and with the whole history, and the peak MiB."""
    transport = HistoryTransport(history)
    with (
        serving("suggestion", "--log-level=warning") as served,
        server(wanted.spec.algorithm.algorithm_name) as (stub, pid),
    ):
        async with open_channel(served.address) as channel:
            while True:
                asked = request(wanted, first=len(history))
                before = cpu_seconds(served.process.pid), cpu_seconds(pid)
                reply = await transport.suggestions(channel, asked, PATIENCE)
                asked.MergeFromString(b"".join(history.values()))
                assert stub.GetSuggestions(asked, timeout=PATIENCE) == reply
                yield (
                    1000 * (cpu_seconds(served.process.pid) - before[0]),
                    1000 * (cpu_seconds(pid) - before[1]),
                    memory_mib(served.process.pid, "VmHWM"),
                )
                name, encoded = encoded_trial(len(history), *points_of(reply))
                history[name] = encoded
                transport.note(name)


async def measure(wanted, histories):
    async with AsyncExitStack() as stack:
        sides = [await stack.enter_async_context(aclosing(rounds(wanted, each))) for each in histories]
        turns = [[await anext(side) for side in sides] for _ in range(1 + ROUNDS)]
    columns = (zip(*side, strict=True) for side in zip(*turns, strict=True))
    return [
        (statistics.median(changes[1:]), statistics.median(whole[1:]), changes[0], peaks[-1])
        for changes, whole, peaks in columns
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("trials", type=int, nargs="*", default=[1000, 10_000, 50_000])
    parser.add_argument("--only", nargs="+", choices=SAMPLERS, default=USUAL)
    arguments = parser.parse_args()
    trials = list(random_trials(max(arguments.trials)))
    print(f"{'':22}{'trials':>8}{'changes ms':>12}{'whole ms':>10}{'resend ms':>11}{'peak MiB':>10}")
    misses = []
    for name in arguments.only:
        algorithm, settings = SAMPLERS[name]
        histories = [dict(trials[:count]) for count in arguments.trials]
        measured = asyncio.run(measure(experiment(algorithm, PARAMETERS, settings), histories))
        rows = dict(zip(arguments.trials, measured, strict=True))
        for count, row in rows.items():
            print("{:22}{:8}{:12.1f}{:10.0f}{:11.0f}{:10.0f}".format(name, count, *row), flush=True)
        if name in MOST_GROWTH and {1000, 10_000} <= rows.keys():
            growth = rows[10_000][0] / rows[1000][0]
            if growth > MOST_GROWTH[name]:
                misses.append(f"{name} grows {growth:.2f} times; the target is {MOST_GROWTH[name]}")
    sys.exit("\n".join(misses) or None)


if __name__ == "__main__":
    main()
