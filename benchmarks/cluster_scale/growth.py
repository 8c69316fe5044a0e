"""What a trial costs as trials pile up.

Each experiment has one trial running at a time. The kubelet ends the oldest, a few at a time, so that the
delay to the experiment's next trial is the operator's own and not that of a queue.

Half-way, a new operator takes over. With `--copied`, so many trials are not played but put in at that moment,
as copies of finished Trial objects. That reaches the full size at a fraction of the cost.
An experiment's last trial has no successor, so the last rows have fewer calls, and perhaps no delay.
"""

import asyncio
import json
import math
import random
import statistics
import time
from collections import Counter

from benchmarks.process_tree import cpu_seconds, memory_mib
from tunery.backends.kubernetes.api.informer import Informer
from tunery.backends.kubernetes.api.resources import EXPERIMENTS, SUGGESTIONS, TRIAL_LABEL, TRIALS, label
from tunery.backends.kubernetes.objects.pods import condition, pick
from tunery.spec.model.trial import EXPERIMENT_LABEL, INDEX_LABEL

ENDED_AT_ONCE = 3
ROWS = 10
COLUMNS = (
    "trials|calls a trial|delay, median ms|delay, 99% ms|CPU ms a trial|peak MiB|Experiment|Suggestion|Trial"
)


class Run:
    def __init__(self, stage, experiments, trials, copied):
        self._stage = stage
        self._each, self._copies_of_each = trials // experiments, copied // experiments
        self.total = self._each * experiments
        self.played = self.total - self._copies_of_each * experiments
        self._experiments = experiments
        self._ended = Counter()
        self._successors = {}
        self._delays = []
        self._reported = 0
        self._cpu = 0.0
        self.calls = Counter()

    async def play(self):
        stage = self._stage
        trials = Informer(stage.api, TRIALS, [], self._on_trial, trim=_labels, metadata_only=True)
        watching = asyncio.create_task(trials.run())
        for number in range(self._experiments):
            await stage.submit(number, trials=self._each, parallel=1)
        await self._all_running()
        self._take_readings()
        _print_row(COLUMNS.split("|"))
        half = self.played // 2
        await self._play(range(1, half + 1))
        await self._all_running()
        for operator in stage.operators:
            operator.stop()
        await self._copy()
        await self._take_over()
        await self._play(range(half + 1, self.played + 1))
        watching.cancel()

    async def _play(self, turns):
        turns = iter(turns)
        await asyncio.gather(*(self._end_trials(turns) for _ in range(ENDED_AT_ONCE)))

    async def _all_running(self):
        while self._stage.kubelet.trials.qsize() < self._experiments:
            await asyncio.sleep(0.5)

    async def _copy(self):
        api = self._stage.api
        trials = await api.items(TRIALS, None)
        finished = {label(each, EXPERIMENT_LABEL): each for each in trials if condition(each, "Succeeded")}

        async def copy(experiment, original):
            metadata = pick(original["metadata"], ("namespace", "labels", "finalizers", "ownerReferences"))
            for index in range(
                self._ended[experiment] + 1, self._ended[experiment] + 1 + self._copies_of_each
            ):
                metadata["labels"][INDEX_LABEL], metadata["name"] = str(index), f"{experiment}-copy-{index}"
                made = await api.create(TRIALS, original | {"metadata": metadata})
                await api.replace(TRIALS, made | pick(original, ("status",)), subresource="status")
            self._ended[experiment] += self._copies_of_each

        await asyncio.gather(*(copy(*each) for each in finished.items()))

    async def _take_over(self):
        """A new operator reads every trial. It is done when it follows all the running ones again."""
        for operator in self._stage.operators:
            operator.start()
        self._take_readings()
        calls = Counter()
        while calls["GET pods/log"] < self._experiments:
            await asyncio.sleep(1)
            calls += self._take_readings()[0]
        print(f"a new operator takes over with {self._cpu:.1f} s of CPU and {calls.total()} calls")

    def _on_trial(self, before, after):
        if before is None and (successor := self._successors.pop(label(after, EXPERIMENT_LABEL), None)):
            successor.set_result(time.monotonic())

    async def _end_trials(self, turns):
        for turn in turns:
            container = await self._stage.kubelet.trials.get()
            await container.followed.wait()
            container.write(f"loss={random.random()}")
            name, began = container.experiment, time.monotonic()
            self._ended[name] += 1
            successor = self._successors[name] = asyncio.get_running_loop().create_future()
            await self._stage.kubelet.finish(container)
            if self._ended[name] < self._each:
                self._delays.append(1000 * (await successor - began))
            if turn % (self.played // ROWS) == 0:
                await self._report(turn, container.pod)

    def _take_readings(self):
        """The calls and the CPU seconds since the last time."""
        operators = self._stage.operators
        before, self._cpu = self._cpu, sum(cpu_seconds(each.process.pid) for each in operators)
        return sum((each.calls() for each in operators), Counter()), self._cpu - before

    async def _report(self, turn, pod):
        calls, cpu = self._take_readings()
        self.calls += calls
        count, self._reported = turn - self._reported, turn
        delays, self._delays = self._delays or [math.nan], []
        memory = max(memory_mib(each.process.pid, "VmHWM") for each in self._stage.operators)
        names = {EXPERIMENTS: EXPERIMENT_LABEL, SUGGESTIONS: EXPERIMENT_LABEL, TRIALS: TRIAL_LABEL}
        objects = [
            await self._stage.api.get(resource, pod["metadata"]["namespace"], label(pod, name))
            for resource, name in names.items()
        ]
        _print_row(
            [
                self._ended.total(),
                f"{calls.total() / count:.1f}",
                f"{statistics.median(delays):.0f}",
                f"{sorted(delays)[len(delays) * 99 // 100]:.0f}",
                f"{1000 * cpu / count:.1f}",
                round(memory),
                *(f"{len(json.dumps(each, separators=(',', ':')))} B" for each in objects),
            ]
        )


def _labels(trial):
    return {"metadata": {"labels": trial["metadata"]["labels"]}}


def _print_row(cells):
    print(
        *(f"{cell:>{max(len(name), 7)}}" for cell, name in zip(cells, COLUMNS.split("|"), strict=True)),
        sep="  ",
    )


async def measure(stage, experiments, trials, copied):
    run, began = Run(stage, experiments, trials, copied), time.monotonic()
    await run.play()
    succeeded, points = await stage.succeeded(), stage.points()
    print(f"{succeeded} trials succeeded, with {points} points, in {time.monotonic() - began:.0f} s")
    assert (succeeded, points) == (run.total, run.played)
    shares = (f"{kind} {count / run.played:.2f}" for kind, count in run.calls.most_common())
    print(f"calls a trial: {', '.join(each for each in shares if not each.endswith(' 0.00'))}")
