"""What a suggestion costs as the history grows, sent as changes and sent whole. Linux only.

    python -m benchmarks.long_history [TRIALS ...] [--only SAMPLER ...]

The service's CPU time for one suggestion among 8 parameters, when one trial has ended since the last. Each
way has a service of its own, and their replies must be equal. `resend` is the first call with changes, which
carries everything, as it does after a restart.
"""

import argparse
import asyncio
import statistics

from benchmarks.process_tree import cpu_seconds, memory_mib
from benchmarks.suggestion_speed import PARAMETERS, SAMPLERS, loss, server
from tests.support.processes import serving
from tests.support.suggestions import ask, experiment, points_of, request, trial
from tunery.controller.remote.transport import HistoryTransport
from tunery.rpc.channel import open_channel
from tunery.suggestion.servicer import MOST_SUGGESTIONS
from tunery_proto import api_pb2 as api

USUAL = ("random", "tpe", "tpe on rustuna", "multivariate-tpe", "cmaes", "bayesianoptimization")
ROUNDS = 3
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


async def measure(wanted, history):
    transport, changes, whole = HistoryTransport(history), [], []
    with (
        serving("suggestion", "--log-level=warning") as served,
        server(wanted.spec.algorithm.algorithm_name) as (stub, pid),
    ):
        async with open_channel(served.address) as channel:
            for _ in range(1 + ROUNDS):
                asked = request(wanted, first=len(history))
                before = cpu_seconds(served.process.pid), cpu_seconds(pid)
                reply = await transport.suggestions(channel, asked, PATIENCE)
                asked.MergeFromString(b"".join(history.values()))
                assert stub.GetSuggestions(asked, timeout=PATIENCE) == reply
                changes.append(1000 * (cpu_seconds(served.process.pid) - before[0]))
                whole.append(1000 * (cpu_seconds(pid) - before[1]))
                name, encoded = encoded_trial(len(history), *points_of(reply))
                history[name] = encoded
                transport.note(name)
        peak = memory_mib(served.process.pid, "VmHWM")
    return statistics.median(changes[1:]), statistics.median(whole[1:]), changes[0], peak


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("trials", type=int, nargs="*", default=[1000, 10_000, 50_000])
    parser.add_argument("--only", nargs="+", choices=SAMPLERS, default=USUAL)
    arguments = parser.parse_args()
    trials = list(random_trials(max(arguments.trials)))
    print(f"{'':22}{'trials':>8}{'changes ms':>12}{'whole ms':>10}{'resend ms':>11}{'peak MiB':>10}")
    for name in arguments.only:
        algorithm, settings = SAMPLERS[name]
        for count in arguments.trials:
            row = asyncio.run(measure(experiment(algorithm, PARAMETERS, settings), dict(trials[:count])))
            print("{:22}{:8}{:12.1f}{:10.0f}{:11.0f}{:10.0f}".format(name, count, *row), flush=True)


if __name__ == "__main__":
    main()
