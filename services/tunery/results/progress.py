"""An experiment's best result so far, against its trials, against time and against compute."""

import bisect
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tunery.results.status import summary_in
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.trial import Trial
from tunery.timestamps import parse_time
from tunery_algorithms.scoring.score import Rank, as_loss


class Improvement(NamedTuple):
    at: float
    """How many trials or seconds it took."""
    trial: str
    value: float
    """Of the first objective. It may be worse than the last, if that had less resource or had diverged."""


class Curve(NamedTuple):
    improvements: list[Improvement]
    end: float
    """How far the experiment has come."""

    def best_after(self, at: float) -> Improvement | None:
        count = bisect.bisect_right(self.improvements, at, key=lambda each: each.at)
        return self.improvements[count - 1] if count else None


class Progress(NamedTuple):
    by_trials: Curve
    """The trials that have ended, in the order of creation. Failed ones count; interrupted ones do not."""
    by_time: Curve
    """In seconds during which a trial ran, so that a pause or a night between two runs does not count."""
    by_compute: Curve
    """In seconds summed over the trials, so that running many at once is no advantage."""


def progress(experiment: Experiment, trials: Iterable[Trial]) -> Progress:
    """The trials come oldest first, and are not held in memory."""
    ranks: list[Rank | None] = []
    spans: list[tuple[float, float]] = []
    timed: list[Rank | None] = []
    for trial in trials:
        if (status := trial.status).outcome and not status.is_interrupted:
            ranks.append(summary_in(experiment, trial).rank)
            if ended := status.completion_time:
                start, end = (parse_time(each).timestamp() for each in (status.start_time or ended, ended))
                spans.append((min(start, end), end))
                timed.append(ranks[-1])
    direction = experiment.spec.objective.type
    by_time, by_compute = (
        _curve(sorted(zip(seconds, timed, strict=True), key=lambda each: each[0]), direction)
        for seconds in (_busy_seconds(spans), _summed_seconds(spans))
    )
    return Progress(_curve(list(enumerate(ranks, 1)), direction), by_time, by_compute)


def records(ranks: Iterable[Rank], axis: int = 0) -> Iterator[Rank]:
    """Those that beat all before them, going by the objective at this place."""
    best = None
    for rank in ranks:
        key = rank.tier, rank.losses[axis], rank
        if math.isfinite(rank.losses[0]) and (best is None or key < best):
            best = key
            yield rank


def _summed_seconds(spans: Sequence[tuple[float, float]]) -> list[float]:
    """For each span's end, how much of all the spans lies before it."""
    used: dict[float, float] = {}
    total, running, reached = 0.0, 0, 0.0
    for time, change in sorted(each for start, end in spans for each in ((start, 1), (end, -1))):
        total += running * (time - reached)
        running, reached, used[time] = running + change, time, round(total, 3)
    return [used[end] for _, end in spans]


def _busy_seconds(spans: Sequence[tuple[float, float]]) -> list[float]:
    """For each span's end, how much of the time before it lies in any span."""
    seconds = [0.0] * len(spans)
    idle, reached = 0.0, 0.0
    for at in sorted(range(len(spans)), key=spans.__getitem__):
        start, end = spans[at]
        idle += max(start - reached, 0)
        reached = max(reached, end)
        seconds[at] = round(end - idle, 3)
    return seconds


def _curve(ranks: Sequence[tuple[float, Rank | None]], direction: str) -> Curve:
    improvements: list[Improvement] = []
    places = {rank: at for at, rank in ranks if rank}
    for rank in records(places):
        if improvements and improvements[-1].at == places[rank]:
            improvements.pop()
        improvements.append(Improvement(places[rank], rank.name, as_loss(rank.losses[0], direction)))
    return Curve(improvements, ranks[-1][0] if ranks else 0)
