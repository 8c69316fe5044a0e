"""What each point is taken to be worth, although its trial was stopped early or is still running."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from tunery_algorithms.algorithm import Search
from tunery_algorithms.history import History, State, Trial
from tunery_algorithms.history.curves import Progress, projected
from tunery_algorithms.scoring.score import as_loss
from tunery_algorithms.space import Point

# One evaluation often says nothing yet.
_FEWEST_MARKS = 2


class Outcomes(NamedTuple):
    units: list[Sequence[float]]
    losses: list[float]
    running: set[Point]
    """The points among them whose trials have not ended."""


def outcomes(search: Search[Any], history: History) -> Outcomes:
    """The results, and then the running trials whose curves tell something. Without curves, the results."""
    direction = search.definition.objective_type

    def curve(trial: Trial) -> list[float]:
        return [as_loss(value, direction) for value in trial.curve]

    results = history.results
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
    for position, loss in zip(progress, projected(list(progress.values())), strict=True):
        found.losses[position] = loss
    return found
