"""What each point is taken to be worth, although its trial was stopped early or is still running."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tunery_algorithms.algorithm import Search
from tunery_algorithms.history import History, State, Trial
from tunery_algorithms.history.curves import Progress
from tunery_algorithms.scoring.score import as_loss
from tunery_algorithms.space import Point

# One evaluation often says nothing yet.
_FEWEST_MARKS = 2
# The share of an early lead over all other trials that is expected to last.
_LEAD_KEPT = 0.5


class Outcomes(NamedTuple):
    units: list[Sequence[float]]
    losses: list[float]
    running: set[Point]
    """The points among them whose trials have not ended."""


def outcomes(search: Search[Any], history: History) -> Outcomes:
    """The search's own results, and then the running trials whose curves tell something."""
    direction = search.definition.objective_type

    def curve(trial: Trial) -> list[float]:
        return [as_loss(value, direction) for value in trial.curve]

    results = [each for each in history.results if each.trial.source is None]
    found = Outcomes([each.unit for each in results], [each.loss for each in results], set())
    progress = {
        position: Progress(curve(each.trial), each.loss, each.trial.state is State.SUCCEEDED)
        for position, each in enumerate(results)
        if each.trial.curve
    }
    for each in history.records:
        if each.trial.state is State.PENDING and each.point and len(each.trial.curve) >= _FEWEST_MARKS:
            losses = curve(each.trial)
            if math.isfinite(losses[-1]):
                progress[len(found.losses)] = Progress(losses, losses[-1], is_whole=False)
                found.units.append(search.space.to_unit(each.point))
                found.losses.append(losses[-1])
                found.running.add(each.point)
    for position, loss in zip(progress, matched(list(progress.values())), strict=True):
        found.losses[position] = loss
    return found


def matched(trials: Sequence[Progress]) -> list[float]:
    """The loss at which each is likely to end, by quantile matching.

    A trial that went no further than a mark takes its place there among those that went on, and is given
    the end that has that place among theirs. So it cannot lead them at the end unless it led them there.
    """
    ends = np.array([each.best for each in trials], dtype=float)
    lengths = np.array([len(each.losses) for each in trials])
    whole = np.array([each.is_whole for each in trials])
    for length in range(max(lengths, default=0), 0, -1):
        losses = np.array(
            [each.losses[length - 1] if len(each.losses) >= length else math.nan for each in trials]
        )
        unfinished = (lengths == length) & ~whole
        stayed, went_on = np.isfinite(losses) & unfinished, np.isfinite(losses) & ~unfinished
        if not went_on.any():
            continue
        before, after, own = np.sort(losses[went_on]), np.sort(ends[went_on]), losses[stayed]
        with np.errstate(all="ignore"):
            beyond = (own - before[-1]).clip(min=0) + _LEAD_KEPT * (own - before[0]).clip(max=0)
            likely = np.interp(own, before, after) + beyond
        ends[stayed] = np.where(np.isfinite(likely), np.minimum(likely, ends[stayed]), ends[stayed])
    return list(ends.tolist())
